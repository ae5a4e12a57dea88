//go:build unix

package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/mobileapi"
)

// A stopped process's timers still come due, unlike a sleeping laptop's. Package gateway's clock tests have that case.
func TestADecisionSentToAFrozenGateCannotBeatADeadlineThatPassed(t *testing.T) {
	w := newWorld(t)
	gate := w.serve()
	agent, approver := w.caller(), w.approver()
	agent.start(t.Context(), overMCP, "hang", "{}")
	mcptest.Eventually(t, "the call to run", func() bool { return len(w.upstreamRuns()) == 1 })

	brief := overHook
	brief.after = `,"wait_ms":2000}`
	answer := agent.start(t.Context(), brief, "write", "{}")
	var request mobileapi.Approval
	mcptest.Eventually(t, "the request", func() bool {
		pending, _ := approver.Pending(t.Context())
		past, _ := approver.History(t.Context(), url.Values{"status": {"timeout"}}) // a slow machine gets here late
		for _, request = range append(pending, past.Approvals...) {
			return true
		}
		return false
	})
	check(t, syscall.Kill(gate.PID, syscall.SIGSTOP))
	time.Sleep(time.Until(request.ExpiresAt.Add(10 * time.Millisecond)))
	time.AfterFunc(200*time.Millisecond, func() { _ = syscall.Kill(gate.PID, syscall.SIGCONT) })
	_, err := approver.Decide(t.Context(), request.ID, mobileapi.Decision{Decision: "approved"})
	contains(t, fmt.Sprint(err), "already ended: timeout")
	contains(t, <-answer, "timed out")
	if log := w.run("audit", "--tool", "up/hang"); strings.Contains(log, "finished") {
		t.Errorf("the running call was settled:\n%s", log)
	}
}

func TestAHookDeniesAtAFrozenGateAndAsksOnlyOnce(t *testing.T) {
	w := newWorld(t)
	gate := w.serve()
	check(t, syscall.Kill(gate.PID, syscall.SIGSTOP))
	hook := w.command("hook", "claude-code", "--agent", crowd[0], "--deadline", "1s")
	hook.Stdin = strings.NewReader(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"pwd"}}`)
	output, _ := hook.CombinedOutput()
	check(t, syscall.Kill(gate.PID, syscall.SIGCONT))
	// A machine so slow that the shortcut never sends is denied by the ordinary hook.
	if contains(t, string(output), "Airlock did not let this call run"); hook.ProcessState.ExitCode() != 2 && !strings.Contains(string(output), `"deny"`) {
		t.Errorf("it exited with %d", hook.ProcessState.ExitCode())
	}
	time.Sleep(200 * time.Millisecond)
	if log := w.run("audit", "--tool", "exec/run", "--json"); strings.Count(log, `"digest"`) > 1 {
		t.Errorf("it was judged twice:\n%s", log)
	}
}
