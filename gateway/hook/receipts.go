package hook

import (
	"sync"
	"time"
)

const (
	receiptLife = 10 * time.Minute
	maxReceipts = 4096
)

// receipts remembers the calls that the gate has just passed, for the later stages of each.
type receipts struct {
	mu     sync.Mutex // guards the rest
	byCall map[string]receipt
	// latest has when the last one for each tool was made.
	latest map[string]time.Time
}

type receipt struct {
	vouched bool   // the client's own prompt may be answered
	note    string // for the model
	made    time.Time
}

func (r *receipts) put(tool, key string, added receipt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now().Round(0) // by the wall clock, which runs during sleep
	// Losing a receipt costs only a second prompt.
	if r.byCall == nil || len(r.byCall)+len(r.latest) >= maxReceipts {
		r.byCall, r.latest = map[string]receipt{}, map[string]time.Time{}
	}
	added.made = now
	r.byCall[key], r.latest[tool] = added, now
}

// mayHave is false if no call of the tool has a receipt that is still good.
func (r *receipts) mayHave(tool string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !isStale(r.latest[tool])
}

func isStale(made time.Time) bool { return time.Since(made).Abs() > receiptLife }

// take uses a receipt up. It returns the zero value if there is none.
func (r *receipts) take(key string) receipt {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.byCall[key]
	delete(r.byCall, key)
	if isStale(found.made) {
		return receipt{}
	}
	return found
}
