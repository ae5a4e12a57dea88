// Package memory keeps the process small while it idles or holds many calls, and
// quick while it is busy.
package memory

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// Go lets the heap double between collections. That is every few hundred calls
	// for an idle gate's, and twice the memory for one with a full queue. So it may
	// grow by headroom, or by leastPercent if that is more.
	headroom                  = 16 << 20
	leastPercent, mostPercent = 30, 400

	// The process is idle once it allocates less than idleBytes between two looks.
	// They come sooner after the start, which leaves the most behind.
	firstLook, lookInterval = 100 * time.Millisecond, 2 * time.Second
	idleBytes               = 256 << 10
	// It keeps up to smallEnough, since what it gives back makes the next call slower,
	// and also what it could not give back last time, with some slack.
	smallEnough, slack = 36 << 20, 4 << 20
	// comeBack is the most of its own file that an idle gate reads in again.
	comeBack = 16 << 20
)

// Nothing reads the samples of allocations, and taking them slows every call.
func init() { runtime.MemProfileRate = 0 }

// Pace sets how often the garbage collector runs until ctx ends, unless GOGC does.
func Pace(ctx context.Context) {
	if os.Getenv("GOGC") == "" {
		pace(ctx)
	}
}

// GiveBack returns memory to the system whenever the process falls idle, until ctx ends.
func GiveBack(ctx context.Context) {
	var kept uint64
	var gave bool
	for wait := firstLook; ; wait = min(2*wait, lookInterval) {
		before := allocated()
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if gave { // by now the pages that it needs are back
			kept, gave = min(resident(), kept+comeBack), false
		} else if allocated()-before < idleBytes && resident() > max(smallEnough, kept+slack) {
			runtime.GC() // pools keep what they hold through one collection
			debug.FreeOSMemory()
			unmapProgram()
			kept, gave = resident(), true
		}
	}
}

func allocated() uint64 { return sum("/gc/heap/allocs:bytes") }

// pace sets the collector's target, now and after each collection until ctx ends.
func pace(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	inUse := sum("/gc/heap/live:bytes", "/gc/scan/stack:bytes", "/gc/scan/globals:bytes")
	debug.SetGCPercent(percentFor(inUse))
	runtime.AddCleanup(new(*byte), pace, ctx)
}

func percentFor(inUse uint64) int {
	return int(min(max(100*headroom/max(inUse, 1), leastPercent), mostPercent))
}

func sum(names ...string) (total uint64) {
	samples := make([]metrics.Sample, len(names))
	for i, name := range names {
		samples[i].Name = name
	}
	metrics.Read(samples)
	for _, sample := range samples {
		total += sample.Value.Uint64()
	}
	return total
}
