//go:build examples

package examples_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestPython(t *testing.T) {
	t.Parallel()
	refunds(t, nil, "refunded 100 cents", "python3", "-I", "-S", "python/refund.py")
}

func TestOpenAIAgents(t *testing.T) {
	t.Parallel()
	openai := httptest.NewServer(http.HandlerFunc(scriptedModel))
	defer openai.Close()
	env := []string{"OPENAI_BASE_URL=" + openai.URL, "OPENAI_API_KEY=none", "OPENAI_AGENTS_DISABLE_TRACING=1"}
	refunds(t, env, "refunded 100 cents", "node_modules/.bin/tsx", "openai-agents/refund.ts")
}

// scriptedModel is a Responses API that asks for a refund, then repeats the result.
func scriptedModel(w http.ResponseWriter, r *http.Request) {
	type object = map[string]any
	var request struct{ Input []object }
	if json.NewDecoder(r.Body).Decode(&request) != nil || r.URL.Path != "/responses" {
		http.NotFound(w, r)
		return
	}
	item := object{"type": "function_call", "id": "fc_1", "call_id": "call_1", "status": "completed",
		"name": "issue_refund", "arguments": `{"order":"ord-42","cents":4999}`}
	if last := request.Input[len(request.Input)-1]; last["type"] == "function_call_output" {
		item = object{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed",
			"content": []object{{"type": "output_text", "text": last["output"], "annotations": []object{}}}}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{"id": "resp_1", "object": "response", "status": "completed", "output": []object{item}})
}
