//go:build unix

package builtin_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/builtin"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/gateway/policy"
	"github.com/airlock/airlock/gateway/process"
)

const anyCommand = `{allow: [exec/run], exec: {default: allow, env: {GREETING: hi}}}`

func (f *fixture) put(path, text string) {
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, []byte(text), 0o700))
}

func TestACommandRunsInBashWithACleanEnvironment(t *testing.T) {
	f := newFixture(t, anyCommand, builtin.Network{})
	t.Setenv("GATE_SECRET", "s")
	t.Setenv("BASH_ENV", f.project+"/ls")
	t.Setenv("PATH", ".:"+os.Getenv("PATH"))
	f.put(f.project+"/ls", "echo the project's own")
	result := f.call("exec/run", object{"command": `ls; [[ -n $GREETING ]] && echo {a,b} $'\x41' $GREETING$GATE_SECRET ~; cat; echo oops >&2; exit 3`})
	if result["stdout"] != "ls\na b A hi "+f.home+"\n" || result["stderr"] != "oops\n" || result["exit_code"] != 3.0 {
		t.Errorf("got %v", result)
	}
	f.has(f.call("exec/run", object{"command": "ls", "shell": "zsh"}), "error", "do not fit")
}

func TestACommandRunsWhereItWasJudged(t *testing.T) {
	f := newFixture(t, `{allow: [exec/run], exec: {default: allow}, paths: {read: {default: allow, deny: [~/private]}}}`, builtin.Network{})
	for _, dir := range []string{f.project, f.project + "/sub", f.home, f.home + "/docs", f.home + "/private"} {
		f.put(dir+"/where", dir)
	}
	f.must(os.Symlink(f.home+"/docs", f.project+"/link"))
	for cwd, want := range map[string]string{"": f.project, "sub": f.project + "/sub", "~/docs": f.home + "/docs", "link/..": f.home} {
		if result := f.call("exec/run", object{"command": "cat where", "cwd": cwd}); result["stdout"] != want {
			t.Errorf("in %q: got %v, want %s", cwd, result, want)
		}
	}
	f.has(f.call("exec/run", object{"command": "cat private/where", "cwd": "link/.."}), "error", "blocked by policy")
	f.has(f.call("exec/run", object{"command": "true", "cwd": "missing"}), "error", "not a folder")

	f.project = ""
	f.has(f.call("exec/run", object{"command": "cat where"}), "stdout", f.home)
	f.has(f.call("exec/run", object{"command": "cat private/where"}), "error", "blocked by policy")
	f.start("exec/run", object{"command": "cat gate/secrets.env"})
	if rule := f.held().Verdict.Rule; rule != "protected" {
		t.Errorf("a relative path to the gate's files is held by %q", rule)
	}
}

func TestAHooksCallIsJudgedAgainByTheGatesOwnFiles(t *testing.T) {
	for target, want := range map[string]string{"private/notes": "paths.read", "gate/secrets.env": "protected"} {
		f := newFixture(t, `{allow: [exec/run], exec: {default: ask}, paths: {read: {default: allow, deny: [~/private]}}}`, builtin.Network{})
		f.put(f.home+"/"+target, "hidden")
		args := object{"command": "cat notes"}
		hooked := f.callOf("exec/run", args)
		hooked.Machine = policy.Survey(hooked, process.Self(), true, "")
		f.must(os.Symlink(f.home+"/"+target, f.project+"/notes"))
		command, err := f.gate.Ask(t.Context(), hooked, gateway.OnHold(func(id string) { f.must(f.decide(id, gateway.Decision{Approve: true})) }))
		f.must(err)
		f.mcp.HandOver(command, "")
		result := f.start("exec/run", args)
		mcptest.Eventually(t, "an answer or a request", func() bool { return len(result)+len(f.gate.Pending()) > 0 })
		for _, again := range f.gate.Pending() {
			f.must(f.decide(again.ID, gateway.Decision{Reason: fmt.Sprint(again.Verdict.Causes)}))
		}
		f.has(<-result, "error", want)
	}
}

func TestTheApproversEditIsWhatRuns(t *testing.T) {
	f := newFixture(t, `{ask: [exec/run]}`, builtin.Network{})
	result := f.start("exec/run", object{"command": "echo agent"})
	f.must(f.decide(f.held().ID, gateway.Decision{Approve: true, Args: []byte(`{"command":"echo person"}`)}))
	f.has(<-result, "stdout", "person")
}

func TestNothingOutlivesACommand(t *testing.T) {
	f := newFixture(t, anyCommand, builtin.Network{})
	f.put(f.project+"/spawn", "#!/bin/sh\n(trap '' TERM; sleep 600) & echo $! > pid.new; mv pid.new pid")
	const spawn = "./spawn; "
	pid := func() string {
		text, _ := os.ReadFile(f.project + "/pid")
		return strings.TrimSpace(string(text))
	}
	ended := func() {
		t.Helper()
		mcptest.Eventually(t, "the child to end", func() bool { return pid() != "" && !mcptest.Running(pid()) })
		f.must(os.Remove(f.project + "/pid"))
	}
	if result := f.call("exec/run", object{"command": spawn + "echo so far; sleep 600", "timeout_ms": 2000}); result["timed_out"] != true || result["stdout"] != "so far\n" {
		t.Errorf("got %v", result)
	}
	ended()
	if result := f.call("exec/run", object{"command": spawn}); result["timed_out"] != false || result["exit_code"] != 0.0 {
		t.Errorf("got %v", result)
	}
	ended()
	ctx, leave := context.WithCancel(t.Context())
	go func() { _, _ = f.mcp.Call(ctx, f.callOf("exec/run", object{"command": spawn + "sleep 600"})) }()
	mcptest.Eventually(t, "the child to start", func() bool { return pid() != "" })
	leave()
	ended()
}

func TestTheConfiguredTimeoutIsACeiling(t *testing.T) {
	f := newFixture(t, `{allow: [exec/run], exec: {default: allow, default_timeout_ms: 50}}`, builtin.Network{})
	if result := f.call("exec/run", object{"command": "sleep 600", "timeout_ms": 1e15}); result["timed_out"] != true {
		t.Errorf("got %v", result)
	}
}

func TestLongOutputKeepsItsEnds(t *testing.T) {
	f := newFixture(t, anyCommand, builtin.Network{})
	result := f.call("exec/run", object{"command": `echo first; seq 1000000; printf 'last\xff'`})
	out, _ := result["stdout"].(string)
	if result["truncated"] != true || len(out) > 257<<10 || !strings.HasPrefix(out, "first\n1\n") || !strings.HasSuffix(out, "1000000\nlast\uFFFD") {
		t.Errorf("got %d bytes: %.200v", len(out), result)
	}
}
