package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/toolcall"
)

// OpenAIChat is a model behind the Chat Completions API, which many servers
// besides OpenAI's offer.
type OpenAIChat Config

// Reply implements [agent.Model].
func (m OpenAIChat) Reply(ctx context.Context, prompt agent.Prompt) (agent.Message, error) {
	var reply struct {
		Choices []struct {
			Message      json.RawMessage `json:"message"`
			FinishReason string          `json:"finish_reason"`
		} `json:"choices"`
	}
	if err := Config(m).postOpenAI(ctx, "/chat/completions", m.request(prompt), &reply); err != nil {
		return agent.Message{}, err
	}
	if len(reply.Choices) == 0 {
		return agent.Message{}, errors.New("the model's reply has no choices")
	}
	switch choice := reply.Choices[0]; choice.FinishReason {
	case "stop", "tool_calls":
		return readChatMessage(choice.Message)
	case "length":
		return agent.Message{}, agent.ErrTruncated
	case "content_filter":
		return agent.Message{}, agent.ErrRefused
	default:
		return agent.Message{}, unknownStop(choice.FinishReason)
	}
}

func (m OpenAIChat) request(prompt agent.Prompt) object {
	var messages, tools []any
	if prompt.System != "" {
		messages = append(messages, object{"role": "system", "content": prompt.System})
	}
	for _, message := range prompt.Messages {
		messages = append(append(messages, chatMessage(message)), results(toolcall.OpenAIChat, message)...)
	}
	for _, tool := range prompt.Tools {
		tools = append(tools, object{"type": "function", "function": object{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}})
	}
	request := object{"messages": messages}
	if tools != nil {
		request["tools"] = tools
	}
	if m.MaxTokens > 0 {
		request["max_completion_tokens"] = m.MaxTokens
	}
	return request
}

func chatMessage(message agent.Message) any {
	if message.Format == toolcall.OpenAIChat {
		return message.Native
	}
	var calls []any
	for _, call := range message.Calls {
		calls = append(calls, object{"type": "function", "id": call.ID, "function": object{"name": call.Name, "arguments": call.Args}})
	}
	encoded := object{"role": message.Role, "content": message.Text}
	if calls != nil {
		encoded["tool_calls"] = calls
	}
	return encoded
}

func readChatMessage(native json.RawMessage) (agent.Message, error) {
	var reply struct {
		Content   string `json:"content"`
		Refusal   string `json:"refusal"`
		ToolCalls []struct {
			ID       string `json:"id"`
			Function struct {
				Name      string `json:"name"`
				Arguments string `json:"arguments"`
			} `json:"function"`
		} `json:"tool_calls"`
	}
	if err := jsonv2.Unmarshal(native, &reply, verbatim); err != nil {
		return agent.Message{}, fmt.Errorf("read the model's reply: %w", err)
	}
	if reply.Refusal != "" {
		return agent.Message{}, fmt.Errorf("%w: %s", agent.ErrRefused, reply.Refusal)
	}
	message := agent.Message{Role: agent.Assistant, Text: reply.Content}
	for _, call := range reply.ToolCalls {
		message.Calls = append(message.Calls, agent.ToolCall{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
		// Some servers put reasoning beside the calls, and need it back.
		message.Native, message.Format = native, toolcall.OpenAIChat
	}
	return message, nil
}
