package gateway

import "sync"

// An EventKind says what changed.
type EventKind string

// The kinds of event.
const (
	EventHeld     EventKind = "held"     // a request is pending
	EventResolved EventKind = "resolved" // it stopped being pending
	EventUpdated  EventKind = "updated"  // its outcome changed
	EventGrants   EventKind = "grants"   // see [Gate.Grants]
	EventPause    EventKind = "pause"    // see [Gate.Paused]
)

// An Event reports a change after it happened.
type Event struct {
	Kind EventKind
	// Request is set for the first three kinds. It is shared, so do not change it.
	Request *Request
	// Pending is the number of pending requests after the change.
	Pending int
}

// maxBacklog lets a subscriber fall behind by a full queue ending at once.
const maxBacklog = 4 * MaxPending

// A Subscription receives a gate's events in order. The gate never waits for it:
// one that falls too far behind is ended, and its owner subscribes again.
type Subscription struct {
	queue *queue
	ready chan struct{}

	mu      sync.Mutex // guards the rest
	backlog []*Event   // shared with the other subscriptions
	bytes   int
	ended   bool
}

// Subscribe returns the pending requests, oldest first, and a subscription to
// every change after that. The requests are shared, so do not change them.
// Close the subscription when done.
func (g *Gate) Subscribe() ([]*Request, *Subscription) {
	q := g.queue
	sub := &Subscription{queue: q, ready: make(chan struct{}, 1)}
	q.mu.Lock()
	pending := q.pendingLocked()
	if q.subscriptions == nil {
		sub.end()
	} else {
		q.subscriptions[sub] = struct{}{}
	}
	q.mu.Unlock()
	return oldestFirst(pending), sub
}

// Ready delivers a value when [Subscription.Take] has something to say.
func (s *Subscription) Ready() <-chan struct{} { return s.ready }

// Take returns the events since it was last called, which are shared, and false
// once the subscription has ended.
func (s *Subscription) Take() ([]*Event, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	backlog := s.backlog
	s.backlog, s.bytes = nil, 0
	return backlog, !s.ended
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.queue.mu.Lock()
	delete(s.queue.subscriptions, s)
	s.queue.mu.Unlock()
	s.end()
}

func (s *Subscription) end() {
	s.mu.Lock()
	s.backlog, s.ended = nil, true
	s.mu.Unlock()
	s.wake()
}

func (s *Subscription) wake() {
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

// push reports whether the subscriber is keeping up.
func (s *Subscription) push(event *Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backlog = append(s.backlog, event)
	if event.Kind == EventHeld {
		s.bytes += len(event.Request.Call.Args)
	}
	s.wake()
	return len(s.backlog) <= maxBacklog && s.bytes <= MaxPendingBytes
}

func (q *queue) publish(event Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.publishLocked(event)
}

func (q *queue) publishLocked(event Event) {
	event.Pending = q.pending
	for sub := range q.subscriptions {
		if !sub.push(&event) {
			delete(q.subscriptions, sub)
			sub.end()
		}
	}
}

func (q *queue) closeSubscriptions() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for sub := range q.subscriptions {
		sub.end()
	}
	q.subscriptions = nil
}
