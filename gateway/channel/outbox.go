package channel

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/airlock/airlock/gateway"
)

// An outbox follows the gate's requests, and gathers them into messages.
type outbox struct {
	*Desk
	unsent   slots
	arrived  signal
	pending  atomic.Int64
	couriers sync.WaitGroup

	mu      sync.Mutex        // guards the rest, and each entry's request and letter
	entries map[string]*entry // the pending requests
	waiting []*entry          // those in no message yet, oldest first
}

// An entry is one request in one channel.
type entry struct {
	request *gateway.Request
	letter  *letter
	// The rest belongs to whoever is composing the entry's message.
	prompt Prompt
	told   bool // that it has ended
}

func (e *entry) ended() bool { return e.request.Status != gateway.Pending }

// A signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() { slots(s).tryTake() }

// deliver announces requests and their ends until ctx ends or the gate closes.
func (d *Desk) deliver(ctx context.Context) error {
	pending, events := d.Gate().Subscribe()
	defer events.Close()
	o := &outbox{Desk: d, unsent: make(slots, d.traits.Parallel), arrived: newSignal(), entries: map[string]*entry{}}
	defer o.couriers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	for _, request := range pending {
		o.note(gateway.Event{Kind: gateway.EventHeld, Request: request, Pending: len(pending)})
	}
	if err := o.restore(ctx); err != nil {
		return fmt.Errorf("the store failed: %w", err)
	}
	o.couriers.Go(func() { o.dispatch(ctx) })
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-events.Ready():
		}
		batch, open := events.Take()
		if !open {
			return gateway.ErrClosed
		}
		for _, event := range batch {
			o.note(*event)
		}
	}
}

func (o *outbox) note(event gateway.Event) {
	o.pending.Store(int64(event.Pending))
	if event.Request == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	switch e := o.entries[event.Request.ID]; {
	case e == nil && event.Request.Status == gateway.Pending:
		e = &entry{request: event.Request}
		o.entries[e.request.ID], o.waiting = e, append(o.waiting, e)
		o.arrived.raise()
		// A channel that is down for long must not keep all that has ended meanwhile.
		if len(o.waiting) > 2*len(o.entries) {
			o.waiting = slices.DeleteFunc(o.waiting, (*entry).ended)
		}
	case e != nil && event.Request.Status != gateway.Pending:
		delete(o.entries, e.request.ID)
		if e.request = event.Request; e.letter != nil {
			e.letter.noteEnd()
		}
	}
}

// dispatch composes each message only when it can go, so a backlog is gathered
// into few messages, however slow the service.
func (o *outbox) dispatch(ctx context.Context) {
	for o.unsent.take(ctx) && o.awaitDue(ctx) && o.pacer.turns.take(ctx) {
		if l := o.compose(ctx); l != nil {
			o.couriers.Go(func() { o.carry(ctx, l) })
		} else {
			o.pacer.turns.give()
			o.unsent.give()
		}
	}
}

func (o *outbox) awaitDue(ctx context.Context) bool {
	wait := o.spec.Delay
	if o.traits.Batch > 1 {
		wait += o.spec.Window
	}
	for {
		o.mu.Lock()
		for len(o.waiting) > 0 && o.waiting[0].ended() {
			o.waiting[0], o.waiting = nil, o.waiting[1:]
		}
		var due <-chan time.Time
		if len(o.waiting) > 0 {
			left := timeLeft(o.waiting[0], wait)
			if left <= 0 {
				o.mu.Unlock()
				return true
			}
			due = time.After(left)
		}
		o.mu.Unlock()
		select {
		case <-ctx.Done():
			return false
		case <-o.arrived:
		case <-due:
		}
	}
}

// timeLeft is how much of wait a request has still to sit out. With no wait,
// another gate's fast clock holds nothing back.
func timeLeft(e *entry, wait time.Duration) time.Duration {
	return min(time.Until(e.request.CreatedAt.Add(wait)), wait)
}

// compose takes the next message's requests off the waiting list. It returns nil if they have ended.
func (o *outbox) compose(ctx context.Context) *letter {
	var due []*entry
	o.mu.Lock()
	for _, e := range o.waiting {
		if len(due) == o.traits.Batch || timeLeft(e, o.spec.Delay) > 0 {
			break
		}
		if !e.ended() {
			due = append(due, e)
		}
	}
	o.mu.Unlock()
	if due == nil {
		return nil
	}
	if o.traits.Fit != nil {
		due = due[:max(o.traits.Fit(o.prompts(due)), 1)]
	}
	return o.enclose(ctx, rand.Text(), due)
}

// prompts brings the entries' prompts up to date.
func (o *outbox) prompts(entries []*entry) []Prompt {
	prompts := make([]Prompt, len(entries))
	for i, e := range entries {
		o.mu.Lock()
		request := e.request
		o.mu.Unlock()
		if e.prompt.Request != request {
			e.prompt = o.Prompt(request)
		}
		prompts[i] = e.prompt
	}
	return prompts
}
