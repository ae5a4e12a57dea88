package gateway

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// Limits on open requests.
const (
	MaxPending         = 10_000
	MaxPendingPerAgent = 1_000
	MaxPendingBytes    = 256 << 20
)

// A queue indexes the open requests and tells subscribers of each change, under
// one lock, so that a snapshot and the events after it always agree.
type queue struct {
	mu            sync.Mutex // guards all fields
	holds         map[string]*hold
	twins         map[string][]*hold // by fingerprint, oldest first
	perAgent      map[string]int
	bytes         int
	pending       int
	callers       map[*hold]struct{}
	subscriptions map[*Subscription]struct{} // nil once closed
}

func newQueue() *queue {
	return &queue{
		holds:         map[string]*hold{},
		twins:         map[string][]*hold{},
		perAgent:      map[string]int{},
		callers:       map[*hold]struct{}{},
		subscriptions: map[*Subscription]struct{}{},
	}
}

// enter gives held its place, within the limits if it is new. It returns
// [ErrConflict] if the queue already has that id.
func (q *queue) enter(held *hold, isNew bool) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.holds[held.id] != nil:
		return ErrConflict
	case !isNew:
	case len(q.holds) >= MaxPending:
		return fmt.Errorf("%w: the limit is %d", ErrBusy, MaxPending)
	case q.perAgent[held.agent] >= MaxPendingPerAgent:
		return fmt.Errorf("%w: the limit is %d for one agent", ErrBusy, MaxPendingPerAgent)
	case q.bytes+held.size > MaxPendingBytes:
		return fmt.Errorf("%w: together they may hold %d MiB", ErrBusy, MaxPendingBytes>>20)
	}
	q.holds[held.id] = held
	q.twins[held.fingerprint] = append(q.twins[held.fingerprint], held)
	q.perAgent[held.agent]++
	q.bytes += held.size
	q.noteCaller(held)
	return nil
}

// identical returns the held requests for the same call that have no caller on
// this gate, approved ones first.
func (q *queue) identical(fingerprint string) []*hold {
	q.mu.Lock()
	defer q.mu.Unlock()
	var approved, pending []*hold
	for _, held := range q.twins[fingerprint] {
		switch req := held.request(); {
		case req == nil || held.hasCaller.Load():
		case req.Status == Approved:
			approved = append(approved, held)
		case req.Status == Pending:
			pending = append(pending, held)
		}
	}
	return append(approved, pending...)
}

func (q *queue) hasCallers() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.callers) > 0
}

func (q *queue) setHasCaller(held *hold, has bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	held.hasCaller.Store(has)
	q.noteCaller(held)
}

func (q *queue) noteCaller(held *hold) {
	if held.hasCaller.Load() && q.holds[held.id] == held {
		q.callers[held] = struct{}{}
	} else {
		delete(q.callers, held)
	}
}

func (q *queue) leave(held *hold) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.remove(held)
}

func (q *queue) remove(held *hold) {
	delete(q.holds, held.id)
	delete(q.callers, held)
	q.twins[held.fingerprint] = slices.DeleteFunc(q.twins[held.fingerprint], func(h *hold) bool { return h == held })
	if len(q.twins[held.fingerprint]) == 0 {
		delete(q.twins, held.fingerprint)
	}
	q.bytes -= held.size
	if q.perAgent[held.agent]--; q.perAgent[held.agent] == 0 {
		delete(q.perAgent, held.agent)
	}
}

// update moves a request to its next state and announces that.
func (q *queue) update(held *hold, next *Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	previous := held.current.Swap(next)
	kind := EventUpdated
	switch {
	case next.Status == Pending && previous != nil:
		return // only its caller has changed
	case next.Status == Pending:
		kind = EventHeld
		q.pending++
	case previous == nil:
		close(held.resolved)
	case previous.Status == Pending:
		kind = EventResolved
		q.pending--
		close(held.resolved)
	}
	if !next.Open() {
		q.remove(held)
	}
	if next.Status != Allowed {
		q.publishLocked(Event{Kind: kind, Request: next})
	}
}

func (q *queue) get(id string) *hold {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.holds[id]
}

func (q *queue) all() []*hold {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Collect(maps.Values(q.holds))
}

// Pending returns the requests that wait for a decision, oldest first.
func (g *Gate) Pending() []Request {
	return g.PendingWhere(func(*Request) bool { return true })
}

// PendingWhere is [Gate.Pending] for those that match, which must not change them.
func (g *Gate) PendingWhere(match func(*Request) bool) []Request {
	g.queue.mu.Lock()
	pending := g.queue.pendingLocked()
	g.queue.mu.Unlock()
	pending = slices.DeleteFunc(pending, func(req *Request) bool { return !match(req) })
	copies := make([]Request, len(pending))
	for i, req := range oldestFirst(pending) {
		copies[i] = *req
	}
	return copies
}

func (q *queue) pendingLocked() []*Request {
	pending := make([]*Request, 0, q.pending)
	for _, held := range q.holds {
		if req := held.request(); req != nil && req.Status == Pending {
			pending = append(pending, req)
		}
	}
	return pending
}

func oldestFirst(requests []*Request) []*Request {
	slices.SortFunc(requests, func(a, b *Request) int {
		if order := a.CreatedAt.Compare(b.CreatedAt); order != 0 {
			return order
		}
		return cmp.Compare(a.ID, b.ID)
	})
	return requests
}
