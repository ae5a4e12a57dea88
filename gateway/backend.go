package gateway

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// remoteTimeout bounds what is sent to a back end after the caller has gone.
const remoteTimeout = 10 * time.Second

// A Backend is another gate, which holds this one's requests so that its
// approvers see them. Both gates judge each call, and the stricter wins. The
// methods are the gate's own of the same names, with the same errors.
type Backend interface {
	Propose(ctx context.Context, call Call, terms Terms) (Proposal, error)
	Proposal(ctx context.Context, agent, id string) (Proposal, error)
	Wait(ctx context.Context, agent, id string) (Proposal, error)
	// Claim spends a call that is no longer pending. It never waits.
	Claim(ctx context.Context, agent, id string) (Claimed, error)
	Withdraw(ctx context.Context, agent, id string) error
	Report(ctx context.Context, agent, id string, failure error) error
}

// Terms are the values of the options [Key] and [Escalate].
type Terms struct {
	Key        string
	Escalation string
}

// Claimed is a call that a [Backend] has released.
type Claimed struct {
	// Call has the approver's edit, if Edited.
	Call   Call
	Edited bool
	// By is zero if policy allowed the call.
	By Approver
}

func (g *Gate) proposeRemotely(ctx context.Context, call Call, verdict Verdict, o options) (Proposal, error) {
	terms := Terms{Key: o.Key}
	if verdict.Action == Ask {
		terms.Escalation = cmp.Or(verdict.Reason, verdict.Rule, "its own policy asks")
	}
	proposal, err := g.backend.Propose(ctx, call, terms)
	if errors.Is(err, ErrBlocked) {
		return proposal, g.block(newID(), call, Verdict{Rule: "backend", Reason: err.Error()}, err)
	}
	if err == nil && proposal.Status == Pending {
		g.observe(StageRequiresApproval, proposal.ID, call, Verdict{Action: Ask, Rule: proposal.Rule, Reason: proposal.Reason})
	}
	return proposal, err
}

func (g *Gate) claimRemotely(ctx context.Context, agent, id string, o options) (*ApprovedCommand, error) {
	afterwards := func(doing string, send func(context.Context) error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), remoteTimeout)
		defer cancel()
		g.warn(doing, send(ctx))
	}
	claimed, err := g.backend.Claim(ctx, agent, id)
	if errors.Is(err, ErrPending) {
		claimed, err = g.waitRemotely(ctx, agent, id, o)
	}
	if ctx.Err() != nil && err != nil {
		afterwards("withdraw a request", func(ctx context.Context) error { return g.backend.Withdraw(ctx, agent, id) })
		return nil, callerGone(ctx)
	}
	if err != nil {
		if !errors.Is(err, ErrPending) {
			g.observe(StageBlocked, id, Call{Agent: agent}, Verdict{Rule: "backend", Reason: err.Error()})
		}
		return nil, err
	}
	report := func(failure error) {
		afterwards("report an outcome", func(ctx context.Context) error { return g.backend.Report(ctx, agent, id, failure) })
	}
	call, decision := claimed.Call.clone(), Decision{Approve: claimed.By.Name != "", By: claimed.By}
	if claimed.Edited {
		decision.Args = call.Args
	}
	verdict, err := g.admitClaimed(id, call, decision)
	if err != nil {
		report(err)
		return nil, err
	}
	return g.newCommand(id, call, verdict.rules(), decision, func(record Record) {
		g.journal.appendOutcome(record)
		switch record.Outcome {
		case Succeeded:
			report(nil)
		case Failed, NotRun:
			report(errors.New(record.Reason))
		default: // the back end has it as released, which is all that is known
		}
	}), nil
}

func (g *Gate) waitRemotely(ctx context.Context, agent, id string, o options) (Claimed, error) {
	if o.onHold != nil {
		o.onHold(id)
	}
	waiting := ctx
	if o.patience != nil {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, *o.patience)
		defer cancel()
	}
	if _, err := g.backend.Wait(waiting, agent, id); err != nil && (waiting.Err() == nil || ctx.Err() != nil) {
		return Claimed{}, err
	}
	return g.backend.Claim(ctx, agent, id)
}

// admitClaimed is this gate's own judgement and record of what a back end released.
func (g *Gate) admitClaimed(id string, call Call, decision Decision) (Verdict, error) {
	if err := call.Check(); err != nil {
		return Verdict{}, err
	}
	verdict, err := g.recheck(call, g.Judge(call).rules(), decision.Approve)
	if err != nil {
		return verdict, g.block(id, call, verdict, err)
	}
	record := g.settings.Load().verdictRecord(RecordAllowed, id, call, verdict)
	record.By = decision.By
	if err := g.journal.append(record); err != nil {
		return verdict, unrecorded(err)
	}
	g.observe(StageApproved, id, call, verdict)
	return verdict, nil
}
