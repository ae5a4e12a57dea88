package mcp_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
)

// result returns the text of the answer, whether or not it came in a stream.
func (f *fixture) result(tool, args string) string {
	f.t.Helper()
	answer := f.call(tool, args)
	answer = answer[strings.LastIndex(answer, `{"jsonrpc"`):]
	var parsed struct {
		Result struct{ Content []struct{ Text string } }
	}
	if err := json.Unmarshal([]byte(answer), &parsed); err != nil || parsed.Result.Content == nil {
		return answer
	}
	return parsed.Result.Content[0].Text
}

func (f *fixture) await(args string, ids ...any) string {
	return f.result("airlock_await_approval", fmt.Sprintf(args, ids...))
}

func TestAPendingCallRunsOnlyWhenItIsRepeated(t *testing.T) {
	f := newFixture(t).as("async")
	first := f.result("up_write", `{"n":1}`)
	request := f.pending(1)[0]
	if contains(t, first, `"status":"pending"`, `"approval_id":"`+request.ID); strings.Contains(first, request.Code) {
		t.Errorf("the agent sees the code: %s", first)
	}
	contains(t, f.result("up_write", `{"n":1,"_airlock":{"reason":"again"}}`), request.ID)
	contains(t, f.await(`{"id":%q,"wait_seconds":0}`, request.ID), `"status":"pending"`)
	contains(t, f.as("hybrid").await(`{"id":%q}`, request.ID), "no request with that id")

	awaited := inBackground(func() string { return f.await(`{"id":%q}`, request.ID) })
	f.decide(approve)
	contains(t, <-awaited, `"status":"approved"`, "NOT run yet")
	f.ranTimes(0)
	contains(t, f.result("up_write", `{"n":1}`), `write {"n":1}`)
	contains(t, f.await(`{"id":%q}`, request.ID), "has been used")
	contains(t, f.result("up_write", `{"n":1}`), `"status":"pending"`)
	f.ranTimes(1)
}

func TestARetryHearsOfADenial(t *testing.T) {
	f := newFixture(t).as("async")
	f.result("up_write", `{"n":1}`)
	denied := f.decide(gateway.Decision{Reason: "not today"})
	f.result("up_write", `{"n":2}`)
	open := f.pending(1)[0]
	contains(t, f.await(`{"ids":[%q,%q]}`, open.ID, denied.ID), `"done":true`, "not today", `"pending"`)
	contains(t, f.await(`{"ids":[%q,%q],"wait_for":"all","wait_seconds":0.05}`, open.ID, denied.ID), `"done":false`)
	contains(t, f.await(`{}`), "either id or ids")
	contains(t, f.await(`{"ids":[]}`), "do not fit")
	contains(t, f.result("up_write", `{"n":1}`), "denied by the approver: not today")
	f.pending(1)
}

func TestHybridHoldsFirst(t *testing.T) {
	f := newFixture(t)
	if strings.Contains(f.list(), "await_approval") {
		t.Error("an agent that is always held is offered the tool")
	}
	f = f.as("hybrid")
	contains(t, f.list(), "airlock_await_approval")
	held := f.post(callOf("up_write", "{}"))
	f.decide(approve)
	contains(t, held.rest(), "write {}")
}

func TestPendingBreaksNoOutputSchema(t *testing.T) {
	f := newFixture(t).as("async")
	f.use(map[string]mcp.Upstream{"sdk": {Command: f.up.Command, Env: map[string]string{sdkRevisionVariable: "2025-11-25"}}})
	got := f.call("sdk_greet", `{"name":"hold"}`)
	if contains(t, got, `"isError":true`, "pending"); strings.Contains(got, "structuredContent") {
		t.Errorf("got %s", got)
	}
}

func TestARetryThatIsNowAllowedStillSpendsItsApproval(t *testing.T) {
	f := newFixture(t).as("async")
	f.result("up_write", `{"n":1}`)
	approved := f.decide(gateway.Decision{Approve: true, Args: []byte(`{"n":2}`)})
	f.result("up_write", `{"n":3}`)
	open := f.pending(1)[0]
	f.gate.Configure(gateway.Settings{Policy: func(gateway.Call) gateway.Verdict { return gateway.Verdict{Action: gateway.Allow} }})
	contains(t, f.result("up_write", `{"n":1}`), `write {"n":2}`)
	contains(t, f.await(`{"id":%q}`, approved.ID), "has been used")
	contains(t, f.result("up_write", `{"n":3}`), `write {"n":3}`)
	if got := f.await(`{"id":%q,"wait_seconds":0}`, open.ID); strings.Contains(got, "NOT run yet") || len(f.gate.Pending()) > 0 {
		t.Errorf("a call that has run still has its request: %s", got)
	}
	f.ranTimes(2)
}
