package gateway

import (
	"sync/atomic"
	"testing"
	"time"
)

var clockOffset atomic.Int64

func init() {
	wall := now
	now = func() time.Time { return wall().Add(time.Duration(clockOffset.Load())) }
}

// MoveClock moves the wall clock and no timer, as a laptop's sleep does, for the rest of a test.
func MoveClock(t *testing.T, by time.Duration) {
	clockOffset.Add(int64(by))
	t.Cleanup(func() { clockOffset.Add(-int64(by)) })
}
