package builtin_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/builtin"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/gateway/policy"
)

// A fixture is a gate with every built-in tool, and one agent called "a".
type fixture struct {
	*testing.T
	gate          *gateway.Gate
	mcp           *mcp.Gateway
	home, project string
	notices       []builtin.Notice
}

type object = map[string]any

func newFixture(t *testing.T, agent string, network builtin.Network) *fixture {
	f := &fixture{T: t, home: t.TempDir(), project: t.TempDir()}
	t.Setenv("HOME", f.home)
	var spec policy.Spec
	f.must(yaml.Unmarshal([]byte("agents: {a: "+agent+"}"), &spec))
	rules, err := policy.Compile(spec, policy.Options{Protected: []string{f.home + "/gate"}})
	f.must(err)
	f.gate, err = gateway.New(t.Context(), gateway.Config{Settings: gateway.Settings{Policy: rules.Judge, Timeout: 30 * time.Second}})
	f.must(err)
	f.mcp = mcp.New(mcp.Config{Gate: f.gate, Lists: rules.Lists})
	t.Cleanup(func() { f.gate.Close(); f.mcp.Close() })
	current := func() *policy.Policy { return rules }
	desk := &builtin.Desk{Gate: f.gate, MCP: f.mcp, Lists: rules.Lists, Announce: func(n builtin.Notice) (string, time.Time) {
		f.notices = append(f.notices, n)
		return "id", time.Now()
	}}
	tools := append(desk.Tools(), builtin.Shell{Policy: current}.Tools()...)
	f.mcp.SetLocalTools(append(tools, builtin.Web{Gate: f.gate, Policy: current, Network: network}.Tools()...))
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) callOf(tool string, args object) gateway.Call {
	data, _ := json.Marshal(args)
	return gateway.Call{Agent: "a", Tool: tool, Args: data, Project: f.project}
}

// call returns a tool's data, or else why there is none under "error".
func (f *fixture) call(tool string, args object) object {
	raw, err := f.mcp.Call(f.Context(), f.callOf(tool, args))
	if err != nil {
		return object{"error": err.Error()}
	}
	var result struct {
		StructuredContent object
		Content           []struct{ Text string }
	}
	if json.Unmarshal(raw, &result) != nil || result.StructuredContent == nil {
		return object{"error": result.Content[0].Text}
	}
	return result.StructuredContent
}

func (f *fixture) start(tool string, args object) <-chan object {
	result := make(chan object, 1)
	go func() { result <- f.call(tool, args) }()
	return result
}

func (f *fixture) held() gateway.Request {
	mcptest.Eventually(f.T, "a request", func() bool { return len(f.gate.Pending()) > 0 })
	return f.gate.Pending()[0]
}

func (f *fixture) decide(id string, decision gateway.Decision) error {
	decision.By.Name = "ada"
	_, err := f.gate.Decide(f.Context(), id, decision)
	return err
}

func (f *fixture) has(result object, key, want string) {
	f.Helper()
	if got, _ := result[key].(string); !strings.Contains(got, want) {
		f.Errorf("got %.300v, want %q in its %s", result, want, key)
	}
}
