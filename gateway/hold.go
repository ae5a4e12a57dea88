package gateway

import (
	"sync"
	"sync/atomic"
	"time"
)

// A hold is an open request as this gate tracks it.
type hold struct {
	id, agent   string
	fingerprint string
	size        int
	resolved    chan struct{}           // closed when it stops being pending
	current     atomic.Pointer[Request] // nil until first saved; replaced, never changed
	hasCaller   bool                    // guarded by the queue's mutex

	mu          sync.Mutex // held through each change of state; guards the rest
	timer       *time.Timer
	denial      error   // with the reason as the approver wrote it, unredacted
	editVerdict Verdict // what policy said of the edit when it was approved
}

func newHold(id string, call Call) *hold {
	return &hold{
		id:          id,
		agent:       call.Agent,
		fingerprint: call.Fingerprint(),
		size:        len(call.Args) + len(call.Machine),
		resolved:    make(chan struct{}),
	}
}

func (h *hold) request() *Request { return h.current.Load() }

func (h *hold) stopTimer() {
	if h.timer != nil {
		h.timer.Stop()
	}
}

// The functions below change a request's state. Their callers hold held.mu.

// save commits the next state of a request along with change, then applies it.
func (g *Gate) save(held *hold, next *Request, change Change) error {
	next.Version++
	if !next.Open() {
		g.Redactor().Scrub(next)
	}
	change.Request = next
	if err := g.journal.commit(change); err != nil {
		return err
	}
	g.apply(held, next)
	return nil
}

// apply makes next the state that callers and approvers see.
func (g *Gate) apply(held *hold, next *Request) {
	held.stopTimer()
	if deadline := next.deadline(); next.Open() && !deadline.IsZero() {
		held.timer = time.AfterFunc(time.Until(deadline), func() { g.expireNow(held) })
	}
	g.queue.update(held, next)
}

// refuse saves a state in which the call cannot run. That takes effect even if
// the store fails: a full disk must not keep a request open.
func (g *Gate) refuse(held *hold, next *Request, record Record) {
	if err := g.save(held, next, Change{Records: []Record{record}}); err != nil {
		g.warn("record the end of a request", err)
		g.apply(held, next)
	}
}

// end closes a pending request that nobody decided.
func (g *Gate) end(held *hold, status Status) {
	next := *held.request()
	next.Status, next.ResolvedAt = status, now()
	g.refuse(held, &next, newRecord(string(status), held.id, next.Call))
}

// abandon closes an approved request without running it.
func (g *Gate) abandon(held *hold, why string) {
	next := *held.request()
	record := outcomeRecord(held.id, next.Call, NotRun, why)
	next.Outcome, next.Error = NotRun, record.Reason
	g.refuse(held, &next, record)
}
