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
	// settling outlasts the gate's wait before it gives memory back, and a round of its upkeep after that.
	settling        = 11 * time.Second
	callsBeforeIdle = 20_000
)

// benchIdle measures the resident memory of gates that have nothing to do.
func benchIdle(ctx context.Context, b *bench) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%w: it reads /proc", errSkipped)
	}
	starter, err := b.startGate(ctx, policy.Starter)
	if err != nil {
		return err
	}
	defer starter.stop()
	fresh, err := b.startAllowingGate(ctx)
	if err != nil {
		return err
	}
	defer fresh.stop()
	used, err := b.startAllowingGate(ctx)
	if err != nil {
		return err
	}
	defer used.stop()
	for range callsBeforeIdle {
		if err := used.callWrite(ctx); err != nil {
			return err
		}
	}
	if _, err := used.approver.History(ctx, map[string][]string{"automatic": {"1"}, "q": {"nowhere"}}); err != nil {
		return err
	}
	time.Sleep(settling)
	for i, what := range []string{"the starter config", "one stdio upstream", "after 20,000 calls and a search of their log"} {
		resident, err := []*gate{starter, fresh, used}[i].memory("VmRSS")
		if err != nil {
			return err
		}
		b.size("Idle gate: "+what, resident, idleLimit)
	}
	return nil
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
