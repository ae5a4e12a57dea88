//go:build unix

package server

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/mobileapi"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	m.Run()
}

const toolsConfig = `
approvals: {provider: {type: dashboard, port: 0}}
server: {port: 0, management_api: {port: 0}}
security: {allowed_local: [127.0.0.1]}
providers:
  exec: builtin
  http: builtin
  airlock: builtin
  up: {type: stdio, command: %q, env: %s, agents: [coder]}
agents:
  coder:
    token: coder
    expose_tools_api: true
    allow: [shell, greet, up/echo, up/data, airlock/*, http/get]
    exec: {default: allow, deny: [sudo *]}
    limits: {max_concurrent_calls_per_agent: 1}
    tool_overrides:
      shell: {alias_of: exec/run}
      greet: {alias_of: up/echo, description: Says hello., args: {text: {equals: hello}}}
  hasty:
    token: hasty
    expose_tools_api: true
    approval_mode: async
    default: allow
    exec: {default: allow, ask: [date]}
    limits: {call_execution_timeout_ms: 100}
  plain: {token: plain, default: allow}
`

type toolsGate struct {
	*Server
	t *testing.T
}

func startWithTools(t *testing.T) toolsGate {
	h, up := home.Home{Dir: t.TempDir()}, mcptest.New(t)
	t.Setenv("HOME", t.TempDir())
	up.Env[mcptest.Tools] = "data"
	env, _ := json.Marshal(up.Env)
	must(t, os.WriteFile(h.Config(), fmt.Appendf(nil, toolsConfig, up.Command, env), 0o600))
	s, err := Start(t.Context(), Options{Home: h, Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return toolsGate{s, t}
}

// rest lists the tools if body is empty. It returns the status and then the body.
func (g toolsGate) rest(agent, body string) string {
	method, path := http.MethodPost, "/tools/invoke"
	if body == "" {
		method, path = http.MethodGet, "/tools"
	}
	request, _ := http.NewRequestWithContext(g.t.Context(), method, g.agents.url()+"/agents/"+agent+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+agent)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, answer)
}

func (g toolsGate) has(got string, wanted ...string) {
	g.t.Helper()
	for _, want := range wanted {
		if unwanted, not := strings.CutPrefix(want, "!"); strings.Contains(got, unwanted) == not {
			g.t.Errorf("got %.600s\nwant %s", got, want)
		}
	}
}

func TestToolsOverREST(t *testing.T) {
	g := startWithTools(t)
	g.has(g.rest("coder", `{"tool":"greet","args":{"text":"hello"}}`), "200 ", `"success":true`, `echo {\"text\":\"hello\"}`)
	g.has(g.rest("coder", ""), "200 ", `"name":"greet"`, "Says hello.", `"name":"shell"`, `!"exec_run"`)
	g.has(g.rest("hasty", ""), `"exec_run"`, `!"greet"`, `!"shell"`, "!up_echo")
	g.has(g.rest("plain", ""), "404 ", "expose_tools_api")
	g.has(g.rest("nobody", ""), "401 ")
	for body, want := range map[string][]string{
		`{"tool":"shell","args":{"command":"echo hi"}}`:                   {"200 ", `"data":{"exit_code":0,"stdout":"hi\n"`},
		`{"tool":"shell","args":{"command":"seq 100000"}}`:                {`"truncated":true}}`},
		`{"tool":"shell","args":{"command":"true; sudo true"}}`:           {"403 ", `"success":false`, "exec.deny"},
		`{"tool":"exec/run","args":{"command":"true"}}`:                   {"403 "},
		`{"tool":"greet","args":{"text":"bye"}}`:                          {"403 "},
		`{"tool":"shell","args":{"command":"true","user":"x"}}`:           {"403 ", "do not fit"},
		`{"tool":"nothing"}`:                                              {"404 "},
		`{"tool":"shell","tool":"greet"}`:                                 {"400 "},
		`{"tool":"shell","arguments":{}}`:                                 {"400 "},
		`{"tool":"http_get","args":{"url":"` + g.management.url() + `"}}`: {`"success":false`, "the gate itself"},
	} {
		g.has(g.rest("coder", body), want...)
	}
	g.has(g.rest("hasty", `{"tool":"up/echo"}`), "403 ", "other agents")
	g.has(g.rest("hasty", `{"tool":"shell","args":{"command":"true"}}`), "403 ", "other agents")
	g.has(g.rest("hasty", `{"tool":"exec/run","args":{"command":"date"}}`), "202 ", `"success":false`, "has not run")
}

func TestLimitsBoundRunningCalls(t *testing.T) {
	g := startWithTools(t)
	g.has(g.rest("hasty", `{"tool":"exec/run","args":{"command":"sleep 600"}}`), `"success":false`, "limit of 100ms")
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() {
			g.has(g.rest("coder", `{"tool":"shell","args":{"command":"mkdir lock && sleep 0.05 && rmdir lock"}}`), `"exit_code":0`)
		})
	}
	calls.Wait()
}

func TestNeitherAGrantNorABulkApprovalAnswersAQuestion(t *testing.T) {
	g := startWithTools(t)
	approver := g.Client("ada")
	post := func(path, body string) string {
		response, err := approver.HTTP.Post(approver.URL+path, "application/json", strings.NewReader(body))
		must(t, err)
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return string(answer)
	}
	g.has(post("/mobile/grants", `{"agent":"coder","scope":{"kind":"tool","tool":"airlock/ask_user"}}`), `"ok":true`)
	answer := make(chan string)
	go func() { answer <- g.rest("coder", `{"tool":"airlock/ask_user","args":{"question":"Which?"}}`) }()
	var pending []mobileapi.Approval
	mcptest.Eventually(t, "the question", func() bool { pending, _ = approver.Pending(t.Context()); return len(pending) > 0 })
	if asked := pending[0]; asked.Kind != mobileapi.KindQuestion || asked.Question.Text != "Which?" || len(asked.Offer)+len(asked.GrantOptions) > 0 {
		t.Errorf("pending: %+v", asked)
	}
	g.has(post("/mobile/approvals/decisions", `{"ids":["`+pending[0].ID+`"],"decision":"approved","include_flagged":true}`), `"skipped":["`)
	_, err := approver.Decide(t.Context(), pending[0].ID, mobileapi.Decision{Decision: "approved", Answer: "that one"})
	must(t, err)
	g.has(<-answer, `"data":{"status":"approved","approved":true,"answer":"that one"}`)
}

func TestAnUpstreamsOwnPendingIsAResult(t *testing.T) {
	g := startWithTools(t)
	g.has(g.rest("coder", `{"tool":"up/data","args":{"status":"pending","approval_id":"expense-7"}}`), "200 ", `"success":true`, "!send it again")
}

func TestWaitingForAPersonIsOutsideTheLimits(t *testing.T) {
	g := startWithTools(t)
	g.has(g.rest("hasty", `{"tool":"exec/run","args":{"command":"date"}}`), "202 ")
	wait := fmt.Sprintf(`{"tool":"airlock/await_approval","args":{"id":%q,"wait_seconds":0.3}}`, g.gate.Pending()[0].ID)
	g.has(g.rest("hasty", wait), `"success":true`, "Nobody has decided yet")
}
