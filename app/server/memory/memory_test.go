package memory

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func TestThePaceFollowsTheHeap(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	awaitPercent := func(want uint64) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); sum("/gc/gogc:percent") != want; runtime.GC() {
			if time.Now().After(deadline) {
				t.Fatalf("GOGC is %d, want %d", sum("/gc/gogc:percent"), want)
			}
		}
	}
	pace(t.Context())
	awaitPercent(mostPercent)
	held := make([]byte, 200<<20)
	awaitPercent(leastPercent)
	runtime.KeepAlive(held)
	awaitPercent(mostPercent)
}
