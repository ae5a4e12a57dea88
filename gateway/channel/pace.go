package channel

import (
	"context"
	"errors"
	"time"

	"github.com/airlock/airlock/gateway/internal/wait"
)

const (
	callLimit = 30 * time.Second
	// lastGrace lets a call finish as the channel stops, or its message would be sent again.
	lastGrace  = time.Second
	maxBackOff = 30 * time.Second
)

// pauseAfter is the wait after err, which followed so many other failures.
func pauseAfter(failures int, err error) time.Duration {
	return max(wait.BackOff(failures, maxBackOff), retryAfter(err))
}

// slots is a semaphore that serves its waiters in order.
type slots chan struct{}

func (s slots) take(ctx context.Context) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case s <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s slots) tryTake() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) give() { <-s }

// A pacer keeps a channel's calls within its service's limits.
type pacer struct {
	turns    slots
	minors   slots // so that updates and answers cannot queue up ahead of new requests
	interval time.Duration
	health   *health
}

func newPacer(traits Traits, health *health) pacer {
	return pacer{turns: make(slots, traits.Parallel), minors: make(slots, traits.Parallel), interval: traits.Interval, health: health}
}

// errMoot is from a call that found nothing left to do.
var errMoot = errors.New("nothing to send")

// try makes a call in a turn that the caller took, and gives the turn back after the rest.
func (p pacer) try(ctx context.Context, call func(context.Context) error) error {
	limited, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), callLimit, errors.New("no answer within "+callLimit.String()))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastGrace, cancel) })()
	err := call(limited)
	if errors.Is(err, errMoot) || ctx.Err() != nil {
		p.turns.give()
		return err
	}
	p.health.delivery(err)
	time.AfterFunc(max(p.interval, retryAfter(err)), p.turns.give)
	return err
}

// persist tries a call until it works or wanted ends, which does not cut a try
// short. The caller took the first turn.
func (p pacer) persist(ctx, wanted context.Context, call func(context.Context) error) error {
	for failures := 0; ; {
		err := p.try(ctx, call)
		var delay time.Duration
		switch {
		case err == nil || errors.Is(err, errMoot) || isPermanent(err):
			return err
		case !errors.Is(err, ErrMore):
			delay = pauseAfter(failures, err)
			failures++
		}
		if !wait.Sleep(wanted, delay) || !p.turns.take(wanted) {
			return err
		}
	}
}

// minor tries a call that may wait, for about as long as patience.
func (p pacer) minor(ctx context.Context, patience time.Duration, call func(context.Context) error) error {
	for failures, began := 0, time.Now(); ; failures++ {
		if !p.minors.take(ctx) {
			return ctx.Err()
		}
		if !p.turns.take(ctx) {
			p.minors.give()
			return ctx.Err()
		}
		err := p.try(ctx, call)
		p.minors.give()
		if err == nil || isPermanent(err) || time.Since(began) > patience || !wait.Sleep(ctx, pauseAfter(failures, err)) {
			return err
		}
	}
}
