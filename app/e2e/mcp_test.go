//go:build unix

package e2e

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/mobileapi"
)

const (
	echoed  = `echo {"text":"hi"}`
	written = `write {"text":"hi"}`
)

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %.600q, want it to contain %q", got, want)
	}
}

func (w *world) wroteOnce() {
	w.t.Helper()
	if ledger := w.up.Ledger("tools/call"); strings.Count(strings.Join(ledger, ""), `"name":"write"`) != 1 {
		w.t.Errorf("the upstream got %q", ledger)
	}
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func (w *world) http(revision string) client {
	w.t.Helper()
	return w.connect(&sdk.StreamableClientTransport{
		Endpoint: w.gate().AgentURL + "/agents/coder/mcp", HTTPClient: &http.Client{Transport: bearer(agentToken)},
	}, revision)
}

func TestARetryOverHTTPTakesOverItsRequestAfterAKill(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			w := newWorld(t)
			address := w.serve().AgentURL
			agent := w.http(revision)
			first := agent.start("up_write")
			id := w.pending(1)[0].ID
			w.signal(syscall.SIGKILL)
			contains(t, <-first, "failed")

			w.writeConfig(w.home.Config(), address[strings.LastIndex(address, ":")+1:])
			w.serve()
			if back := w.pending(1)[0].ID; back != id {
				t.Fatalf("request %s came back as %s", id, back)
			}
			retry := agent.start("up_write")
			w.approve(id)
			contains(t, <-retry, written)
			w.pending(0)
			w.wroteOnce()
		})
	}
}

func TestStdioGoesOnAfterTheGateStops(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			agent := w.stdio("mcp", "--agent", "coder")
			processes := strings.Fields(agent.call("up_spawn"))
			first := agent.start("up_write")
			request := w.pending(1)[0]
			if filepath.Base(request.Project) != filepath.Base(w.project) {
				t.Errorf("the project is %q, want %q", request.Project, w.project)
			}
			w.signal(signal)
			contains(t, <-first, "the same call again")
			for _, pid := range processes {
				mcptest.Eventually(t, "process "+pid+" to end", func() bool { return !mcptest.Running(pid) })
			}

			retry := agent.start("up_write")
			w.approve(request.ID)
			contains(t, <-retry, written)
			w.pending(0)
			w.wroteOnce()
		})
	}
}

func TestFiftyApproversGiveOneDecisionAndOneExecution(t *testing.T) {
	w := newWorld(t)
	w.serve()
	agent := w.http("2025-11-25")
	answer := agent.start("up_write")
	id, approver := w.pending(1)[0].ID, w.approver()
	var racers sync.WaitGroup
	var won atomic.Int32
	for range 50 {
		racers.Go(func() {
			_, err := approver.Decide(t.Context(), id, mobileapi.Decision{Decision: "approved"})
			if err == nil {
				won.Add(1)
			} else if late, ok := errors.AsType[*mobileapi.Error](err); !ok || late.Status != http.StatusConflict {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	if contains(t, <-answer, written); won.Load() != 1 {
		t.Errorf("%d decisions stood", won.Load())
	}
	contains(t, agent.call("up_echo"), echoed)
	w.wroteOnce()
}

func TestClientsThatStartTogetherShareOneGate(t *testing.T) {
	w := newWorld(t)
	var clients sync.WaitGroup
	for range 6 {
		cmd := w.command("--agent", "coder")
		cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"up_echo"}}`)
		clients.Go(func() {
			output, _ := cmd.CombinedOutput()
			contains(t, string(output), "echo {}")
		})
	}
	clients.Wait()
	log, err := os.ReadFile(w.home.Log())
	if check(t, err); strings.Count(string(log), "the gate is up") != 1 || strings.Contains(string(log), "another gate") {
		t.Errorf("the log is:\n%s", log)
	}

	agent := w.stdio("mcp", "--agent", "coder")
	contains(t, agent.call("up_secret"), "blocked by policy")
	contains(t, agent.call("up_die"), "stopped during the call")
	contains(t, agent.call("up_echo"), echoed)
}

func TestAClientThatLeavesWithdrawsItsCall(t *testing.T) {
	w := newWorld(t)
	for _, leave := range []func(cmd *exec.Cmd, closeInput func() error) error{
		func(cmd *exec.Cmd, closeInput func() error) error { return errors.Join(closeInput(), cmd.Wait()) },
		func(cmd *exec.Cmd, _ func() error) error { return cmd.Process.Kill() },
	} {
		cmd := w.command("mcp", "--agent", "coder")
		input, err := cmd.StdinPipe()
		check(t, errors.Join(err, cmd.Start()))
		_, err = input.Write([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"up_write"}}` + "\n"))
		check(t, err)
		w.pending(1)
		check(t, leave(cmd, input.Close))
		w.pending(0)
	}
}

func TestTheConfigIsTheRunningGates(t *testing.T) {
	w := newWorld(t)
	w.refused("say which agent", "mcp")
	check(t, os.WriteFile(w.home.Config(), []byte("\nagnets: {}\n"), 0o600))
	w.refused("airlock.yaml:2", "mcp", "--agent", "coder")

	w.writeConfig(filepath.Join(w.project, "own.yaml"), "0")
	check(t, os.Symlink("own.yaml", filepath.Join(w.project, "link.yaml")))
	w.stdio("--agent", "coder", "--config", "own.yaml")
	w.stdio("--agent", "coder", "--config", "link.yaml")
	w.refused("own.yaml, not", "mcp", "--agent", "coder", "--config", w.home.Config())

	agent := w.stdio("mcp", "--agent", "coder")
	w.signal(syscall.SIGKILL)
	contains(t, agent.call("up_echo"), echoed)
}

func TestStdioReachesAGateElsewhere(t *testing.T) {
	w := newWorld(t)
	address := w.serve().AgentURL
	remote := func(token string) *exec.Cmd {
		cmd := w.command("mcp", "--agent", "coder")
		cmd.Env = append(cmd.Env, "AIRLOCK_HOME="+t.TempDir(), "AIRLOCK_URL="+address, "AIRLOCK_TOKEN="+token)
		return cmd
	}
	answer := w.connect(&sdk.CommandTransport{Command: remote(agentToken)}, "2026-07-28").start("up_write")
	request := w.pending(1)[0]
	if request.Project != "" {
		t.Errorf("a caller from elsewhere named the project %q", request.Project)
	}
	w.approve(request.ID)
	contains(t, <-answer, written)

	wrong := remote(adminToken)
	wrong.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	output, err := wrong.Output()
	check(t, err)
	contains(t, string(output), "401 Unauthorized: an agent's token is needed")
}
