package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// errStale means that another gate had changed the request, which is now up to
// date here: look at it again.
var errStale = errors.New("another gate changed the request")

// A hold is an open request as this gate tracks it.
type hold struct {
	id, agent   string
	fingerprint string
	size        int
	resolved    chan struct{}           // closed when it stops being pending
	current     atomic.Pointer[Request] // nil until first saved; replaced, never changed
	hasCaller   atomic.Bool             // someone waits on this gate to run it

	mu     sync.Mutex // held through each change of state; guards the rest
	timer  *time.Timer
	denial error // with the reason as the approver wrote it, unredacted
}

func newHold(req *Request) *hold {
	return &hold{
		id:          req.ID,
		agent:       req.Call.Agent,
		fingerprint: req.Fingerprint,
		size:        len(req.Call.Args) + len(req.Call.Machine),
		resolved:    make(chan struct{}),
	}
}

func (h *hold) request() *Request { return h.current.Load() }

func (h *hold) isOpen() bool { return h.request() != nil && h.request().Open() }

func (h *hold) stopTimer() {
	if h.timer != nil {
		h.timer.Stop()
	}
}

// adopt makes the caller the one live caller of an open request.
func (g *Gate) adopt(ctx context.Context, held *hold) error {
	held.mu.Lock()
	defer held.mu.Unlock()
	for {
		if g.expire(held); !held.isOpen() {
			return held.request().refusal()
		}
		taken, err := g.hasLiveCaller(ctx, held)
		if err != nil {
			return err
		}
		if taken {
			return fmt.Errorf("%w: another caller is waiting for it", ErrSpent)
		}
		// One that is already decided is spent next, and only one gate can do that.
		if held.request().Status == Pending {
			err = g.setCaller(held, g.instance)
		}
		if !errors.Is(err, errStale) {
			g.queue.setHasCaller(held, err == nil)
			return err
		}
	}
}

func (g *Gate) expireNow(held *hold) {
	held.mu.Lock()
	defer held.mu.Unlock()
	if g.closing.Err() == nil {
		g.expire(held)
	}
}

// inSingleFile lets one of a burst of new or ending requests at a time ask for the
// journal, so that a decision or an allowed call never waits behind thousands.
func (g *Gate) inSingleFile() (done func()) {
	g.singleFile <- struct{}{}
	return func() { <-g.singleFile }
}

// The functions below change a request's state. Their callers hold held.mu.

// save commits the next state of a request along with change, then applies it.
func (g *Gate) save(held *hold, next *Request, change Change) error {
	next.Version++
	if !next.Open() {
		g.Redactor().Scrub(next)
	}
	change.Request = next
	err := g.journal.commit(change)
	if err == nil {
		g.apply(held, next)
	} else if errors.Is(err, ErrConflict) && g.refresh(held) {
		return errStale
	}
	return err
}

// refresh reports whether the store had a later state, which it has applied.
func (g *Gate) refresh(held *hold) bool {
	stored, err := g.store.Request(g.closing, held.id)
	if err != nil || !held.isOpen() || stored.Version <= held.request().Version {
		return false
	}
	g.apply(held, &stored)
	return true
}

// apply makes next the state that callers and approvers see.
func (g *Gate) apply(held *hold, next *Request) {
	held.stopTimer()
	if deadline := next.deadline(); next.Open() && !deadline.IsZero() {
		held.timer = time.AfterFunc(deadline.Sub(now()), func() { g.expireNow(held) })
	}
	g.queue.update(held, next)
}

func (g *Gate) setCaller(held *hold, instance string) error {
	next := *held.request()
	next.Caller = instance
	return g.save(held, &next, Change{})
}

// refuse saves a state in which the call cannot run. That takes effect even if
// the store fails: a full disk must not keep a request open. It has no effect if
// another gate has just changed the request.
func (g *Gate) refuse(held *hold, next *Request, record Record) {
	defer g.inSingleFile()()
	if err := g.save(held, next, Change{Records: []Record{record}}); err != nil && !errors.Is(err, errStale) {
		g.warn("record the end of a request", err)
		g.owe(held.id, func() error { return g.journal.commit(Change{Request: next, Records: []Record{record}}) })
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

// close ends a request in whichever open state it is.
func (g *Gate) close(held *hold, why string) {
	for held.isOpen() {
		if held.request().Status == Pending {
			g.end(held, Cancelled)
		} else {
			g.abandon(held, why)
		}
	}
}

func (g *Gate) withdraw(held *hold) { g.close(held, "its caller left before it could run") }

// expire ends a request whose deadline has passed.
func (g *Gate) expire(held *hold) {
	for held.isOpen() {
		switch req := held.request(); {
		case !req.overdue():
			return
		case req.Status == Pending:
			g.end(held, TimedOut)
		default:
			g.abandon(held, "the approval lapsed before the agent claimed it")
		}
	}
}
