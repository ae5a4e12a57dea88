// Package toolcall translates a model's raw tool calls into calls for the gate,
// and outcomes back into the tool results that each API expects.
//
//	use, err := toolcall.Parse(toolcall.Anthropic, block)
//	if err != nil {
//		return use.Failure(err)
//	}
//	cmd, err := gate.Ask(ctx, use.Call("support"))
//	if err != nil {
//		return use.Failure(err)
//	}
package toolcall

import (
	"encoding/json"
	"errors"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/airlock/airlock/gateway"
)

// A Format is one API's way to write a tool call and its result.
type Format string

// The formats, and what [Parse] takes in each.
const (
	OpenAIResponses Format = "openai-responses" // a function_call item of a response's output
	OpenAIChat      Format = "openai-chat"      // an element of a message's tool_calls
	Anthropic       Format = "anthropic"        // a tool_use block of a message's content
	MCP             Format = "mcp"              // a tools/call request, or its params alone
)

// A ToolCall is a model's wish to use a tool.
type ToolCall struct {
	Format Format
	// ID ties the result to the call. For MCP it is the request's id as JSON
	// text, or empty if only the params were given.
	ID string
	// Name is "namespace/name" for a function in an OpenAI namespace.
	Name string
	// Args is the JSON object that the model wrote, byte for byte.
	Args json.RawMessage
}

// Parse reads one raw tool call. Its errors wrap [gateway.ErrInvalid].
//
// Arguments that are missing, cut off or not one JSON object are an error; only
// MCP may leave them out. Even then the ToolCall has whatever ID could be read,
// so that [ToolCall.Failure] can tell the model, and no gate accepts its Args.
func Parse(format Format, raw []byte) (ToolCall, error) {
	call := ToolCall{Format: format}
	var err error
	switch format {
	case OpenAIResponses:
		err = call.readResponses(raw)
	case OpenAIChat:
		err = call.readChat(raw)
	case Anthropic:
		err = call.readAnthropic(raw)
	case MCP:
		err = call.readMCP(raw)
	default:
		err = invalid("unknown format %.40q: use %s, %s, %s or %s", format, OpenAIResponses, OpenAIChat, Anthropic, MCP)
	}
	if err == nil {
		err = call.check()
	}
	if err != nil {
		call.Args = []byte("null") // empty would mean {}
	}
	return call, err
}

// Call returns the call as agent proposes it to a gate.
func (c ToolCall) Call(agent string) gateway.Call {
	return gateway.Call{Agent: agent, Tool: c.Name, Args: c.Args}
}

func (c *ToolCall) check() error {
	switch {
	case c.Name == "":
		return invalid("the tool call has no name")
	case c.ID == "" && c.Format != MCP:
		return invalid("the tool call has no id")
	case len(c.Args) == 0:
		return invalid("the tool call has no arguments; a tool that takes none needs {}")
	}
	if err := gateway.CheckObject(c.Args); err != nil {
		return fmt.Errorf("%w, in the arguments", err)
	}
	return nil
}

func (c *ToolCall) readResponses(raw []byte) error {
	var item struct {
		Type      string `json:"type"`
		CallID    string `json:"call_id"`
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
		Status    string `json:"status"`
	}
	err := decode(raw, &item)
	c.ID, c.Name, c.Args = item.CallID, item.Name, []byte(item.Arguments)
	if item.Namespace != "" && item.Name != "" {
		c.Name = item.Namespace + "/" + item.Name
	}
	if err == nil && item.Status != "" && item.Status != "completed" {
		err = invalid("the model did not finish writing the tool call (its status is %.40q)", item.Status)
	}
	return expect(err, "type", item.Type, "function_call")
}

func (c *ToolCall) readChat(raw []byte) error {
	var entry struct {
		Type     string         `json:"type"`
		ID       string         `json:"id"`
		Function jsontext.Value `json:"function"`
	}
	err := decode(raw, &entry)
	c.ID = entry.ID
	if err := expect(err, "type", entry.Type, "function"); err != nil {
		return err
	}
	var function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	}
	err = decode(entry.Function, &function)
	c.Name, c.Args = function.Name, []byte(function.Arguments)
	return err
}

func (c *ToolCall) readAnthropic(raw []byte) error {
	var block struct {
		Type  string          `json:"type"`
		ID    string          `json:"id"`
		Name  string          `json:"name"`
		Input json.RawMessage `json:"input"`
	}
	err := decode(raw, &block)
	c.ID, c.Name, c.Args = block.ID, block.Name, block.Input
	return expect(err, "type", block.Type, "tool_use")
}

func (c *ToolCall) readMCP(raw []byte) error {
	var request struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
		Params jsontext.Value `json:"params"`
	}
	err := decode(raw, &request)
	if request.Method != "" || request.Params != nil {
		if kind := request.ID.Kind(); kind == '"' || kind == '0' {
			c.ID = string(request.ID)
		} else if err == nil {
			err = invalid("the request's id must be a string or a number")
		}
		raw, err = request.Params, expect(err, "method", request.Method, "tools/call")
	}
	if err != nil {
		return err
	}
	params := struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}{Arguments: []byte("{}")}
	err = decode(raw, &params)
	c.Name, c.Args = params.Name, params.Arguments
	return err
}

// A reader that ignores case would take "Arguments" for the arguments, so this one does too.
var lenient = jsonv2.JoinOptions(jsonv2.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true),
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// decode fills in what it can even of an object that it refuses, for the id's sake.
func decode(raw []byte, into any) error {
	if len(raw) > gateway.MaxCallBytes {
		return gateway.CheckObject(raw)
	}
	err := jsonv2.Unmarshal(raw, into, lenient)
	if err := gateway.CheckObject(raw); err != nil {
		return err
	}
	if mismatch, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		return invalid("the tool call's %.40q must be a string", mismatch.JSONPointer.LastToken())
	}
	return err
}

func expect(err error, field, got, want string) error {
	if err == nil && got != want {
		return invalid("the %s is %.40q, not %q", field, got, want)
	}
	return err
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", gateway.ErrInvalid, fmt.Sprintf(format, args...))
}
