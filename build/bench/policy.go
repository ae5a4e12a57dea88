package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy"
)

const (
	policyRules    = 1000
	policyVerdicts = 5000
)

// benchPolicy times a verdict under 1,000 tool-name rules and 1,000 command rules.
func benchPolicy(_ context.Context, b *bench) error {
	tools := policy.Patterns{Allow: []string{"exec/run", "server/*"}}
	commands := policy.Patterns{Allow: []string{"git log *", "grep *", "head *"}}
	for i := range policyRules {
		tools.Deny = append(tools.Deny, fmt.Sprintf("server/tool_%d*", i))
		commands.Deny = append(commands.Deny, fmt.Sprintf("git verb%d --force *", i))
	}
	agent := policy.Agent{Profile: policy.Profile{Patterns: tools, Exec: &policy.Exec{Patterns: commands}}}
	compiled, err := policy.Compile(policy.Spec{Agents: map[string]policy.Agent{"bench": agent}}, policy.Options{Protected: []string{b.dir}})
	if err != nil {
		return err
	}
	project, err := os.Getwd()
	if err != nil {
		return err
	}
	for _, test := range []struct{ name, tool, args string }{
		{"a tool's name", "server/search", `{"text":"hello"}`},
		{"a pipeline of three commands", "exec/run", `{"command":"git log --oneline -20 | grep -v fixup | head -5"}`},
	} {
		call := gateway.Call{Agent: "bench", Tool: test.tool, Args: []byte(test.args), Dir: project, Project: project}
		times := make([]time.Duration, policyVerdicts)
		for i := range times {
			start := time.Now()
			if verdict := compiled.Judge(call); verdict.Action != gateway.Allow {
				return fmt.Errorf("%s was not allowed: %s", test.name, verdict.Reason)
			}
			times[i] = time.Since(start)
		}
		b.time("Verdict under 1,000 rules on "+test.name, percentile(times, 50), 100*time.Microsecond)
	}
	return nil
}
