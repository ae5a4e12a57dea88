package callapi_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/callapi"
)

var ada = gateway.Approver{Name: "ada", Via: "test"}

type fixture struct {
	*testing.T
	gate *gateway.Gate
	url  string
	lose atomic.Int32 // how many of the next answers never arrive
}

// start serves a gate to which a token is its agent's name.
func start(t *testing.T) *fixture {
	f := &fixture{T: t, gate: newGate(t, gateway.Config{Settings: gateway.Settings{Policy: gateway.Rules(
		gateway.Rule{Name: "reads", Match: gateway.Tools("lookup"), Action: gateway.Allow},
		gateway.Rule{Name: "never", Match: gateway.Tools("wipe"), Action: gateway.Deny, Reason: "too risky"},
	)}})}
	mux := http.NewServeMux()
	(&callapi.Server{Gate: f.gate, Authorize: func(_ http.ResponseWriter, r *http.Request, _ string) (string, bool) {
		return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), true
	}}).Mount(mux)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.lose.Load() > 0 && f.lose.Add(-1) >= 0 {
			mux.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func newGate(t *testing.T, config gateway.Config) *gateway.Gate {
	gate, err := gateway.New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { gate.Close() })
	return gate
}

func (f *fixture) send(agent, request, body string) (int, string) {
	method, path, _ := strings.Cut(request, " ")
	req, _ := http.NewRequestWithContext(f.Context(), method, f.url+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+agent)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		f.Error(err)
		return 0, ""
	}
	defer res.Body.Close()
	reply, _ := io.ReadAll(res.Body)
	return res.StatusCode, string(reply)
}

// expect returns the id in the reply.
func (f *fixture) expect(request, body string, status int, part string) string {
	f.Helper()
	got, reply := f.send("bot", request, body)
	if got != status || !strings.Contains(reply, part) {
		f.Fatalf("%s %.80s: got %d %.300s, want %d with %s", request, body, got, reply, status, part)
	}
	for _, req := range f.gate.Pending() {
		if strings.Contains(reply, req.Code) {
			f.Fatalf("%s showed an approval code", request)
		}
	}
	var proposal gateway.Proposal
	_ = json.Unmarshal([]byte(reply), &proposal)
	return proposal.ID
}

func (f *fixture) decide(id string, decision gateway.Decision) {
	decision.By = ada
	if _, err := f.gate.Decide(f.Context(), id, decision); err != nil {
		f.Error(err)
	}
}

func TestACallFromProposalToReport(t *testing.T) {
	f := start(t)
	const args = `{ "cents": 12345678901234567890.10, "to":"\u00e9<" }`
	id := f.expect("POST /calls", `{"tool":"refund","key":"k","args":`+args+`}`, 200, `"status":"pending"`)
	call := "/calls/" + id
	f.expect("POST /calls", `{"tool":"refund","key":"k","args":`+args+`}`, 200, id)
	f.expect("POST /calls", `{"tool":"refund","key":"k","args":{}}`, 400, "used for another call")
	f.expect("GET "+call+"?wait=0.01", "", 200, `"status":"pending"`)
	f.expect("POST "+call+"/claim", "", 409, `"code":"pending"`)
	f.expect("POST "+call+"/report", `{"outcome":"success"}`, 400, "only a claimed call")
	for _, request := range []string{"GET " + call, "DELETE " + call, "POST " + call + "/claim", "POST " + call + "/report"} {
		if status, reply := f.send("other", request, map[bool]string{true: `{"outcome":"success"}`}[strings.HasSuffix(request, "report")]); status != 404 {
			t.Errorf("another agent's %s: %d %s", request, status, reply)
		}
	}

	var claims sync.WaitGroup
	var released atomic.Int32
	for range 8 {
		claims.Go(func() {
			status, reply := f.send("bot", "POST "+call+"/claim?wait=600", "")
			if status == 200 && strings.Contains(reply, args) {
				released.Add(1)
			} else if !strings.Contains(reply, `"code":"spent"`) {
				t.Errorf("claim: %d %s", status, reply)
			}
		})
	}
	f.decide(id, gateway.Decision{Approve: true})
	if claims.Wait(); released.Load() != 1 {
		t.Fatalf("released %d times", released.Load())
	}
	f.expect("DELETE "+call, "", 409, `"code":"spent"`)
	f.expect("POST "+call+"/report", `{}`, 400, "outcome must be")
	for range 2 {
		f.expect("POST "+call+"/report", `{"outcome":"error","error":"card expired"}`, 200, `"error":"card expired"`)
	}
	f.expect("POST "+call+"/report", `{"outcome":"success"}`, 400, "only once")
}

func TestRefusalsComeAsToolResults(t *testing.T) {
	f := start(t)
	raw := func(name, input string) string {
		return `{"format":"anthropic","toolCall":{"type":"tool_use","id":"t1","name":"` + name + `","input":` + input + `}}`
	}
	f.expect("POST /calls", raw("wipe", "{}"), 403, `"toolResult":{"content":"blocked by policy: too risky (rule: never)"`)
	f.expect("POST /calls", raw("lookup", "null"), 400, `"tool_use_id":"t1"`)
	id := f.expect("POST /calls", raw("refund", "{}"), 200, "pending")
	f.decide(id, gateway.Decision{Reason: "ask finance"})
	f.expect("POST /calls/"+id+"/claim", raw("refund", "{}"), 403, `"toolResult":{"content":"denied by the approver: ask finance"`)

	id = f.expect("POST /agents/bot/calls", `{"tool":"lookup","escalate":"unsure"}`, 200, "pending")
	f.expect("DELETE /calls/"+id, "", 200, `"status":"cancelled"`)
	f.expect("POST /calls/"+id+"/claim", "", 410, `"code":"cancelled"`)
}

func TestBadInputIsNamed(t *testing.T) {
	f := start(t)
	for body, cause := range map[string]string{
		``:                                       "needs an agent and a tool",
		`[]`:                                     "one JSON object",
		`{"tool":"lookup"`:                       "one JSON object",
		`{"tool":7}`:                             "must be a string",
		`{"tool":"lookup","arguments":{}}`:       "unknown field",
		`{"tool":"lookup","Args":{}}`:            "unknown field",
		`{"tool":"lookup","agent":"root"}`:       "unknown field",
		`{"tool":"lookup","args":null}`:          "expected a JSON object",
		`{"tool":"lookup","args":"{}"}`:          "expected a JSON object",
		`{"tool":"lookup","args":{"a":1,"a":2}}`: "duplicate",
		`{"tool":"lookup","format":"mcp"}`:       "either",
		`{"toolCall":{}}`:                        "unknown format",
		`{"tool":"lookup","args":{"a":"` + strings.Repeat("x", gateway.MaxCallBytes) + `"}}`: "over the limit",
	} {
		f.expect("POST /calls", body, 400, cause)
	}
	f.expect("POST /calls", "\uFEFF"+`{"tool":"lookup"}`+"\r\n", 200, "allowed")
	f.expect("GET /calls/x?wait=soon", "", 400, "number of seconds")
}

func TestALibraryGateOnAServer(t *testing.T) {
	f := start(t)
	local := newGate(t, gateway.Config{
		Backend: &callapi.Client{URL: f.url, Token: "bot"},
		Settings: gateway.Settings{Policy: gateway.Rules(
			gateway.Rule{Name: "all", Action: gateway.Allow},
			gateway.Rule{Name: "private", Action: gateway.Ask, Match: argsHave("private")},
			gateway.Rule{Name: "huge", Action: gateway.Deny, Match: argsHave("huge")},
		)},
	})
	for _, c := range []struct {
		tool, args string
		decision   *gateway.Decision // nil if nobody may be asked
		ran        string
		err        error
	}{
		{"lookup", `{ "n": 1.0 }`, nil, `{ "n": 1.0 }`, nil},
		{"wipe", `{}`, nil, "", gateway.ErrBlocked},
		{"lookup", `{"huge":1}`, nil, "", gateway.ErrBlocked},
		{"lookup", `{"private":1}`, &gateway.Decision{}, "", gateway.ErrDenied},
		{"refund", `{"n":9}`, &gateway.Decision{Approve: true, Args: []byte(`{"n":5}`)}, `{"n":5}`, nil},
		{"refund", `{"n":9}`, &gateway.Decision{Approve: true, Args: []byte(`{"huge":5}`)}, "", gateway.ErrBlocked},
	} {
		ran, asked := "", false
		cmd, err := local.Ask(t.Context(), gateway.Call{Agent: "bot", Tool: c.tool, Args: []byte(c.args)}, gateway.OnHold(func(id string) {
			asked = true
			go f.decide(id, *c.decision)
		}))
		if err == nil {
			err = cmd.Run(t.Context(), func(_ context.Context, call gateway.Call) error { ran = string(call.Args); return nil })
			if proposal, _ := f.gate.Proposal(t.Context(), "bot", cmd.ID()); proposal.Outcome != gateway.Succeeded {
				t.Errorf("%s %s: the server has %+v", c.tool, c.args, proposal)
			}
		}
		if ran != c.ran || !errors.Is(err, c.err) || asked != (c.decision != nil) {
			t.Errorf("%s %s: ran %q, asked %t, %v", c.tool, c.args, ran, asked, err)
		}
	}

	refund := gateway.Call{Agent: "bot", Tool: "refund"}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := local.Ask(ctx, refund, gateway.OnHold(func(string) { cancel() })); !errors.Is(err, gateway.ErrCancelled) || len(f.gate.Pending()) != 0 {
		t.Errorf("after its caller left: %v, %d pending", err, len(f.gate.Pending()))
	}
	_, err := local.Ask(t.Context(), refund, gateway.Patience(time.Millisecond))
	if pending, ok := errors.AsType[*gateway.PendingError](err); !ok || pending.ID != f.gate.Pending()[0].ID || pending.ExpiresAt.IsZero() {
		t.Errorf("out of patience: %#v", err)
	}
}

func argsHave(text string) func(gateway.Call) bool {
	return func(call gateway.Call) bool { return strings.Contains(string(call.Args), text) }
}

func TestLostAnswersNeitherDoubleARequestNorReleaseItTwice(t *testing.T) {
	f := start(t)
	client := &callapi.Client{URL: f.url, Token: "bot"}
	f.lose.Store(1)
	proposal, err := client.Propose(t.Context(), gateway.Call{Agent: "bot", Tool: "refund"}, gateway.Terms{})
	if err != nil || len(f.gate.Pending()) != 1 {
		t.Fatalf("%v, %d pending", err, len(f.gate.Pending()))
	}
	f.decide(proposal.ID, gateway.Decision{Approve: true})
	f.lose.Store(3)
	if proposal, err := client.Wait(t.Context(), "bot", proposal.ID); err != nil || proposal.Status != gateway.Approved {
		t.Fatalf("%+v, %v", proposal, err)
	}
	f.lose.Store(1)
	if _, err := client.Claim(t.Context(), "bot", proposal.ID); !errors.Is(err, gateway.ErrSpent) {
		t.Fatal(err)
	}
}

func TestWhatIsNotAGateReleasesNothing(t *testing.T) {
	for _, reply := range []string{`{}`, `<html>`, `{"status":"allowed"}`, ``} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) }))
		if reply == "" {
			server.Close()
		}
		local := newGate(t, gateway.Config{Backend: &callapi.Client{URL: server.URL}})
		if _, err := local.Ask(t.Context(), gateway.Call{Agent: "bot", Tool: "refund"}); err == nil {
			t.Errorf("%q released a call", reply)
		}
		server.Close()
	}
}
