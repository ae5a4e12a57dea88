package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/airlock/airlock/gateway"
)

// Run starts a run and returns once it has finished, is suspended or is parked.
// Earlier is the conversation so far, if there is one.
//
// If ctx ends first, the run is cancelled. A run that failed or was cancelled
// comes with an error that wraps [ErrFailed] or [ErrCancelled]. Any other error
// is the store's or the gate's, and leaves the run to be resumed.
func (a *Agent) Run(ctx context.Context, prompt string, earlier ...Message) (Run, error) {
	run, held, err := a.create(ctx, prompt, earlier)
	if err != nil {
		return Run{}, err
	}
	return (&driver{Agent: a, run: run, lease: held, cancels: true}).drive(ctx)
}

// Start stores a new run and returns its id, for [Agent.Serve] or [Agent.Finish] to carry out.
func (a *Agent) Start(ctx context.Context, prompt string, earlier ...Message) (id string, err error) {
	run, held, err := a.create(ctx, prompt, earlier)
	if err != nil {
		return "", err
	}
	held.release(ctx)
	a.nudge(run.ID)
	return run.ID, nil
}

func (a *Agent) create(ctx context.Context, prompt string, earlier []Message) (Run, *lease, error) {
	if prompt == "" {
		return Run{}, nil, errors.New("a run needs a prompt")
	}
	if err := ctx.Err(); err != nil {
		return Run{}, nil, fmt.Errorf("%w: %w", ErrCancelled, err)
	}
	run := Run{ID: "run_" + rand.Text(), Status: Running, Messages: slices.Concat(earlier, []Message{{Role: User, Text: prompt}})}
	started := a.event(RunStarted, run)
	if err := a.audit(ctx, started); err != nil {
		return Run{}, nil, err
	}
	held := a.newLease(run.ID)
	if err := held.save(ctx, run); err != nil {
		return Run{}, nil, err
	}
	a.announce(started, run)
	return run, held, nil
}

// Resume carries a run on as far as it can go now. It returns at once if the run
// still waits for a person, or if another process is working on it.
//
// Its errors are those of [Agent.Run], but the end of ctx cancels nothing: Resume
// lets a running tool finish, and leaves the run for later.
func (a *Agent) Resume(ctx context.Context, id string) (Run, error) {
	undecided := ""
	held, err := a.acquire(ctx, id, func(t ticket) (bool, error) {
		if t.Status != Suspended || !t.free() {
			return t.abandoned(), nil
		}
		proposal, err := a.gate.Proposal(ctx, a.config.Name, t.Request)
		if proposal.Status == gateway.Pending {
			undecided = t.Request
		} else if errors.Is(err, gateway.ErrNotFound) {
			err = nil
		}
		return undecided == "", err
	})
	if err != nil {
		return Run{}, err
	}
	run, err := a.Get(ctx, id)
	if held == nil || run.Status.Finished() {
		if run.Status == Suspended && run.Request != undecided {
			run.Status = Running // its holder has not saved that yet
		}
		return run, cmp.Or(err, run.err())
	} else if err != nil {
		held.release(ctx)
		return run, err
	}
	return (&driver{Agent: a, run: run, lease: held}).drive(ctx)
}

// Cancel ends a run for good, and withdraws its request. A tool that is running
// has its context cancelled: at once in this process, and within a third of the
// lease in another. Cancelling a finished run does nothing.
func (a *Agent) Cancel(ctx context.Context, id string) error {
	for {
		// One write takes the run and ends it, so a driver that finds it lost also finds it ended.
		bid, err := a.bid(ctx, id)
		if err != nil {
			return err
		}
		run, err := a.Get(ctx, id)
		if err != nil || bid == nil || run.Status.Finished() {
			return err
		}
		err = (&driver{Agent: a, run: run, lease: bid}).end(ctx, Cancelled, ErrCancelled)
		if driving, ok := a.driving.Load(id); ok && err == nil {
			driving.(*lease).lose()
		}
		if !errors.Is(err, errLost) {
			return err
		}
	}
}

// Settle records what became of the tool call that a parked run was making, and
// frees the run to be resumed. The model is told output, or else failure. The
// call is not made again, though the model may ask for a new one.
func (a *Agent) Settle(ctx context.Context, id, output string, failure error) error {
	run, err := a.Get(ctx, id)
	if err != nil {
		return err
	}
	notParked := fmt.Errorf("run %s: %w", id, ErrNotParked)
	if run.Status != Parked {
		return notParked
	}
	// The request tells this parking from a later one.
	held, err := a.acquire(ctx, id, func(t ticket) (bool, error) {
		return t.Status == Parked && t.Request == run.Request && t.free(), nil
	})
	if err != nil || held == nil {
		return cmp.Or(err, notParked)
	}
	defer a.nudge(id)
	defer held.release(ctx)
	// The gate refuses this if it has the outcome, or will mark it unknown.
	_ = a.gate.Report(ctx, a.config.Name, run.Request, failure)
	d := &driver{Agent: a, run: run, lease: held}
	finished := d.outcomeEvent(failure)
	if err := a.audit(ctx, finished); err != nil {
		return err
	}
	return d.answer(ctx, finished, resultOf(output, failure))
}
