//go:build unix

package mcp_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway/mcp/mcptest"
)

func TestNoProcessOutlivesItsUpstreamOrTheGateway(t *testing.T) {
	f := newFixture(t)
	for _, end := range []func(){func() { contains(t, f.call("up_die", "{}"), "exit status 7") }, f.Close} {
		pids := strings.Fields(f.text("up_spawn", "{}"))
		if len(pids) != 2 || !mcptest.Running(pids[1]) {
			t.Fatalf("spawned %v", pids)
		}
		end()
		for _, pid := range pids {
			mcptest.Eventually(t, "process "+pid+" to end", func() bool { return !mcptest.Running(pid) })
		}
	}
}
