//go:build unix

// These tests drive the built airlock binary as agents and approvers do.
package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	_ "github.com/airlock/airlock/app" // so that a change to the program runs these tests again
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/mobileapi"
)

const (
	agentToken = "agent-0123456789abcdef0123456789abcdef"
	adminToken = "admin-0123456789abcdef0123456789abcdef"
)

// binaryVariable names a build of airlock to test, in place of a fresh one.
const binaryVariable = "AIRLOCK_TEST_BINARY"

var airlock = os.Getenv(binaryVariable)

var long = flag.Bool("long", false, "also run the tests that fill the queue or wait for a client to be dropped")

func TestMain(m *testing.M) {
	mcptest.Main()
	if airlock != "" {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	airlock = filepath.Join(dir, "airlock")
	build := exec.Command("go", "build", "-o", airlock, "../..")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		panic(string(output))
	}
	m.Run()
}

// A world is a home with a config, one upstream and a project folder. No gate runs at first.
type world struct {
	t       *testing.T
	home    home.Home
	up      mcptest.Server
	project string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{t: t, home: home.Home{Dir: t.TempDir()}, up: mcptest.New(t), project: t.TempDir()}
	w.writeConfig(w.home.Config(), "0")
	t.Cleanup(w.end)
	return w
}

func (w *world) end() {
	if _, ok := w.home.Running(); ok {
		w.signal(syscall.SIGKILL)
	}
}

func (w *world) writeConfig(path, port string) {
	env, err := json.Marshal(w.up.Env)
	check(w.t, err)
	agents := ""
	for _, name := range crowd {
		agents += fmt.Sprintf("  %s: {token: %s, allow: [up/*, exec/run], ask: [up/write], deny: [up/secret], exec: {default: allow}}\n", name, tokenOf(name))
	}
	check(w.t, os.WriteFile(path, fmt.Appendf(nil, `
providers:
  up: {type: stdio, command: %q, env: %s}
agents:
  coder: {token: %s, allow: ["up/*"], ask: [up/write], deny: [up/secret]}
%s
approvals:
  provider: {type: dashboard, port: 0}
server:
  port: %s
  expose_tools_api: true
  management_api: {port: 0, api_secret: %s}
`, w.up.Command, env, agentToken, agents, port, adminToken), 0o600))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), airlock, args...)
	cmd.Dir = w.project
	cmd.Env = []string{"AIRLOCK_HOME=" + w.home.Dir, "HOME=" + w.t.TempDir(), "PATH=" + os.Getenv("PATH")}
	return cmd
}

func (w *world) serve() home.Gate {
	cmd := w.command("serve")
	cmd.Cancel = nil // the world ends its gate, however it was started
	check(w.t, cmd.Start())
	go func() { _ = cmd.Wait() }()
	return w.gate()
}

// run returns what a command that must succeed prints.
func (w *world) run(args ...string) string {
	w.t.Helper()
	cmd, complaint := w.command(args...), new(strings.Builder)
	cmd.Stderr = complaint
	output, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("airlock %s: %v: %s", args, err, complaint)
	}
	return string(output)
}

// refused runs a command that must fail, and say want.
func (w *world) refused(want string, args ...string) {
	w.t.Helper()
	cmd, output := w.command(args...), new(strings.Builder)
	cmd.Stdout, cmd.Stderr = output, output
	check(w.t, cmd.Start())
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); err == nil || !strings.Contains(output.String(), want) {
		w.t.Errorf("airlock %s ended with %v and said %.600q, want a refusal with %q", args, err, output, want)
	}
}

func (w *world) gate() (gate home.Gate) {
	w.t.Helper()
	mcptest.Eventually(w.t, "the gate", func() (ok bool) {
		gate, ok = w.home.Running()
		return ok
	})
	return gate
}

// signal returns once the gate has gone.
func (w *world) signal(signal syscall.Signal) {
	w.t.Helper()
	pid := w.gate().PID
	check(w.t, syscall.Kill(pid, signal))
	mcptest.Eventually(w.t, "the gate to end", func() bool { return !mcptest.Running(fmt.Sprint(pid)) })
}

func (w *world) approver() *mobileapi.Client {
	return &mobileapi.Client{URL: w.gate().ManagementURL, Token: adminToken}
}

func (w *world) pending(n int) (pending []mobileapi.Approval) {
	w.t.Helper()
	mcptest.Eventually(w.t, fmt.Sprint(n, " pending requests"), func() bool {
		var err error
		pending, err = w.approver().Pending(w.t.Context())
		check(w.t, err)
		return len(pending) == n
	})
	return pending
}

func (w *world) approve(id string) {
	w.t.Helper()
	_, err := w.approver().Decide(w.t.Context(), id, mobileapi.Decision{Decision: "approved"})
	check(w.t, err)
}

type client struct {
	t *testing.T
	*sdk.ClientSession
}

func (w *world) connect(transport sdk.Transport, revision string) client {
	w.t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).
		Connect(w.t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	check(w.t, err)
	w.t.Cleanup(func() { session.Close() })
	return client{w.t, session}
}

func (w *world) stdio(args ...string) client {
	w.t.Helper()
	return w.connect(&sdk.CommandTransport{Command: w.command(args...)}, "2025-11-25")
}

// start makes a call, and gives the text of its result or of its failure.
func (c client) start(tool string) <-chan string {
	answer := make(chan string, 1)
	go func() {
		result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: map[string]string{"text": "hi"}})
		if err != nil {
			answer <- "failed: " + err.Error()
		} else {
			answer <- result.Content[0].(*sdk.TextContent).Text
		}
	}()
	return answer
}

func (c client) call(tool string) string { return <-c.start(tool) }
