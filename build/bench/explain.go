package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/gateway/policy"
)

const explainedLines = 10_000

// benchExplain times `airlock explain` under the starter policy, from start to exit.
func benchExplain(ctx context.Context, b *bench) error {
	config := filepath.Join(b.dir, "explain.yaml")
	if err := os.WriteFile(config, []byte(policy.Starter), 0o600); err != nil {
		return err
	}
	explain := func(input string, allowed int, args ...string) func() error {
		return func() error {
			cmd := b.command(ctx, append([]string{"explain", "--config", config, "--json"}, args...)...)
			cmd.Stdin = strings.NewReader(input)
			_, output, err := timeRun(cmd)
			if err == nil && bytes.Count(output, []byte(`"verdict":"allow"`)) != allowed {
				err = fmt.Errorf("not all was allowed: %.500s", output)
			}
			return err
		}
	}
	var lines strings.Builder
	for i := range explainedLines {
		fmt.Fprintf(&lines, `{"tool":"exec/run","args":{"command":%s}}`+"\n", jsonString(shellCommand(i)))
	}
	return errors.Join(
		b.median("explain: one command", 30, explain("", 1, shellCommand(0))),
		b.median("explain: 10,000 commands on stdin", 3, explain(lines.String(), explainedLines)),
	)
}

// command runs airlock in the checkout, with a home that has no gate.
func (b *bench) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.airlock, args...)
	cmd.Env = append(os.Environ(), "AIRLOCK_HOME="+filepath.Join(b.dir, "no-gate"))
	return cmd
}
