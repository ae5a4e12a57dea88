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
	orphans       map[string][]*hold // those with no caller, by fingerprint
	perAgent      map[string]int
	bytes         int
	pending       int
	subscriptions map[*Subscription]struct{} // nil once closed
}

func newQueue() *queue {
	return &queue{
		holds:         map[string]*hold{},
		orphans:       map[string][]*hold{},
		perAgent:      map[string]int{},
		subscriptions: map[*Subscription]struct{}{},
	}
}

// enter gives the caller an identical request that has none or, failing that,
// reserves a place for held.
func (q *queue) enter(held *hold) (orphan *hold, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if orphans := q.orphans[held.fingerprint]; len(orphans) > 0 {
		approved := slices.IndexFunc(orphans, func(h *hold) bool { return h.request().Status == Approved })
		orphan = orphans[max(approved, 0)]
		q.adopt(orphan)
		return orphan, nil
	}
	switch {
	case len(q.holds) >= MaxPending:
		return nil, fmt.Errorf("%w: the limit is %d", ErrBusy, MaxPending)
	case q.perAgent[held.agent] >= MaxPendingPerAgent:
		return nil, fmt.Errorf("%w: the limit is %d for one agent", ErrBusy, MaxPendingPerAgent)
	case q.bytes+held.size > MaxPendingBytes:
		return nil, fmt.Errorf("%w: together they may hold %d MiB", ErrBusy, MaxPendingBytes>>20)
	}
	held.hasCaller = true
	q.add(held)
	return nil, nil
}

// restore adds a stored request, which has no caller yet.
func (q *queue) restore(held *hold) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.add(held)
	q.orphans[held.fingerprint] = append(q.orphans[held.fingerprint], held)
}

// claim gives the caller an agent's open request, or nil if there is none.
func (q *queue) claim(agent, id string) (*hold, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	held := q.holds[id]
	if held == nil || held.agent != agent {
		return nil, nil
	}
	if held.hasCaller {
		return nil, fmt.Errorf("%w: another caller is waiting for it", ErrSpent)
	}
	q.adopt(held)
	return held, nil
}

func (q *queue) leave(held *hold) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.remove(held)
}

func (q *queue) add(held *hold) {
	q.holds[held.id] = held
	q.perAgent[held.agent]++
	q.bytes += held.size
}

func (q *queue) remove(held *hold) {
	q.adopt(held)
	delete(q.holds, held.id)
	q.bytes -= held.size
	if q.perAgent[held.agent]--; q.perAgent[held.agent] == 0 {
		delete(q.perAgent, held.agent)
	}
}

func (q *queue) adopt(held *hold) {
	held.hasCaller = true
	q.orphans[held.fingerprint] = slices.DeleteFunc(q.orphans[held.fingerprint], func(h *hold) bool { return h == held })
	if len(q.orphans[held.fingerprint]) == 0 {
		delete(q.orphans, held.fingerprint)
	}
}

// update moves a request to its next state and announces that.
func (q *queue) update(held *hold, next *Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	previous := held.current.Swap(next)
	kind := EventUpdated
	switch {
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
	q.publishLocked(Event{Kind: kind, Request: next})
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
	g.queue.mu.Lock()
	pending := g.queue.pendingLocked()
	g.queue.mu.Unlock()
	return oldestFirst(pending)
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

func oldestFirst(requests []*Request) []Request {
	slices.SortFunc(requests, func(a, b *Request) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	copies := make([]Request, len(requests))
	for i, req := range requests {
		copies[i] = *req
	}
	return copies
}
