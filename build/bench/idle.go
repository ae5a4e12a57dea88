package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway/policy"
)

const (
	idleLimit = 40 << 20
	// settling outlasts the gate's wait before it gives memory back.
	settling = 5 * time.Second
	// upkeep outlasts the wait before it checks new entries of the log, which is work too.
	upkeep          = 10 * time.Second
	callsBeforeIdle = 20_000
)

// benchIdle measures the resident memory of gates that have nothing to do.
func benchIdle(ctx context.Context, b *bench) error {
	starter, err := b.startGate(ctx, policy.Starter)
	if err != nil {
		return err
	}
	defer starter.stop()
	if err := b.idle("the starter config, 1 s after its start", starter, starter.started.Add(time.Second)); err != nil {
		return err
	}
	gate, err := b.startAllowingGate(ctx)
	if err != nil {
		return err
	}
	defer gate.stop()
	if err := b.idle("one stdio upstream, 1 s after its start", gate, gate.started.Add(time.Second)); err != nil {
		return err
	}
	for range callsBeforeIdle {
		if err := gate.callWrite(ctx); err != nil {
			return err
		}
	}
	if _, err := gate.approver.History(ctx, map[string][]string{"automatic": {"1"}, "q": {"nowhere"}}); err != nil {
		return err
	}
	return b.idle("15 s after 20,000 calls and a search of their log", gate, time.Now().Add(upkeep+settling))
}

// idle adds a gate's resident memory at a time to come, where there is a /proc.
func (b *bench) idle(what string, g *gate, at time.Time) error {
	if runtime.GOOS != "linux" {
		return nil
	}
	time.Sleep(time.Until(at))
	resident, err := g.memory("VmRSS")
	b.size("Idle gate: "+what, resident, idleLimit)
	return err
}

// startAllowingGate starts a gate that allows [gate.callWrite], and has the REST routes on.
func (b *bench) startAllowingGate(ctx context.Context) (*gate, error) {
	return b.startFilesGate(ctx, `agents: {bench: {token: "${AGENT_TOKEN}", allow: [files/write], expose_tools_api: true}}`)
}

// memory returns a field of the gate's /proc status, in bytes.
func (g *gate) memory(field string) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", g.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes int
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10, err
}
