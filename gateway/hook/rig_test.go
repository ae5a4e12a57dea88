package hook

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/process"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// A rig is a real gate behind a handler on loopback.
type rig struct {
	*testing.T
	server  *httptest.Server
	store   gateway.Store
	policy  gateway.Policy
	gate    *gateway.Gate
	handler atomic.Pointer[Handler]
	judged  atomic.Pointer[gateway.Call]
}

func always(action gateway.Action) gateway.Policy {
	return func(gateway.Call) gateway.Verdict { return gateway.Verdict{Action: action, Rule: "test"} }
}

func newRig(t *testing.T, policy gateway.Policy) *rig {
	r := &rig{T: t, store: gateway.NewMemoryStore(), policy: policy}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { r.handler.Load().ServeHTTP(w, req) }))
	t.Cleanup(r.server.Close)
	r.startGate()
	return r
}

func (r *rig) startGate() {
	gate, err := gateway.New(r.Context(), gateway.Config{
		Store: r.store, Name: "test", Logger: slog.New(slog.DiscardHandler),
		Settings: gateway.Settings{Policy: func(call gateway.Call) gateway.Verdict { r.judged.Store(&call); return r.policy(call) }},
	})
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { gate.Close() })
	r.gate = gate
	r.handler.Store(&Handler{Gate: gate, Authorize: func(_ *http.Request, named string) (string, error) { return named, nil }})
}

func (r *rig) command(client string) Command {
	return Command{Client: client, URL: r.server.URL, Transport: r.server.Client().Transport, Deadline: time.Minute, Process: process.Self()}
}

// An exit is how a hook ended.
type exit struct {
	code           int
	stdout, stderr string
}

func runHook(ctx context.Context, c Command, input string) exit {
	var stdout, stderr strings.Builder
	code := c.Run(ctx, strings.NewReader(input), &stdout, &stderr)
	return exit{code, strings.TrimSpace(stdout.String()), stderr.String()}
}

func (r *rig) run(client, input string) exit { return runHook(r.Context(), r.command(client), input) }

// start runs a hook until its call is held.
func (r *rig) start(ctx context.Context, c Command, input string) (gateway.Request, <-chan exit) {
	r.Helper()
	done := make(chan exit, 1)
	go func() { done <- runHook(ctx, c, input) }()
	r.await("a request", func() bool { return len(r.gate.Pending()) > 0 || len(done) > 0 })
	if len(done) > 0 {
		r.Fatalf("the call was not held: %+v", <-done)
	}
	return r.gate.Pending()[0], done
}

func (r *rig) await(what string, happened func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) decide(id string, decision gateway.Decision) {
	r.Helper()
	if decision.By.Name == "" {
		decision.By.Name = "ada"
	}
	if _, err := r.gate.Decide(r.Context(), id, decision); err != nil {
		r.Fatal(err)
	}
}

// decided runs a hook whose call a person decides.
func (r *rig) decided(client, input string, decision gateway.Decision) exit {
	r.Helper()
	request, done := r.start(r.Context(), r.command(client), input)
	r.decide(request.ID, decision)
	return <-done
}

var approve = gateway.Decision{Approve: true}

func edit(args string) gateway.Decision { return gateway.Decision{Approve: true, Args: []byte(args)} }

// eventFor returns a client's input for a tool call. more is further members, each after a comma.
func eventFor(client, tool, input string, more ...string) string {
	format := map[string]string{
		"claude-code": `{"hook_event_name":"PreToolUse","session_id":"s","transcript_path":"/t","cwd":"/w","tool_name":%q,"tool_input":%s%s}`,
		"codex":       `{"hook_event_name":"PreToolUse","session_id":"s","cwd":"/w","tool_name":%q,"tool_input":%s%s}`,
		"gemini":      `{"hook_event_name":"BeforeTool","session_id":"s","cwd":"/w","timestamp":"now","tool_name":%q,"tool_input":%s%s}`,
		"copilot":     `{"sessionId":"s","timestamp":1,"cwd":"/w","toolName":%q,"toolArgs":%s%s}`,
		"cursor":      `{"hook_event_name":"preToolUse","conversation_id":"s","cursor_version":"3","transcript_path":null,"cwd":"/w","tool_name":%q,"tool_input":%s%s}`,
	}[client]
	return fmt.Sprintf(format, tool, input, strings.Join(more, ""))
}

func shellEvent(client, command string, more ...string) string {
	tool := map[string]string{"claude-code": "Bash", "codex": "Bash", "gemini": "run_shell_command", "copilot": "bash", "cursor": "Shell"}[client]
	return eventFor(client, tool, fmt.Sprintf(`{"command":%q}`, command), more...)
}

func asPrompt(event string) string {
	return strings.Replace(event, "PreToolUse", "PermissionRequest", 1)
}

func (e exit) wantDenial(t *testing.T, cause string) {
	t.Helper()
	inJSON := e.code == 0 && strings.Contains(e.stdout, `"deny"`) && strings.Contains(e.stdout, cause)
	if !inJSON && (e.code != 2 || e.stdout != "" || !strings.Contains(e.stderr, cause)) {
		t.Errorf("got %+v, want a denial that says %q", e, cause)
	}
}

func (e exit) want(t *testing.T, stdout string) {
	t.Helper()
	if e != (exit{stdout: stdout}) {
		t.Errorf("got %+v\nwant %s", e, stdout)
	}
}
