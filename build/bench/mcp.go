package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// rounds alternate between the contenders, so that a busy moment does not fall on one alone.
const rounds = 3

// benchMCP times an allowed call, with token, policy and audit log on, beside
// mcpbench's relay, which has none of them.
func benchMCP(ctx context.Context, b *bench) error {
	source := cmp.Or(os.Getenv("MCPBENCH"), "../shared/mcpbench")
	if _, err := os.Stat(source); err != nil {
		return fmt.Errorf("%w: mcpbench is not at %s; set MCPBENCH to its folder", errSkipped, source)
	}
	if err := goBuild(ctx, "-C", source, "-o", b.dir+"/", "./load", "./echo"); err != nil {
		return err
	}
	echo := filepath.Join(b.dir, "echo")
	relay, relayURL, err := startBareRelay(ctx, echo)
	if err != nil {
		return err
	}
	defer stop(relay)
	gate, err := b.startGate(ctx, fmt.Sprintf(`
providers: {echo: {type: stdio, command: %q}}
agents: {bench: {token: "${AGENT_TOKEN}", allow: [echo/echo]}}`, echo))
	if err != nil {
		return err
	}
	defer gate.stop()
	// The load tool starts a stdio server with no arguments.
	stdio := filepath.Join(b.dir, "airlock-mcp")
	if err := os.WriteFile(stdio, []byte("#!/bin/sh\nexec \"${0%-mcp}\" mcp --agent bench\n"), 0o700); err != nil {
		return err
	}

	bare := contender{args: []string{"-url", relayURL}}
	ours := []contender{
		{name: "MCP over HTTP", args: []string{"-url", gate.agentURL + "/agents/bench/mcp", "-token", gate.agentToken, "-tool", "echo_echo"}},
		{name: "MCP over stdio", args: []string{"-stdio", stdio, "-tool", "echo_echo", "-idle", "0"}},
	}
	for range rounds {
		for _, c := range []*contender{&bare, &ours[0], &ours[1]} {
			if err := c.load(ctx, filepath.Join(b.dir, "load"), gate.Env); err != nil {
				return err
			}
		}
	}
	for _, c := range ours {
		b.compare(c.name+": p50, 1 caller", "µs", c.median("c1_p50_us"), bare.median("c1_p50_us"), "bare relay")
		b.compare(c.name+": 16 callers", "calls/s", c.median("c16_per_s"), bare.median("c16_per_s"), "bare relay")
		b.compare(c.name+": 1 MiB echo", "ms", c.median("mib_p50_us")/1000, bare.median("mib_p50_us")/1000, "bare relay")
	}
	return nil
}

func startBareRelay(ctx context.Context, echo string) (relay *exec.Cmd, url string, err error) {
	ports, err := freePorts(1)
	if err != nil {
		return nil, "", err
	}
	address := "127.0.0.1:" + ports[0]
	relay = exec.CommandContext(ctx, echo, "-http", address, "-relay", echo)
	if err := relay.Start(); err != nil {
		return nil, "", err
	}
	if err := await(func() error {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	}); err != nil {
		stop(relay)
		return nil, "", err
	}
	return relay, "http://" + address + "/mcp", nil
}

type contender struct {
	name    string
	args    []string
	samples map[string][]float64 // by the load tool's name for the figure
}

func (c *contender) load(ctx context.Context, tool string, env []string) error {
	load := exec.CommandContext(ctx, tool, append([]string{"-suite", "-d", "1s"}, c.args...)...)
	load.Env, load.Stderr = env, os.Stderr
	output, err := load.Output()
	if err != nil {
		return fmt.Errorf("load: %w", err)
	}
	var report map[string]any
	if err := json.Unmarshal(output, &report); err != nil {
		return err
	}
	if c.samples == nil {
		c.samples = map[string][]float64{}
	}
	for name, value := range report {
		if strings.HasSuffix(name, "_error") {
			return fmt.Errorf("%s: %v", name, value)
		}
		if number, ok := value.(float64); ok {
			c.samples[name] = append(c.samples[name], number)
		}
	}
	return nil
}

func (c *contender) median(name string) float64 { return percentile(c.samples[name], 50) }
