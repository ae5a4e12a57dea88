package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// rounds alternate between the contenders, so that a busy moment does not fall on one alone.
const rounds = 5

// loadMeasures are the load tool's figures, with the limits on our ratio to the bare relay.
var loadMeasures = []struct {
	name, key, unit    string
	scale, least, most float64
}{
	{"p50, 1 caller", "c1_p50_us", "µs", 1, 0, 1.45},
	{"16 callers", "c16_per_s", "calls/s", 1, 0.65, math.Inf(1)},
	{"1 MiB echo", "mib_p50_us", "ms", 0.001, 0, 1.6},
}

// benchMCP times an allowed call, with token, policy and audit log on, beside
// mcpbench's relay, which has none of them. $PEER lists the URLs of other gateways
// to time, each in front of mcpbench's echo server. $PEER_TOOL is their name for
// its tool, and $PEER_TOKEN their bearer token.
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

	bare := &contender{args: []string{"-url", relayURL}}
	overHTTP := &contender{name: "MCP over HTTP", args: []string{"-url", gate.agentURL + "/agents/bench/mcp", "-token", gate.agentToken, "-tool", "echo_echo"}}
	rest := []*contender{{name: "MCP over stdio", args: []string{"-stdio", stdio, "-tool", "echo_echo", "-idle", "0"}}}
	for url := range strings.FieldsSeq(os.Getenv("PEER")) {
		rest = append(rest, &contender{name: url, args: []string{"-url", url, "-token", os.Getenv("PEER_TOKEN"), "-tool", cmp.Or(os.Getenv("PEER_TOOL"), "echo")}})
	}
	for range rounds {
		for _, c := range append([]*contender{bare, overHTTP}, rest...) {
			if err := c.load(ctx, filepath.Join(b.dir, "load"), gate.Env); err != nil {
				return err
			}
		}
	}
	for _, m := range loadMeasures {
		for _, c := range append([]*contender{overHTTP}, rest...) {
			what, ours, theirs := m.name+": "+c.name, c.median(m.key)*m.scale, bare.median(m.key)*m.scale
			b.compare(what, m.unit, ours, theirs, "bare relay")
			if ratio := ours / theirs; c == overHTTP && (ratio < m.least || ratio > m.most) {
				b.misses = append(b.misses, fmt.Errorf("%s: %.2f× is outside %g× to %g×", what, ratio, m.least, m.most))
			}
		}
	}
	return b.timeShapes(ctx, gate, relayURL)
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
