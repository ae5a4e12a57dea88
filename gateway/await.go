package gateway

import (
	"context"
	"errors"
	"slices"
	"time"
)

// A Held is the error of a [Deferred] call that needs a person. Its request counts as
// having a live caller, so call [Held.Await], once, on any goroutine.
type Held struct {
	gate     *Gate
	ctx      context.Context
	hold     *hold
	patience <-chan time.Time
	waited   bool
}

func (*Held) Error() string { return ErrPending.Error() }

// Wait blocks until [Held.Await] would not.
func (h *Held) Wait() {
	if h.waited {
		return
	}
	select {
	case <-h.hold.resolved:
	case <-h.patience:
	case <-h.ctx.Done():
	case <-h.gate.closing.Done():
	}
	h.waited = true
}

// Await goes on where Ask or Claim left off.
func (h *Held) Await() (*ApprovedCommand, error) {
	h.Wait()
	return h.gate.endWait(h.ctx, h.hold)
}

// await is the wait of a request's one live caller.
func (g *Gate) await(ctx context.Context, held *hold, o options) (*ApprovedCommand, error) {
	if held.request().Status != Pending {
		return g.endWait(ctx, held)
	}
	if o.onHold != nil {
		o.onHold(held.id)
	}
	wait := &Held{gate: g, ctx: ctx, hold: held, patience: o.patienceEnds()}
	if o.deferred {
		return nil, wait
	}
	return wait.Await()
}

func (g *Gate) endWait(ctx context.Context, held *hold) (*ApprovedCommand, error) {
	command, err := g.conclude(ctx, held)
	if req := held.request(); err == nil {
		g.observe(StageApproved, held.id, command.call, req.Verdict)
	} else if !req.Open() {
		g.observe(StageBlocked, held.id, req.Call, Verdict{Rule: req.Verdict.Rule, Reason: err.Error()})
	}
	return command, err
}

// conclude ends a caller's wait. It goes round again when another gate has just
// changed the request.
func (g *Gate) conclude(ctx context.Context, held *hold) (command *ApprovedCommand, err error) {
	held.mu.Lock()
	defer held.mu.Unlock()
	defer g.queue.setHasCaller(held, false)
	for {
		g.expire(held)
		switch req := held.request(); {
		case req.Status == Denied && held.denial != nil:
			return nil, held.denial
		case req.Status == Cancelled && ctx.Err() != nil:
			return nil, callerGone(ctx)
		case !req.Open():
			return nil, req.refusal()
		case g.closing.Err() != nil:
			return nil, ErrClosed
		case req.Status == Pending && errors.Is(ctx.Err(), context.DeadlineExceeded):
			g.end(held, TimedOut)
			continue
		case ctx.Err() != nil:
			g.withdraw(held)
			continue
		case req.Status == Pending:
			if err = g.setCaller(held, ""); err == nil {
				return nil, &PendingError{ID: req.ID, ExpiresAt: req.ExpiresAt}
			}
		default:
			if command, err = g.spend(held); err == nil {
				return command, nil
			}
		}
		if !errors.Is(err, errStale) {
			g.close(held, err.Error())
			return nil, err
		}
	}
}

// spend turns an approval into a command. The caller holds held.mu.
func (g *Gate) spend(held *hold) (*ApprovedCommand, error) {
	next := *held.request()
	call, decision, seen := next.approvedCall(), next.Decision, next.Verdict.rules()
	if decision.Args != nil {
		seen = next.EditRules
	}
	verdict, err := g.recheck(call, seen, decision.Approve)
	if err != nil {
		return nil, err
	}
	record := newRecord(RecordSpent, held.id, call)
	record.By, record.Digest = decision.By, digest(call.Args)
	if next.Status == Allowed {
		record = g.settings.Load().verdictRecord(RecordAllowed, held.id, call, verdict)
	}
	next.Outcome, next.Caller = Running, g.instance
	if err := g.save(held, &next, Change{Records: []Record{record}, Sync: decision.Approve}); err != nil {
		g.doubtSpend(held.id, err)
		return nil, unrecorded(err)
	}
	return g.newCommand(held.id, call, seen, decision, func(outcome Record) { g.saveOutcome(next, outcome) }), nil
}

// recheck judges a call again just before it runs. It refuses what policy now
// denies or, if no person approved it, holds. It also refuses what a shell, path
// or argument rule holds that was not among those seen, as when a path has
// become a link to a secret.
func (g *Gate) recheck(call Call, seen []string, approved bool) (Verdict, error) {
	const changed = ", which was not so when it was first judged; make the call again"
	verdict := g.Judge(call)
	switch {
	case verdict.Action == Allow:
		return verdict, nil
	case verdict.Action == Deny:
		return verdict, verdict.blocked()
	case !approved && !slices.Contains(seen, countedUse):
		return verdict, Verdict{Rule: verdict.Rule, Reason: "it needs approval" + changed}.blocked()
	}
	for _, cause := range verdict.Causes {
		if cause.escalated() && cause.Grant == "" && !slices.Contains(seen, cause.Rule) {
			return verdict, Verdict{Rule: cause.Rule, Reason: cause.Reason + changed}.blocked()
		}
	}
	return verdict, nil
}
