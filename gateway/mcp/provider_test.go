package mcp_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
)

const sdkRevisionVariable = "SDK_UPSTREAM_REVISION"

// serveSDKUpstream is the SDK's own server, speaking one revision and listing one tool a page.
func serveSDKUpstream() {
	revision := os.Getenv(sdkRevisionVariable)
	if revision == "" {
		return
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "sdk", Version: "1"}, &sdk.ServerOptions{SupportedProtocolVersions: []string{revision}, PageSize: 1})
	type person struct {
		Name string `json:"name"`
	}
	for _, name := range []string{"a", "greet"} {
		sdk.AddTool(server, &sdk.Tool{Name: name}, func(_ context.Context, _ *sdk.CallToolRequest, p person) (*sdk.CallToolResult, person, error) {
			return nil, person{"dear " + p.Name}, nil
		})
	}
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
	os.Exit(0)
}

func TestRevisionsMayDifferOnTheTwoSides(t *testing.T) {
	for _, theirs := range []string{"2025-03-26", "2026-07-28"} {
		t.Run(theirs, func(t *testing.T) {
			f := newFixture(t)
			f.SetUpstreams(map[string]mcp.Upstream{"sdk": {Command: f.up.Command, Env: map[string]string{sdkRevisionVariable: theirs}}})
			for _, ours := range []string{"2025-11-25", "2026-07-28"} {
				result, err := f.client(ours, nil).CallTool(t.Context(), &sdk.CallToolParams{Name: "sdk_greet", Arguments: map[string]string{"name": "Ada"}})
				check(t, err)
				contains(t, textOf(result), "dear Ada")
			}
		})
	}
}

func TestAnEditIsReportedInAStructuredResult(t *testing.T) {
	f := newFixture(t)
	f.SetUpstreams(map[string]mcp.Upstream{"sdk": {Command: f.up.Command, Env: map[string]string{sdkRevisionVariable: "2025-11-25"}}})
	held := f.post(callOf("sdk_greet", `{"name":"hold"}`))
	f.decide(gateway.Decision{Approve: true, Args: []byte(`{"name":"Ada"}`)})
	contains(t, held.rest(), `"structuredContent":{"name":"dear Ada","_airlock":"The approver edited`, `{"type":"text","text":"The approver edited`)
	schema := listed(t, f.client("2025-11-25", nil))["sdk_greet"].OutputSchema
	contains(t, fmt.Sprint(schema), "additionalProperties:false", "properties:map[_airlock:map[type:string] name:")
}

func TestADeadUpstreamFailsItsCallsAndComesBack(t *testing.T) {
	f := newFixture(t)
	running := f.post(callOf("up_hang", `{"hold":1}`))
	f.decide(approve)
	mcptest.Eventually(t, "the call to run", func() bool { return len(f.up.Ledger("tools/call")) == 1 })
	held := f.post(callOf("up_write", "{}"))

	contains(t, f.call("up_die", "{}"), `"isError":true`, `upstream \"up\" stopped during the call (exit status 7)`)
	contains(t, running.rest(), `"isError":true`, "was not repeated")
	f.decide(approve)
	contains(t, held.rest(), "write {}")
	f.ranTimes(3)
}

func TestAnUpstreamThatCannotStartSaysWhy(t *testing.T) {
	f := newFixture(t)
	broken, flag := mcptest.New(t), filepath.Join(t.TempDir(), "broken")
	broken.Env[mcptest.FailWhile], broken.Env["SERVICE_KEY"] = flag, "open-sesame-1234"
	check(t, os.WriteFile(flag, nil, 0o600))
	f.SetUpstreams(map[string]mcp.Upstream{"broken": broken.Upstream, "missing": {Command: "no-such-program"}})

	contains(t, f.awaitState("missing", mcp.StateDown).Detail, "no-such-program", "not found")
	contains(t, f.awaitState("broken", mcp.StateDown).Detail, "exit status 3", "cannot start with key [REDACTED] and password=[REDACTED]")
	contains(t, f.call("missing_echo", "{}"), `"isError":true`, `upstream \"missing\" is down`)

	check(t, os.Remove(flag))
	if health := f.awaitState("broken", mcp.StateOK); health.Detail != "" {
		t.Errorf("a healthy upstream reports %q", health.Detail)
	}
	contains(t, f.call("broken_echo", "{}"), "echo {}")
}

func TestASlowUpstreamDelaysNoOther(t *testing.T) {
	f := newFixture(t)
	slow, ready := mcptest.New(t), filepath.Join(t.TempDir(), "ready")
	slow.Env[mcptest.WaitFor] = ready
	f.SetUpstreams(map[string]mcp.Upstream{"up": f.up.Upstream, "slow": slow.Upstream})
	early := make(chan string, 1)
	go func() { early <- f.call("slow_echo", "{}") }()

	contains(t, f.call("up_echo", "{}"), "echo {}")
	f.awaitState("slow", mcp.StateStarting)
	check(t, os.WriteFile(ready, nil, 0o600))
	contains(t, <-early, "echo {}")
}

func TestAnUpstreamMayStartAfterTheFirstList(t *testing.T) {
	f := newFixture(t)
	slow, ready := mcptest.New(t), filepath.Join(t.TempDir(), "ready")
	slow.Env[mcptest.WaitFor] = ready
	f.awaitState("up", mcp.StateOK)
	f.SetUpstreams(map[string]mcp.Upstream{"up": f.up.Upstream, "slow": slow.Upstream})
	session := f.client("2025-11-25", nil)
	if tools := listed(t, session); tools["up_echo"] == nil || tools["slow_echo"] != nil {
		t.Errorf("listed %v", tools)
	}
	check(t, os.WriteFile(ready, nil, 0o600))
	mcptest.Eventually(t, "the slow upstream's tools", func() bool { return listed(t, session)["slow_echo"] != nil })
}

func TestJunkOnStdoutIsTolerated(t *testing.T) {
	f := newFixture(t)
	contains(t, f.call("up_noisy", "{}"), `"text":"done"`)
	contains(t, f.call("up_garble", "{}"), `"isError":true`, "cannot be read")
	f.ranTimes(2)
	if starts := len(f.up.Ledger("initialize")); starts != 1 {
		t.Errorf("it was started %d times", starts)
	}
}

func TestNewToolsAreFollowedAndAnnounced(t *testing.T) {
	f := newFixture(t)
	f.awaitState("up", mcp.StateOK)
	changed := make(chan struct{}, 16)
	session := f.client("2026-07-28", &sdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { changed <- struct{}{} },
	})
	mcptest.Eventually(t, "an announcement", func() bool {
		f.call("up_grow", "{}") // again, if the client had not yet subscribed
		return len(changed) > 0 && listed(t, session)["up_grown"] != nil
	})
	if tool, _ := f.Resolve("up_grown"); tool != "up/grown" {
		t.Errorf("resolved to %q", tool)
	}
}

func TestUpstreamsInheritNoSecrets(t *testing.T) {
	check(t, os.Setenv("AIRLOCK_ADMIN_TOKEN", "the-gates-own"))
	f := newFixture(t)
	f.up.Env = map[string]string{"MCPTEST_LEDGER": f.up.Env["MCPTEST_LEDGER"], "HOME": "/configured"}
	f.SetUpstreams(map[string]mcp.Upstream{"up": f.up.Upstream})
	env := f.text("up_env", "{}")
	if contains(t, env, "PATH=", "HOME=/configured"); strings.Contains(env, "the-gates-own") {
		t.Errorf("the upstream has the gate's token: %s", env)
	}
}

func TestAReloadTouchesOnlyWhatChanged(t *testing.T) {
	f := newFixture(t)
	other := mcptest.New(t)
	f.SetUpstreams(map[string]mcp.Upstream{"up": f.up.Upstream, "other": other.Upstream})
	held := f.post(callOf("other_echo", `{"hold":1}`))
	f.SetUpstreams(map[string]mcp.Upstream{"up": f.up.Upstream})
	f.decide(approve)
	contains(t, held.rest(), `upstream \"other\" was removed`)
	if got := f.record(gateway.RecordFinished).Outcome; got != gateway.NotRun {
		t.Errorf("outcome %q", got)
	}
	contains(t, f.call("other_echo", "{}"), "unknown tool")
	f.ranTimes(0)
	if starts := len(f.up.Ledger("initialize")); starts != 1 {
		t.Errorf("the unchanged upstream was started %d times", starts)
	}
}

func TestCollidingNamesReachTheirOwnTools(t *testing.T) {
	f := newFixture(t)
	a, ab := mcptest.New(t), mcptest.New(t)
	a.Env[mcptest.Tools], ab.Env[mcptest.Tools] = "b_c,x.y,x_y,x/y,"+strings.Repeat("long", 25), "c"
	f.SetUpstreams(map[string]mcp.Upstream{"a": a.Upstream, "a_b": ab.Upstream})
	f.awaitState("a", mcp.StateOK)
	f.awaitState("a_b", mcp.StateOK)
	reached := map[string]string{}
	for name := range listed(t, f.client("2025-11-25", nil)) {
		tool, _ := f.Resolve(name)
		reached[tool] = name
	}
	for provider, server := range map[string]mcptest.Server{"a": a, "a_b": ab} {
		for i, own := range strings.Split(server.Env[mcptest.Tools], ",") {
			f.call(reached[provider+"/"+own], "{}")
			contains(t, server.Ledger("tools/call")[i], `"name":"`+own+`"`)
		}
	}
	if reached["a_b/c"] != "a_b_c" || reached["a/x_y"] != "a_x_y" {
		t.Errorf("plain names were not kept: %v", reached)
	}
}
