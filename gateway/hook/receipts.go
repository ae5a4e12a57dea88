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
	mu     sync.Mutex // guards byCall
	byCall map[string]receipt
}

type receipt struct {
	vouched bool   // the client's own prompt may be answered
	note    string // for the model
	made    time.Time
}

func (r *receipts) put(key string, added receipt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now().Round(0) // by the wall clock, which runs during sleep
	// Losing a receipt costs only a second prompt.
	if r.byCall == nil || len(r.byCall) >= maxReceipts {
		r.byCall = map[string]receipt{}
	}
	added.made = now
	r.byCall[key] = added
}

// take uses a receipt up. It returns the zero value if there is none.
func (r *receipts) take(key string) receipt {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.byCall[key]
	delete(r.byCall, key)
	if time.Since(found.made).Abs() > receiptLife {
		return receipt{}
	}
	return found
}
