package main

import (
	"bytes"
	"context"
	"fmt"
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

// benchHook times a call that the starter policy allows, from the hook's start to its exit.
func benchHook(ctx context.Context, b *bench) error {
	if _, err := exec.LookPath("node"); err != nil {
		return fmt.Errorf("%w: %w", errSkipped, err)
	}
	gate, err := b.startGate(ctx, policy.Starter)
	if err != nil {
		return err
	}
	defer gate.stop()
	project := b.dir + "/project"
	if err := os.Mkdir(project, 0o700); err != nil {
		return err
	}
	event := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"bench","cwd":%q,"tool_name":"Bash","tool_input":{"command":"git status --short | head"}}`, project)

	var hooks, nodes []time.Duration
	for range hookRuns {
		hook := exec.CommandContext(ctx, b.airlock, "hook", "claude-code", "--deadline", "10s")
		hook.Env, hook.Stdin = append(gate.Environ(), "CLAUDE_PROJECT_DIR="+project), strings.NewReader(event)
		took, output, err := timeRun(hook)
		if err != nil {
			return err
		}
		if !bytes.Contains(output, []byte(`"allow"`)) {
			return fmt.Errorf("the call was not allowed: %s", output)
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
