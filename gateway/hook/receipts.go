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
	expires time.Time
}

func (r *receipts) put(key string, added receipt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	// Losing a receipt costs only a second prompt.
	if r.byCall == nil || len(r.byCall) >= maxReceipts {
		r.byCall = map[string]receipt{}
	}
	added.expires = now.Add(receiptLife)
	r.byCall[key] = added
}

// take uses a receipt up. It returns the zero value if there is none.
func (r *receipts) take(key string) receipt {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.byCall[key]
	delete(r.byCall, key)
	if time.Now().After(found.expires) {
		return receipt{}
	}
	return found
}
