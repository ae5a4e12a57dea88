//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

type object = map[string]any

// A toolCall is one step of a model's script.
type toolCall struct {
	name      string
	args      object
	namespace string // Codex's, for an MCP tool
	text      string // instead of args, for Codex's free-form tools
}

// A model answers each request that offers tools with its next scripted call,
// and after the last with plain text. It speaks all four clients' APIs.
type model struct {
	url string

	mu      sync.Mutex // guards the rest
	script  []toolCall
	turn    int
	lastAsk string
}

func newModel(t *testing.T) *model {
	m := new(model)
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) play(script []toolCall) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.turn = script, 0
}

// heard returns the last request, which holds the whole conversation.
func (m *model) heard() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.lastAsk
}

func (m *model) next(body []byte) (call *toolCall, id string) {
	var request struct{ Tools []json.RawMessage }
	if json.Unmarshal(body, &request) != nil || len(request.Tools) == 0 {
		return nil, ""
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastAsk = string(body)
	if m.turn == len(m.script) {
		return nil, ""
	}
	m.turn++
	return &m.script[m.turn-1], fmt.Sprintf("call_%d", m.turn)
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for suffix, speak := range map[string]func(io.Writer, *toolCall, string){
		"/messages":              speakAnthropic,
		"/responses":             speakResponses,
		":streamGenerateContent": speakGemini,
		"/chat/completions":      speakChat,
	} {
		if strings.HasSuffix(r.URL.Path, suffix) {
			body, _ := io.ReadAll(r.Body)
			call, id := m.next(body)
			w.Header().Set("Content-Type", "text/event-stream")
			speak(w, call, id)
			return
		}
	}
	http.NotFound(w, r)
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func sendData(w io.Writer, data object) { fmt.Fprintf(w, "data: %s\n\n", encode(data)) }

func sendEvent(w io.Writer, name string, data object) {
	data["type"] = name
	fmt.Fprintf(w, "event: %s\n", name)
	sendData(w, data)
}

func speakAnthropic(w io.Writer, call *toolCall, id string) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "done"}, "end_turn"
	if call != nil {
		block = object{"type": "tool_use", "id": id, "name": call.name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(call.args)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	sendEvent(w, "message_start", object{"message": object{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": "mock", "content": []any{}, "usage": usage,
	}})
	sendEvent(w, "content_block_start", object{"index": 0, "content_block": block})
	sendEvent(w, "content_block_delta", object{"index": 0, "delta": delta})
	sendEvent(w, "content_block_stop", object{"index": 0})
	sendEvent(w, "message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
	sendEvent(w, "message_stop", object{})
}

func speakResponses(w io.Writer, call *toolCall, id string) {
	var item object
	switch {
	case call == nil:
		item = object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "done"}}}
	case call.text != "":
		item = object{"type": "custom_tool_call", "call_id": id, "name": call.name, "input": call.text}
	default:
		item = object{"type": "function_call", "call_id": id, "name": call.name, "arguments": encode(call.args)}
		if call.namespace != "" {
			item["namespace"] = call.namespace
		}
	}
	response := object{"id": "resp_" + id, "status": "completed", "output": []object{item}}
	sendEvent(w, "response.created", object{"response": response})
	sendEvent(w, "response.output_item.done", object{"item": item})
	sendEvent(w, "response.completed", object{"response": response})
}

func speakGemini(w io.Writer, call *toolCall, _ string) {
	part := object{"text": "done"}
	if call != nil {
		part = object{"functionCall": object{"name": call.name, "args": call.args}}
	}
	sendData(w, object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	})
}

func speakChat(w io.Writer, call *toolCall, id string) {
	delta, finish := object{"role": "assistant", "content": "done"}, "stop"
	if call != nil {
		function := object{"name": call.name, "arguments": encode(call.args)}
		delta = object{"role": "assistant", "tool_calls": []object{{"index": 0, "id": id, "type": "function", "function": function}}}
		finish = "tool_calls"
	}
	for _, choice := range []object{{"index": 0, "delta": delta}, {"index": 0, "delta": object{}, "finish_reason": finish}} {
		sendData(w, object{"id": "chat_" + id, "object": "chat.completion.chunk", "model": "mock", "choices": []object{choice}})
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
