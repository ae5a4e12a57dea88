package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/agent/model"
)

const (
	args       = `{"cents":9007199254740993}`
	quotedArgs = `"{\"cents\":9007199254740993}"`

	thinking = `{"type":"thinking","thinking":"caf\u00e9","signature":"c2ln"},{"type":"redacted_thinking","data":"b3BhcXVl"}`
	toolUses = `{"type":"tool_use","id":"a","name":"refund","input":` + args + `},{"type":"tool_use","id":"b","name":"missing","input":{}}`

	reasoning     = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"b3BhcXVl"}`
	functionCalls = `{"type":"function_call","id":"fc_1","call_id":"a","name":"refund","arguments":` + quotedArgs + `},` +
		`{"type":"function_call","id":"fc_2","call_id":"b","name":"refund","arguments":"{\"cents\":"}`

	chatReasoning = `"reasoning_content":"hm"`
	toolCalls     = `"content":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"refund","arguments":` + quotedArgs + `}},` +
		`{"id":"b","type":"function","function":{"name":"refund","arguments":""}}]`
)

func message(stop, blocks string) answer {
	return answer{status: 200, body: fmt.Sprintf(`{"type":"message","role":"assistant","content":[%s],"stop_reason":%q}`, blocks, stop)}
}

func response(status, reason, items string) answer {
	return answer{status: 200, body: fmt.Sprintf(`{"status":%q,"error":null,"incomplete_details":{"reason":%q},"output":[%s]}`, status, reason, items)}
}

func completion(finish, fields string) answer {
	return answer{status: 200, body: fmt.Sprintf(`{"choices":[{"message":{"role":"assistant",%s},"finish_reason":%q}]}`, fields, finish)}
}

var conversations = map[string]struct {
	api         api
	calls, done answer
	opaque      string
}{
	"anthropic": {anthropic, message("tool_use", thinking+","+toolUses), message("end_turn", `{"type":"text","text":"do"},{"type":"text","text":"ne"}`), thinking},
	"responses": {responses, response("completed", "", reasoning+","+functionCalls),
		response("completed", "", `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]}`), reasoning},
	"chat": {chat, completion("tool_calls", chatReasoning+","+toolCalls), completion("stop", `"content":"done","refusal":null,"tool_calls":[]`), chatReasoning},
}

// converse approves whatever it is asked, and returns the arguments that ran.
func converse(t *testing.T, api *standIn, earlier ...agent.Message) (run agent.Run, ran string, err error) {
	a, err := agent.New(t.Context(), agent.Config{Name: "support", System: "Be careful.", Model: api.model(), Tools: []agent.Tool{{
		Name: "refund",
		Run:  func(_ context.Context, args json.RawMessage) (string, error) { ran += string(args); return "", nil },
	}}})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	for run, err = a.Run(t.Context(), "Refund it.", earlier...); run.Status == agent.Suspended; run, err = a.Resume(t.Context(), run.ID) {
		if _, err := a.Gate().Decide(t.Context(), run.Request, gateway.Decision{Approve: true, By: gateway.Approver{Name: "ada"}}); err != nil {
			t.Fatal(err)
		}
	}
	return run, ran, err
}

func TestAConversationSurvivesSuspensionAndAChangeOfModel(t *testing.T) {
	for name, c := range conversations {
		api := &standIn{api: c.api, answers: []answer{c.calls, c.done}}
		run, ran, err := converse(t, api)
		if err != nil || run.Output != "done" || ran != args {
			t.Fatalf("%s: ran %s and answered %q: %v", name, ran, run.Output, err)
		}
		if !strings.Contains(api.bodies[1], c.opaque) || !strings.Contains(api.bodies[1], "Be careful.") {
			t.Errorf("%s did not get its reasoning back, or the system prompt: %s", name, api.bodies[1])
		}
		for next, c := range conversations {
			if _, _, err := converse(t, &standIn{api: c.api, answers: []answer{c.done}}, run.Messages...); err != nil {
				t.Errorf("%s after %s: %v", next, name, err)
			}
		}
	}
}

func TestNoToolRunsFromAReplyThatWasCutOffOrRefused(t *testing.T) {
	for _, c := range []struct {
		api    api
		answer answer
		want   error
	}{
		{anthropic, message("max_tokens", toolUses), agent.ErrTruncated},
		{anthropic, message("model_context_window_exceeded", toolUses), agent.ErrTruncated},
		{anthropic, message("refusal", toolUses), agent.ErrRefused},
		{anthropic, message("novel", toolUses), agent.ErrFailed},
		{responses, response("incomplete", "max_output_tokens", functionCalls), agent.ErrTruncated},
		{responses, response("incomplete", "content_filter", functionCalls), agent.ErrRefused},
		{responses, response("completed", "", functionCalls+`,{"type":"message","content":[{"type":"refusal","refusal":"no"}]}`), agent.ErrRefused},
		{responses, response("completed", "", `{"type":"function_call","status":"incomplete","call_id":"a","name":"refund","arguments":"{}"}`), agent.ErrTruncated},
		{responses, response("failed", "", functionCalls), agent.ErrFailed},
		{chat, completion("length", toolCalls), agent.ErrTruncated},
		{chat, completion("content_filter", toolCalls), agent.ErrRefused},
		{chat, completion("stop", `"refusal":"no"`), agent.ErrRefused},
		{chat, answer{status: 200, body: `<html>`}, agent.ErrFailed},
	} {
		if _, ran, err := converse(t, &standIn{api: c.api, answers: []answer{c.answer}}); ran != "" || !errors.Is(err, c.want) {
			t.Errorf("%s: ran %q, %v", c.answer.body, ran, err)
		}
	}
}

func TestAPausedTurnGoesBackAsItIs(t *testing.T) {
	const search = `{"type":"server_tool_use","id":"s","name":"web_search","input":{"query":"q"}}`
	api := &standIn{api: anthropic, answers: []answer{message("pause_turn", search), message("end_turn", "")}}
	run, _, err := converse(t, api)
	if err != nil || !strings.Contains(api.bodies[1], `{"content":[`+search+`],"role":"assistant"}]`) {
		t.Fatalf("%v: %s", err, api.bodies)
	}
	if _, _, err := converse(t, api, run.Messages...); err != nil {
		t.Errorf("after an empty reply: %v", err)
	}
}

func TestRetries(t *testing.T) {
	const overloaded = `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`
	for name, c := range map[string]struct {
		first       answer
		least, most time.Duration // before the second attempt; zero if there must be none
	}{
		"overloaded":      {answer{529, overloaded, ""}, 375 * time.Millisecond, 500 * time.Millisecond},
		"dropped":         {answer{}, 375 * time.Millisecond, 500 * time.Millisecond},
		"seconds":         {answer{429, "", "Retry-After: 20"}, 20 * time.Second, 20 * time.Second},
		"milliseconds":    {answer{408, "", "Retry-After-Ms: 30"}, 30 * time.Millisecond, 30 * time.Millisecond},
		"date":            {answer{409, "", "Retry-After: Sat, 01 Jan 2000 00:00:09 GMT"}, 9 * time.Second, 9 * time.Second},
		"told to":         {answer{400, "", "X-Should-Retry: true"}, 375 * time.Millisecond, 500 * time.Millisecond},
		"told not to":     {first: answer{500, "", "X-Should-Retry: false"}},
		"too long a wait": {first: answer{429, "", "Retry-After: 86400"}},
		"bad key":         {first: answer{401, "", ""}},
		"no credit":       {first: answer{429, `{"error":{"code":"insufficient_quota","message":"Pay"}}`, ""}},
		"redirect":        {first: answer{307, "", "Location: https://elsewhere.example/"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			api := &standIn{api: chat, answers: []answer{c.first, conversations["chat"].done}}
			_, _, err := converse(t, api)
			waited := api.times[len(api.times)-1].Sub(api.times[0])
			if (err == nil) != (c.most > 0) || waited < c.least || waited > c.most || c.most == 0 && len(api.times) != 1 {
				t.Errorf("%s: %d attempts in %s, %v", name, len(api.times), waited, err)
			}
		})
	}
	synctest.Test(t, func(t *testing.T) {
		api := &standIn{api: anthropic, answers: []answer{{529, overloaded, "Request-Id: req_1"}}}
		_, _, err := converse(t, api)
		if refusal, ok := errors.AsType[*model.Error](err); !ok || refusal.Type != "overloaded_error" || refusal.RequestID != "req_1" || len(api.times) != 3 {
			t.Errorf("after %d attempts: %v", len(api.times), err)
		}
	})
}
