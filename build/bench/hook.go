package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway/policy"
)

const (
	hookRuns  = 200
	hookLimit = 12 * time.Millisecond
	// nodeShare is the most that a hook may take of Node's start, the least that a hook in JavaScript costs.
	nodeShare = 0.2
)

// benchHook times calls from the hook's start to its exit, under the starter policy with writes in the project allowed.
func benchHook(ctx context.Context, b *bench) error {
	if _, err := exec.LookPath("node"); err != nil {
		return fmt.Errorf("%w: %w", errSkipped, err)
	}
	gate, err := b.startGate(ctx, strings.Replace(policy.Starter, " write:\n", " write:\n        allow: [./**]\n", 1))
	if err != nil {
		return err
	}
	defer gate.stop()
	project := b.dir + "/project"
	if err := os.Mkdir(project, 0o700); err != nil {
		return err
	}
	runHook := func(tool, input string) (time.Duration, error) {
		cmd := exec.CommandContext(ctx, b.airlock, "hook", "claude-code", "--deadline", "10s")
		cmd.Env = append(gate.Environ(), "CLAUDE_PROJECT_DIR="+project)
		cmd.Stdin = io.MultiReader(
			strings.NewReader(fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"bench","cwd":%q,"tool_name":%q,"tool_input":`, project, tool)),
			strings.NewReader(input), strings.NewReader("}"))
		took, output, err := timeRun(cmd)
		if err == nil && !bytes.Contains(output, []byte(`"allow"`)) {
			err = fmt.Errorf("the call was not allowed: %s", output)
		}
		return took, err
	}
	for _, large := range []struct{ name, tool, input string }{
		{"a 10 KB script", "Bash", `{"command":` + jsonString(shellScript(10_000)) + "}"},
		{"a 100 KB script", "Bash", `{"command":` + jsonString(shellScript(100_000)) + "}"},
		{"a 100 KB write", "Write", writeArgs(100_000)},
		{"a 4 MiB write", "Write", writeArgs(4 << 20)},
	} {
		if err := b.median("Allowed hook call, "+large.name, 7, func() error { _, err := runHook(large.tool, large.input); return err }); err != nil {
			return err
		}
	}

	var hooks, nodes []time.Duration
	for range hookRuns {
		took, err := runHook("Bash", `{"command":"git status --short | head"}`)
		if err != nil {
			return err
		}
		hooks = append(hooks, took)
		if took, _, err = timeRun(exec.CommandContext(ctx, "node", "-e", "")); err != nil {
			return err
		}
		nodes = append(nodes, took)
	}
	hook, node := percentile(hooks, 50), percentile(nodes, 50)
	b.time("Allowed hook call, start to exit: p50", hook, hookLimit)
	b.time("Allowed hook call, start to exit: p99", percentile(hooks, 99), 0)
	b.compare("Allowed hook call, start to exit: p50", "ms", hook.Seconds()*1000, node.Seconds()*1000, "node -e ''")
	if share := hook.Seconds() / node.Seconds(); share > nodeShare {
		return fmt.Errorf("a hook takes %.2f of Node's start, over the limit of %.2f", share, nodeShare)
	}
	return nil
}

func timeRun(cmd *exec.Cmd) (time.Duration, []byte, error) {
	began := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return 0, nil, fmt.Errorf("%s: %w\n%s", cmd.Path, err, output)
	}
	return time.Since(began), output, nil
}
