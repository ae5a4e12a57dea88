package toolcall

import (
	"encoding/json"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Result returns the tool result that gives the model a tool's output:
//
//	OpenAIResponses  a function_call_output item
//	OpenAIChat       a message with the role "tool"
//	Anthropic        a tool_result block
//	MCP              the response to the request, or for params alone its result
//
// It returns nil for an unknown format.
func (c ToolCall) Result(output string) json.RawMessage { return c.answer(output, false) }

// Failure returns the tool result that tells the model why its call was refused or failed.
func (c ToolCall) Failure(err error) json.RawMessage { return c.answer(err.Error(), true) }

type object = map[string]any

func (c ToolCall) answer(text string, failed bool) json.RawMessage {
	flagged := text // for the formats that have no field for it
	if failed {
		flagged = "Error: " + text
	}
	var result object
	switch c.Format {
	case OpenAIResponses:
		result = object{"type": "function_call_output", "call_id": c.ID, "output": flagged}
	case OpenAIChat:
		result = object{"role": "tool", "tool_call_id": c.ID, "content": flagged}
	case Anthropic:
		result = object{"type": "tool_result", "tool_use_id": c.ID, "content": text, "is_error": failed}
	case MCP:
		result = object{"content": []object{{"type": "text", "text": text}}, "isError": failed}
		if c.ID != "" {
			result = object{"jsonrpc": "2.0", "id": jsontext.Value(c.ID), "result": result}
		}
	default:
		return nil
	}
	// Only an MCP id that is not JSON can fail, and Parse returns none such.
	encoded, _ := jsonv2.Marshal(result, jsonv2.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return encoded
}
