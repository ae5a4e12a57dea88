package gateway

import (
	"context"
	"errors"
	"fmt"
)

// Ask judges a call and, if policy holds it, blocks until a person decides, the
// request times out or ctx ends. Unless the error is nil, the tool must not run.
//
// The request times out no later than ctx's deadline, and is withdrawn if ctx is
// cancelled. A call identical to an open request that has no caller, as after a
// restart, takes that request over.
func (g *Gate) Ask(ctx context.Context, call Call, opts ...Option) (*ApprovedCommand, error) {
	o := optionsOf(opts)
	if o.Key != "" || g.backend != nil {
		proposal, err := g.Propose(ctx, call, opts...)
		if err != nil {
			return nil, err
		}
		return g.Claim(ctx, call.Agent, proposal.ID, opts...)
	}
	id := newID()
	call, verdict, err := g.receive(ctx, id, call, o)
	if err != nil {
		return nil, err
	}
	if verdict.Action == Allow {
		if err := g.journal.append(g.settings.Load().verdictRecord(RecordAllowed, id, call, verdict)); err != nil {
			return nil, unrecorded(err)
		}
		g.observe(StageApproved, id, call, verdict)
		return g.newCommand(id, call, verdict.rules(), Decision{}, g.journal.appendOutcome), nil
	}

	req := g.newRequest(id, call, verdict)
	req.Caller = g.instance
	if deadline, ok := ctx.Deadline(); ok && o.patience == nil && (req.ExpiresAt.IsZero() || deadline.Before(req.ExpiresAt)) {
		req.ExpiresAt = deadline.UTC().Round(0)
	}
	for _, twin := range g.queue.identical(req.Fingerprint) {
		if twin.request().Verdict.Shows(verdict) && g.adopt(ctx, twin) == nil {
			return g.await(ctx, twin, o)
		}
	}
	held, err := g.open(req)
	if err != nil {
		return nil, err
	}
	return g.await(ctx, held, o)
}

// receive takes its own copy of a call, and judges it. A denial is an error.
func (g *Gate) receive(ctx context.Context, id string, call Call, o options) (Call, Verdict, error) {
	if len(call.Args) == 0 {
		call.Args = []byte("{}")
	}
	call = call.clone()
	if err := errors.Join(g.admit(ctx), call.Check()); err != nil {
		return call, Verdict{}, err
	}
	g.observe(StageProposed, id, call, Verdict{})
	verdict := g.counted(func() Verdict { return g.Judge(call).escalate(o.Escalation) })
	g.observe(StageEvaluated, id, call, verdict)
	if verdict.Action == Deny {
		return call, verdict, g.block(id, call, verdict, verdict.blocked())
	}
	if verdict.Action == Ask && o.unheld != nil {
		o.unheld()
		return call, verdict, ErrCancelled
	}
	if verdict.Action == Ask {
		if err := g.checkArgs(call); err != nil {
			return call, misfit(), g.block(id, call, misfit(), err)
		}
	}
	return call, verdict, nil
}

func (g *Gate) admit(ctx context.Context) error {
	if g.closing.Err() != nil {
		return ErrClosed
	}
	return callerGone(ctx)
}

func callerGone(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrCancelled, err)
	}
	return nil
}

func unrecorded(err error) error {
	return fmt.Errorf("the call was not run because the gate could not record it: %w", err)
}

func (g *Gate) block(id string, call Call, verdict Verdict, refusal error) error {
	g.warn("record a blocked call", g.journal.append(g.settings.Load().verdictRecord(RecordBlocked, id, call, verdict)))
	g.observe(StageBlocked, id, call, verdict)
	return refusal
}

func (g *Gate) newRequest(id string, call Call, verdict Verdict) *Request {
	req := &Request{ID: id, Call: call, Fingerprint: call.Fingerprint(), Verdict: verdict, CreatedAt: now(), Version: 1}
	if verdict.Action == Allow {
		req.Status, req.ResolvedAt = Allowed, req.CreatedAt
		return req
	}
	req.Status, req.Code = Pending, newCode()
	if timeout := g.settings.Load().timeout; timeout > 0 {
		req.ExpiresAt = req.CreatedAt.Add(timeout)
	}
	return req
}

// open stores a new request. It returns [ErrConflict] if the id is taken.
func (g *Gate) open(req *Request) (*hold, error) {
	held := newHold(req)
	held.hasCaller.Store(req.Caller != "")
	if err := g.saveNew(held, req); errors.Is(err, ErrBusy) {
		return nil, g.block(req.ID, req.Call, Verdict{Rule: RuleLimit, Reason: err.Error()}, err)
	} else if err != nil {
		return nil, err
	}
	if req.Status == Pending {
		g.observe(StageRequiresApproval, req.ID, req.Call, req.Verdict)
	}
	return held, nil
}

func (g *Gate) saveNew(held *hold, req *Request) error {
	held.mu.Lock()
	defer held.mu.Unlock()
	if err := g.queue.enter(held, true); err != nil {
		return err
	}
	change := Change{Request: req}
	if req.Status == Pending {
		change.Records = []Record{g.settings.Load().verdictRecord(RecordHeld, req.ID, req.Call, req.Verdict)}
	}
	done := g.inSingleFile()
	err := g.journal.commit(change)
	if done(); err != nil {
		g.queue.leave(held)
		return unrecorded(err)
	}
	g.apply(held, req)
	// A pause that began after the verdict has not seen this request.
	if pause := g.paused.Load(); pause != nil {
		g.denyForPause(held, pause)
	}
	return nil
}
