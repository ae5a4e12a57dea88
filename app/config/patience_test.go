package config

import (
	"maps"
	"testing"
	"time"
)

func TestAnAgentsModeOverridesTheGates(t *testing.T) {
	c, err := load(t, `
approvals: {mode: hybrid, execute_on_approve: false}
agents: {usual: {}, brief: {sync_wait_ms: 500}, held: {approval_mode: sync}, free: {approval_mode: async, sync_wait_ms: 9}}
`, "")
	if err != nil {
		t.Fatal(err)
	}
	if want := map[string]time.Duration{"usual": 25 * time.Second, "brief": 500 * time.Millisecond, "free": 0}; !maps.Equal(c.Patience, want) {
		t.Errorf("got %v, want %v", c.Patience, want)
	}
}
