package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
)

var errLost = errors.New("the run was cancelled, or taken over by another process")

// A ticket stands for an unfinished run. Every write of the run swaps the ticket
// in the same commit, so only the holder of the current one can write.
type ticket struct {
	Status  Status    `json:"status"`
	Request string    `json:"request,omitzero"`
	Owner   string    `json:"owner"` // differs with every lease
	Until   time.Time `json:"until,omitzero"`
}

func (t ticket) free() bool { return time.Now().After(t.Until) }

// abandoned reports whether the run could go on, and nobody is seeing to that.
func (t ticket) abandoned() bool { return t.Status == Running && t.free() }

func readTicket(item gateway.Item) (t ticket, err error) {
	if err := json.Unmarshal(item.Value, &t); err != nil {
		return t, fmt.Errorf("read run %s: %w", item.Key, err)
	}
	return t, nil
}

// tickets returns those that it can read, even with an error.
func (a *Agent) tickets(ctx context.Context) (map[string]ticket, error) {
	items, err := a.gate.Store().Items(ctx, a.ticketKind())
	tickets := make(map[string]ticket, len(items))
	for _, item := range items {
		if t, damage := readTicket(item); damage != nil {
			err = damage
		} else {
			tickets[item.Key] = t
		}
	}
	return tickets, err
}

// A lease is the right to change one run.
type lease struct {
	agent      *Agent
	run, owner string
	lose       func() // interrupts the work; set by keepAlive

	mu     sync.Mutex // held through each write; guards the rest
	ticket ticket
	stored []byte // the ticket as the store has it; nil before a new run's first save
	over   bool
}

func (a *Agent) newLease(run string) *lease { return &lease{agent: a, run: run, owner: rand.Text()} }

// bid returns a lease that its first write makes good, unless another write
// comes first. For a finished or unknown run it returns nil.
func (a *Agent) bid(ctx context.Context, run string) (*lease, error) {
	item, err := a.gate.Store().Item(ctx, a.ticketKind(), run)
	if errors.Is(err, gateway.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	l := a.newLease(run)
	l.stored = item.Value
	l.ticket, err = readTicket(item)
	return l, err
}

// acquire takes a run's lease if its ticket is wanted, and otherwise returns nil.
func (a *Agent) acquire(ctx context.Context, run string, wanted func(ticket) (bool, error)) (*lease, error) {
	for {
		l, err := a.bid(ctx, run)
		if l == nil || err != nil {
			return nil, err
		}
		if ok, err := wanted(l.ticket); err != nil || !ok {
			return nil, err
		}
		if err := l.renew(ctx); err == nil {
			return l, nil
		} else if !errors.Is(err, errLost) {
			return nil, err
		}
	}
}

// keepAlive renews the lease until stop is called. The context that it returns
// ends if the lease is lost.
func (l *lease) keepAlive(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	l.lose = func() { cancel(errLost) }
	l.agent.driving.Store(l.run, l)
	done := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		ticker := time.NewTicker(l.agent.config.Lease / 3)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			// After any other failure the lease may still be good.
			if errors.Is(l.renew(ctx), errLost) {
				l.lose()
			}
		}
	})
	return ctx, func() {
		close(done)
		renewing.Wait()
		l.agent.driving.CompareAndDelete(l.run, l)
		cancel(nil)
	}
}

func (l *lease) renew(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.over {
		return nil
	}
	return l.swap(ctx, nil, true, gateway.Change{})
}

// release lets others have the run now. If it fails, they have it when the lease runs out.
func (l *lease) release(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.over {
		_ = l.swap(ctx, nil, false, gateway.Change{})
		l.over = true
	}
}

// save stores the run, and ends the lease unless the run is still running.
func (l *lease) save(ctx context.Context, run Run) error {
	item, err := l.agent.runItem(run)
	if err != nil {
		return fmt.Errorf("save run %s: %w", run.ID, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	change := gateway.Change{Put: []gateway.Item{item}, Sync: l.stored == nil || run.Status.Finished(), Wipe: run.Status.Finished()}
	return l.swap(ctx, &run, run.Status == Running, change)
}

// swap commits change along with a new ticket: run's, or for nil the same again.
// The caller holds l.mu.
func (l *lease) swap(ctx context.Context, run *Run, keep bool, change gateway.Change) error {
	ctx = context.WithoutCancel(ctx) // what has happened must be stored
	for {
		next := ticket{Status: l.ticket.Status, Request: l.ticket.Request, Owner: l.owner}
		if run != nil {
			next.Status, next.Request = run.Status, run.Request
		}
		if keep {
			next.Until = time.Now().Add(l.agent.config.Lease).UTC()
		}
		value, _ := json.Marshal(next)
		attempt := change
		if l.stored != nil {
			attempt.Remove = []gateway.Item{l.item(l.stored)}
		}
		if !next.Status.Finished() {
			attempt.Put = append(attempt.Put, l.item(value))
		}
		_, err := l.agent.gate.Store().Commit(ctx, attempt)
		if err == nil {
			l.ticket, l.stored, l.over = next, value, !keep
			return nil
		}
		if errors.Is(err, gateway.ErrConflict) {
			err = l.catchUp(ctx)
		}
		if err != nil {
			return fmt.Errorf("save run %s: %w", l.run, err)
		}
	}
}

// catchUp returns errLost unless a conflict was with this lease's own earlier
// write, which arrived although its answer did not.
func (l *lease) catchUp(ctx context.Context) error {
	current, err := l.agent.gate.Store().Item(ctx, l.agent.ticketKind(), l.run)
	if err != nil && !errors.Is(err, gateway.ErrNotFound) {
		return err
	}
	t, _ := readTicket(current)
	if t.Owner != l.owner || bytes.Equal(current.Value, l.stored) {
		return errLost
	}
	l.ticket, l.stored = t, current.Value
	return nil
}

func (l *lease) item(value []byte) gateway.Item {
	return gateway.Item{Kind: l.agent.ticketKind(), Key: l.run, Value: value}
}
