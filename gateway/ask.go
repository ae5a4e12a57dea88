package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// An Option changes one [Gate.Ask] or [Gate.Claim].
type Option func(*options)

type options struct {
	onHold func(id string)
}

// OnHold has notify called once, on the caller's goroutine, if the call has to
// wait for a person. The id may be given to the agent.
func OnHold(notify func(id string)) Option {
	return func(o *options) { o.onHold = notify }
}

// Ask judges a call and, if policy holds it, blocks until a person decides, the
// request times out or ctx ends. Unless the error is nil, the tool must not run.
//
// The request times out no later than ctx's deadline, and is withdrawn if ctx is
// cancelled. A call identical to an open request that has no caller, as after a
// restart, takes that request over.
func (g *Gate) Ask(ctx context.Context, call Call, opts ...Option) (*ApprovedCommand, error) {
	if err := g.admit(ctx); err != nil {
		return nil, err
	}
	if len(call.Args) == 0 {
		call.Args = []byte("{}")
	}
	call = call.clone()
	if err := call.Check(); err != nil {
		return nil, err
	}
	id, current := newID(), g.settings.Load()
	verdict := g.Judge(call)
	switch verdict.Action {
	case Allow:
		if err := g.journal.append(current.verdictRecord(RecordAllowed, id, call, verdict)); err != nil {
			return nil, unrecorded(err)
		}
		return g.newCommand(id, call, verdict, nil), nil
	case Ask:
		held, err := g.hold(ctx, id, call, verdict)
		if err != nil {
			return nil, err
		}
		return g.await(ctx, held, opts)
	default:
		return nil, g.block(id, call, verdict, verdict.blocked())
	}
}

// Claim takes over an agent's request that has no caller, and goes on as
// [Gate.Ask] would. For a request that has ended it returns the reason.
func (g *Gate) Claim(ctx context.Context, agent, id string, opts ...Option) (*ApprovedCommand, error) {
	if err := g.admit(ctx); err != nil {
		return nil, err
	}
	held, err := g.queue.claim(agent, id)
	if err != nil {
		return nil, err
	}
	if held != nil {
		return g.await(ctx, held, opts)
	}
	req, err := g.store.Request(ctx, id)
	if err != nil {
		return nil, err
	}
	if req.Call.Agent != agent || req.Open() {
		return nil, ErrNotFound
	}
	return nil, req.refusal()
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
	return refusal
}

// hold returns the request that the caller is to wait on.
func (g *Gate) hold(ctx context.Context, id string, call Call, verdict Verdict) (*hold, error) {
	held := newHold(id, call)
	held.mu.Lock()
	defer held.mu.Unlock()
	if orphan, err := g.queue.enter(held); err != nil {
		return nil, g.block(id, call, Verdict{Rule: "limit", Reason: err.Error()}, err)
	} else if orphan != nil {
		return orphan, nil
	}

	current := g.settings.Load()
	req := &Request{ID: id, Code: newCode(), Call: call, Verdict: verdict, Status: Pending, CreatedAt: now(), Version: 1}
	if current.timeout > 0 {
		req.ExpiresAt = req.CreatedAt.Add(current.timeout)
	}
	if deadline, ok := ctx.Deadline(); ok && (req.ExpiresAt.IsZero() || deadline.Before(req.ExpiresAt)) {
		req.ExpiresAt = deadline.UTC().Round(0)
	}
	record := current.verdictRecord(RecordHeld, id, call, verdict)
	if err := g.journal.commit(Change{Request: req, Records: []Record{record}}); err != nil {
		g.queue.leave(held)
		return nil, unrecorded(err)
	}
	g.apply(held, req)
	// A pause that began after the verdict has not seen this request.
	if pause := g.paused.Load(); pause != nil {
		g.denyForPause(held, pause)
	}
	return held, nil
}

func (g *Gate) await(ctx context.Context, held *hold, opts []Option) (*ApprovedCommand, error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	if o.onHold != nil && held.request().Status == Pending {
		o.onHold(held.id)
	}
	select {
	case <-held.resolved:
	case <-ctx.Done():
	case <-g.closing.Done():
	}

	held.mu.Lock()
	defer held.mu.Unlock()
	g.expire(held)
	req := held.request()
	switch {
	case !req.Open():
		if req.Status == Denied {
			return nil, held.denial
		}
		return nil, req.refusal()
	case g.closing.Err() != nil:
		return nil, ErrClosed
	case ctx.Err() == nil:
		return g.spend(held)
	case req.Status == Approved:
		g.abandon(held, "its caller left before it could run")
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		g.end(held, TimedOut)
		return nil, held.request().refusal()
	default:
		g.end(held, Cancelled)
	}
	return nil, callerGone(ctx)
}

// spend turns an approval into a command. The caller holds held.mu.
func (g *Gate) spend(held *hold) (*ApprovedCommand, error) {
	next := *held.request()
	call, verdict, decision := next.approvedCall(), next.Verdict, next.Decision
	if decision.Args != nil {
		verdict = held.editVerdict
	}
	if err := g.recheck(call, verdict); err != nil {
		g.abandon(held, err.Error())
		return nil, err
	}
	record := newRecord(RecordSpent, held.id, call)
	record.By, record.Digest = decision.By, digest(call.Args)
	next.Outcome = Running
	if err := g.save(held, &next, Change{Records: []Record{record}, Sync: true}); err != nil {
		g.abandon(held, "the gate could not record it")
		return nil, unrecorded(err)
	}
	// Subscribers still share the request's bytes, and an executor may write to its own.
	return g.newCommand(held.id, call.clone(), verdict, &next), nil
}

// recheck judges a call again just before it runs. It refuses what policy now
// denies, and what a shell, path or argument rule now holds for a reason that
// was not in the earlier verdict, as when a path has become a link to a secret.
func (g *Gate) recheck(call Call, earlier Verdict) error {
	verdict := g.Judge(call)
	if verdict.Action == Deny {
		return verdict.blocked()
	}
	for _, cause := range verdict.Causes {
		seen := slices.ContainsFunc(earlier.Causes, func(c Cause) bool { return c.Rule == cause.Rule })
		if verdict.Action == Ask && cause.escalated() && cause.Grant == "" && !seen {
			return Verdict{Rule: cause.Rule, Reason: cause.Reason + ", which was not so when it was approved; make the call again"}.blocked()
		}
	}
	return nil
}

func (g *Gate) expireNow(held *hold) {
	held.mu.Lock()
	defer held.mu.Unlock()
	if g.closing.Err() == nil {
		g.expire(held)
	}
}

// expire ends a request whose deadline has passed. The caller holds held.mu.
func (g *Gate) expire(held *hold) {
	req := held.request()
	if req == nil || !req.Open() || req.deadline().IsZero() || time.Now().Before(req.deadline()) {
		return
	}
	if req.Status == Pending {
		g.end(held, TimedOut)
	} else {
		g.abandon(held, "the approval lapsed before the agent claimed it")
	}
}
