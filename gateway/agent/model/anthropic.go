package model

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/toolcall"
)

// Anthropic is a model behind Anthropic's Messages API.
type Anthropic Config

// Reply implements [agent.Model].
func (m Anthropic) Reply(ctx context.Context, prompt agent.Prompt) (agent.Message, error) {
	var reply struct {
		Content    json.RawMessage `json:"content"`
		StopReason string          `json:"stop_reason"`
	}
	header := http.Header{"X-Api-Key": {m.APIKey}, "Anthropic-Version": {"2023-06-01"}}
	if err := Config(m).post(ctx, Config(m).url("https://api.anthropic.com", "/v1/messages"), header, m.request(prompt), &reply); err != nil {
		return agent.Message{}, err
	}
	switch reply.StopReason {
	case "end_turn", "stop_sequence", "tool_use", "pause_turn":
	case "max_tokens", "model_context_window_exceeded":
		return agent.Message{}, agent.ErrTruncated
	case "refusal":
		return agent.Message{}, agent.ErrRefused
	default:
		return agent.Message{}, unknownStop(reply.StopReason)
	}
	blocks, err := readEach[struct {
		Type  string          `json:"type"`
		Text  string          `json:"text"`
		ID    string          `json:"id"`
		Name  string          `json:"name"`
		Input json.RawMessage `json:"input"`
	}](reply.Content)
	message := agent.Message{Role: agent.Assistant, Unfinished: reply.StopReason == "pause_turn"}
	if len(blocks) > 0 {
		message.Native, message.Format = reply.Content, toolcall.Anthropic
	}
	for _, block := range blocks {
		switch block.Type {
		case "text":
			message.Text += block.Text
		case "tool_use":
			message.Calls = append(message.Calls, agent.ToolCall{ID: block.ID, Name: block.Name, Args: string(block.Input)})
		}
	}
	return message, err
}

func (m Anthropic) request(prompt agent.Prompt) object {
	var messages, tools []any
	for _, message := range prompt.Messages {
		if message.Format == toolcall.Anthropic {
			messages = append(messages, object{"role": message.Role, "content": message.Native})
		} else if blocks := anthropicBlocks(message); blocks != nil { // the API refuses an empty message
			messages = append(messages, object{"role": message.Role, "content": blocks})
		}
		if len(message.Calls) > 0 {
			messages = append(messages, object{"role": agent.User, "content": results(toolcall.Anthropic, message)})
		}
	}
	for _, tool := range prompt.Tools {
		tools = append(tools, object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Schema})
	}
	request := object{"max_tokens": cmp.Or(m.MaxTokens, 16_000), "messages": messages}
	if prompt.System != "" {
		request["system"] = prompt.System
	}
	if tools != nil {
		request["tools"] = tools
	}
	return request
}

func anthropicBlocks(message agent.Message) (blocks []any) {
	if message.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": message.Text})
	}
	for _, call := range message.Calls {
		var input any = json.RawMessage(call.Args)
		if gateway.CheckObject([]byte(call.Args)) != nil {
			input = object{"malformed": call.Args}
		}
		blocks = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input})
	}
	return blocks
}
