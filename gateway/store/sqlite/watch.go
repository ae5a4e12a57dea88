package sqlite

import (
	"context"
	"time"

	"github.com/airlock/airlock/gateway"
)

const watchInterval = 50 * time.Millisecond

// Watch implements [gateway.Watcher]. SQLite can tell only that another
// connection has committed, and only when asked.
func (s *Store) Watch(ctx context.Context, nudge func(gateway.Nudge)) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for seen := int64(-1); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		var version int64
		s.mu.Lock()
		err := s.queryRow("PRAGMA data_version", &version)
		s.mu.Unlock()
		if err == nil && version != seen {
			seen = version
			nudge(gateway.Nudge{})
		}
	}
}
