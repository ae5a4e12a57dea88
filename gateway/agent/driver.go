package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/airlock/airlock/gateway"
)

// A driver takes one run forward, under its lease.
type driver struct {
	*Agent
	run     Run
	lease   *lease
	cancels bool // the end of the caller's context cancels the run
}

// A fatalError fails the run. After any other error the run can be resumed.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

func (d *driver) drive(caller context.Context) (Run, error) {
	defer d.lease.release(caller)
	work := context.WithoutCancel(caller)
	if d.cancels {
		work = caller
	}
	work, stop := d.lease.keepAlive(work)
	defer stop()

	var err error
	for d.run.Status = Running; err == nil && d.run.Status == Running; {
		if err = cmp.Or(caller.Err(), context.Cause(work)); err != nil {
			break
		}
		if d.run.Call() != nil {
			err = d.useTool(work)
		} else {
			err = d.askModel(caller, work)
		}
	}

	switch fatal, isFatal := errors.AsType[fatalError](err); {
	case err == nil || errors.Is(err, errLost):
	case d.cancels && caller.Err() != nil:
		err = cmp.Or(d.end(caller, Cancelled, ErrCancelled), fmt.Errorf("%w: %w", ErrCancelled, caller.Err()))
	case isFatal:
		err = cmp.Or(d.end(caller, Failed, fatal), fmt.Errorf("%w: %w", ErrFailed, fatal.error))
	}
	if errors.Is(err, errLost) {
		return d.yield(context.WithoutCancel(caller))
	}
	if d.run.Status == Suspended {
		d.nudge(d.run.ID)
	}
	return d.run, err
}

// yield returns the run as whoever took it has left it.
func (d *driver) yield(ctx context.Context) (Run, error) {
	run, err := d.Get(ctx, d.run.ID)
	if run.Status.Finished() {
		d.withdraw(ctx, d.run.Request) // a Cancel may not have known of it
	}
	return run, cmp.Or(err, run.err())
}

func (d *driver) askModel(caller, work context.Context) error {
	ctx, cancel := context.WithCancel(work)
	defer cancel()
	defer context.AfterFunc(caller, cancel)()
	reply, err := d.config.Model.Reply(ctx, Prompt{System: d.config.System, Tools: d.config.Tools, Messages: d.run.Messages})
	if err != nil {
		return cmp.Or(caller.Err(), context.Cause(work), error(fatalError{err}))
	}
	reply.Role, reply.Calls = Assistant, slices.Clone(reply.Calls)
	for i := range reply.Calls {
		reply.Calls[i].Edit, reply.Calls[i].Result = "", nil
	}
	d.run.Messages = append(d.run.Messages, reply)
	d.run.Steps++
	switch {
	case len(reply.Calls) == 0 && !reply.Unfinished:
		d.run.Output = reply.Text
		return d.end(work, Completed, nil)
	case d.run.Steps >= d.config.MaxSteps:
		// The model would never learn what these calls did, so they do not run.
		return fatalError{fmt.Errorf("%w of %d", ErrStepLimit, d.config.MaxSteps)}
	}
	return d.lease.save(work, d.run)
}

// end finishes the run. Nothing is left to hold back, so a failing sink cannot prevent it.
func (d *driver) end(ctx context.Context, status Status, why error) error {
	ctx = context.WithoutCancel(ctx)
	request, next := d.run.Request, d.run
	next.Status, next.Request, next.Error = status, "", errorText(why)
	event := d.event(Kind("run."+status), next)
	event.Detail = next.Error
	if err := d.lease.save(ctx, next); err != nil {
		return err
	}
	d.run = next
	d.withdraw(ctx, request)
	d.warn("audit the end of a run", d.audit(ctx, event))
	d.announce(event, next)
	return nil
}

func (d *driver) withdraw(ctx context.Context, request string) {
	if request == "" {
		return
	}
	if err := d.gate.Withdraw(ctx, d.config.Name, request); !errors.Is(err, gateway.ErrSpent) {
		d.warn("withdraw a request", err)
	}
}
