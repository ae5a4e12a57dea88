package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/toolcall"
)

// OpenAI is a model behind OpenAI's Responses API. It asks OpenAI to store
// nothing, and sends the whole conversation each time.
type OpenAI Config

// Reply implements [agent.Model].
func (m OpenAI) Reply(ctx context.Context, prompt agent.Prompt) (agent.Message, error) {
	request, err := m.request(prompt)
	if err != nil {
		return agent.Message{}, err
	}
	var reply struct {
		Status     string          `json:"status"`
		Output     json.RawMessage `json:"output"`
		Error      Error           `json:"error"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
	}
	if err := Config(m).postOpenAI(ctx, "/responses", request, &reply); err != nil {
		return agent.Message{}, err
	}
	switch {
	case reply.Status == "completed":
		return readOutput(reply.Output)
	case reply.Status == "failed":
		reply.Error.Status = http.StatusOK
		return agent.Message{}, &reply.Error
	case reply.Incomplete.Reason == "content_filter":
		return agent.Message{}, agent.ErrRefused
	case reply.Status == "incomplete":
		return agent.Message{}, agent.ErrTruncated
	}
	return agent.Message{}, unknownStop(reply.Status)
}

func (c Config) postOpenAI(ctx context.Context, path string, request object, reply any) error {
	return c.post(ctx, c.url("https://api.openai.com/v1", path), http.Header{"Authorization": {"Bearer " + c.APIKey}}, request, reply)
}

func (m OpenAI) request(prompt agent.Prompt) (object, error) {
	var input, tools []any
	for _, message := range prompt.Messages {
		items, err := inputItems(message)
		if err != nil {
			return nil, err
		}
		input = append(append(input, items...), results(toolcall.OpenAIResponses, message)...)
	}
	for _, tool := range prompt.Tools {
		// Strict mode would refuse a schema with an optional property.
		tools = append(tools, object{"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Schema, "strict": false})
	}
	request := object{"input": input, "store": false}
	if prompt.System != "" {
		request["instructions"] = prompt.System
	}
	if tools != nil {
		request["tools"] = tools
	}
	if m.MaxTokens > 0 {
		request["max_output_tokens"] = m.MaxTokens
	}
	return request, nil
}

func inputItems(message agent.Message) (items []any, err error) {
	if message.Format == toolcall.OpenAIResponses {
		native, err := readEach[json.RawMessage](message.Native)
		for _, item := range native {
			items = append(items, item)
		}
		return items, err
	}
	if message.Text != "" {
		items = append(items, object{"role": message.Role, "content": message.Text})
	}
	for _, call := range message.Calls {
		items = append(items, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Args})
	}
	return items, nil
}

func readOutput(output json.RawMessage) (agent.Message, error) {
	items, err := readEach[struct {
		Type      string `json:"type"`
		Status    string `json:"status"`
		Phase     string `json:"phase"`
		CallID    string `json:"call_id"`
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
		Content   []struct {
			Type    string `json:"type"`
			Text    string `json:"text"`
			Refusal string `json:"refusal"`
		} `json:"content"`
	}](output)
	message := agent.Message{Role: agent.Assistant, Native: output, Format: toolcall.OpenAIResponses}
	for _, item := range items {
		switch {
		case item.Status == "incomplete" || item.Status == "in_progress":
			return agent.Message{}, agent.ErrTruncated
		case item.Type == "function_call":
			message.Calls = append(message.Calls, agent.ToolCall{ID: item.CallID, Name: item.Name, Args: item.Arguments})
		case item.Type == "message":
			if item.Phase == "final_answer" {
				message.Text = "" // what came before was commentary
			}
			for _, part := range item.Content {
				if part.Type == "refusal" {
					return agent.Message{}, fmt.Errorf("%w: %s", agent.ErrRefused, part.Refusal)
				}
				message.Text += part.Text
			}
		}
	}
	return message, err
}
