package config

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const defaultSyncWait = 25 * time.Second

// A waiting is how long MCP calls are held, as approvals or one agent spells it.
type waiting struct {
	mode             string
	syncWaitMs       *int64
	executeOnApprove bool
}

func (w waiting) check(path []string, modeKey string) error {
	switch {
	case !slices.Contains([]string{"", "sync", "hybrid", "async"}, w.mode):
		return wrong(append(path, modeKey), "the mode %q is not supported: use sync, hybrid or async", w.mode)
	case w.syncWaitMs != nil && (*w.syncWaitMs < 0 || *w.syncWaitMs > maxTimeout.Milliseconds()):
		return wrong(append(path, "sync_wait_ms"), "sync_wait_ms must be between 0 and a year: use 25000 for 25 seconds")
	case w.executeOnApprove:
		return wrong(append(path, "execute_on_approve"), "nothing runs on approval alone, but when the agent repeats its call: remove this key")
	}
	return nil
}

func (f *file) patience(c *Config) error {
	all := waiting{f.Approvals.Mode, f.Approvals.SyncWaitMs, f.Approvals.ExecuteOnApprove}
	if err := all.check(at("approvals"), "mode"); err != nil {
		return err
	}
	c.Patience = map[string]time.Duration{}
	for _, name := range slices.Sorted(maps.Keys(f.Agents)) {
		agent := f.Agents[name]
		own := waiting{agent.ApprovalMode, agent.SyncWaitMs, agent.ExecuteOnApprove}
		if err := own.check(at("agents", name), "approval_mode"); err != nil {
			return err
		}
		switch cmp.Or(own.mode, all.mode) {
		case "async":
			c.Patience[name] = 0
		case "hybrid":
			c.Patience[name] = time.Duration(*cmp.Or(own.syncWaitMs, all.syncWaitMs, new(defaultSyncWait.Milliseconds()))) * time.Millisecond
		}
	}
	return nil
}
