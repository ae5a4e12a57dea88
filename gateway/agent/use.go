package agent

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/airlock/airlock/gateway"
)

const saveRetryPause = 100 * time.Millisecond

var errPanicked = errors.New("the tool panicked")

// useTool takes the run's next tool call through the gate. The gate releases a
// request once, and a call has one request, so no crash can make it run twice.
func (d *driver) useTool(ctx context.Context) error {
	// Cancelling these would withdraw a request that the run's next holder needs.
	steady := context.WithoutCancel(ctx)
	proposal, err := d.propose(steady)
	if err != nil {
		return d.notReleased(ctx, err)
	}
	d.run.Request = proposal.ID
	if proposal.Status == gateway.Pending {
		return d.suspend(ctx, proposal)
	}
	// This fails if the run has been cancelled, and from here on Cancel withdraws the call.
	if err := d.lease.save(ctx, d.run); err != nil {
		return err
	}
	cmd, err := d.gate.Claim(steady, d.config.Name, proposal.ID)
	if proposal.Status != gateway.Allowed && (err == nil || refused(err)) {
		if err := d.learnDecision(ctx, proposal, cmd); err != nil {
			cmd.Discard(err.Error())
			return err
		}
	}
	if err != nil {
		return d.notReleased(ctx, err)
	}
	return d.execute(ctx, cmd)
}

// learnDecision takes a nil cmd if the call was not released. An edit is stored
// before the tool runs, so that a parked run says what it was really doing.
func (d *driver) learnDecision(ctx context.Context, proposal gateway.Proposal, cmd *gateway.ApprovedCommand) error {
	if cmd != nil && cmd.Edited() {
		d.run.Call().Edit = string(cmd.Call().Args)
		if err := d.lease.save(ctx, d.run); err != nil {
			return err
		}
	}
	return d.emit(ctx, d.decidedEvent(proposal, cmd))
}

func (d *driver) propose(ctx context.Context) (gateway.Proposal, error) {
	if d.run.Request != "" {
		return d.gate.Proposal(ctx, d.config.Name, d.run.Request)
	}
	use := d.run.Call()
	if err := d.accepts(use.Name, []byte(use.Args)); err != nil {
		return gateway.Proposal{}, err
	}
	turn := len(d.run.Messages) - 1
	call := gateway.Call{
		Agent: d.config.Name, Session: d.run.ID, Tool: use.Name, Args: []byte(use.Args),
		Reason: fmt.Sprintf("%.1000s", string([]rune(d.run.Messages[turn].Text))),
	}
	return d.gate.Propose(ctx, call, gateway.Key(fmt.Sprintf("%s/%d/%d", d.run.ID, turn, d.run.callIndex())))
}

func (d *driver) accepts(name string, args []byte) error {
	tool, ok := d.tool(name)
	if !ok {
		return fmt.Errorf("%w: there is no tool named %.64q", gateway.ErrInvalid, name)
	}
	return tool.accepts(args)
}

// refused reports whether err is the gate's last word that a call has not run and will not.
func refused(err error) bool {
	final := []error{gateway.ErrInvalid, gateway.ErrBlocked, gateway.ErrDenied, gateway.ErrExpired, gateway.ErrCancelled}
	return slices.ContainsFunc(final, func(target error) bool { return errors.Is(err, target) })
}

func (d *driver) notReleased(ctx context.Context, err error) error {
	switch {
	case refused(err):
		event := d.callEvent(ToolFinished)
		event.Status, event.Detail = string(gateway.NotRun), errorText(err)
		return d.conclude(ctx, event, Result{Text: "The tool did not run: " + err.Error(), Failed: true})
	case errors.Is(err, gateway.ErrSpent):
		return d.park(ctx, "the call was released, and its result was never stored")
	case errors.Is(err, gateway.ErrNotFound):
		return d.park(ctx, "the gate no longer knows the call")
	}
	return err
}

func (d *driver) execute(ctx context.Context, cmd *gateway.ApprovedCommand) error {
	call := cmd.Call()
	if err := d.accepts(call.Tool, call.Args); err != nil {
		cmd.Discard(err.Error())
		return d.notReleased(ctx, err)
	}
	if err := d.emit(ctx, d.callEvent(ToolStarted)); err != nil {
		cmd.Discard(err.Error())
		return err
	}
	output, began, err := d.spend(ctx, cmd)
	switch {
	case !began:
		return d.notReleased(ctx, err)
	case errors.Is(err, errPanicked):
		return d.park(ctx, errorText(err))
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		return context.Cause(ctx) // interrupted, with no result to store
	}
	return d.conclude(ctx, d.outcomeEvent(err), resultOf(output, err))
}

func (d *driver) spend(ctx context.Context, cmd *gateway.ApprovedCommand) (output string, began bool, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%w: %v", errPanicked, failure)
			d.log.Error("a tool panicked", "run", d.run.ID, "error", errorText(err), "stack", string(debug.Stack()))
		}
	}()
	err = cmd.Run(context.WithValue(ctx, callIDKey{}, cmd.ID()), func(ctx context.Context, call gateway.Call) (err error) {
		tool, _ := d.tool(call.Tool)
		began = true
		output, err = tool.Run(ctx, call.Args)
		return err
	})
	return output, began, err
}

// conclude stores a call's result even if the sink fails, and then lets that fail the run.
func (d *driver) conclude(ctx context.Context, event Event, result Result) error {
	unaudited := d.audit(ctx, event)
	if err := d.answer(ctx, event, result); err != nil {
		return err
	}
	return unaudited
}

// answer stores what the model is to be told of the call.
func (d *driver) answer(ctx context.Context, event Event, result Result) error {
	call := d.run.Call()
	if call.Edit != "" {
		result.Text = fmt.Sprintf("The approver changed the arguments to %s.\n%s", d.excerpt(call.Edit), result.Text)
	}
	call.Result = &result
	d.run.Status, d.run.Request, d.run.Error = Running, "", ""
	// A lost result would park the run, so a short outage is sat out.
	err := d.lease.save(ctx, d.run)
	for giveUp := time.Now().Add(d.config.Lease); err != nil && !errors.Is(err, errLost) && time.Now().Before(giveUp); {
		time.Sleep(saveRetryPause)
		err = d.lease.save(ctx, d.run)
	}
	if err == nil {
		d.announce(event, d.run)
	}
	return err
}

func (d *driver) suspend(ctx context.Context, proposal gateway.Proposal) error {
	event := d.callEvent(ApprovalRequested)
	event.Detail = gateway.RedactText(proposal.Reason)
	if err := d.audit(ctx, event); err != nil {
		return err
	}
	return d.rest(ctx, Suspended, "", event)
}

func (d *driver) park(ctx context.Context, why string) error {
	event := d.callEvent(RunParked)
	event.Detail = why
	// A failing sink must not fail the run, which would hide that the call needs looking into.
	d.warn("audit a parked run", d.audit(ctx, event))
	return d.rest(ctx, Parked, why, event)
}

// rest puts the run down until someone else has acted.
func (d *driver) rest(ctx context.Context, status Status, why string, event Event) error {
	next := d.run
	next.Status, next.Error = status, why
	if err := d.lease.save(ctx, next); err != nil {
		return err
	}
	d.run = next
	d.announce(event, next)
	return nil
}
