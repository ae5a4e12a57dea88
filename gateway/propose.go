package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A Proposal is where a call stands, as far as its agent may know.
type Proposal struct {
	ID     string `json:"id"`
	Tool   string `json:"tool"`
	Status Status `json:"status"`
	Rule   string `json:"rule,omitzero"`
	// Reason is the approver's for a denial, and otherwise the rule's.
	Reason string `json:"reason,omitzero"`
	// ExpiresAt is when it times out, or lapses unclaimed. Zero means never.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// Outcome is empty until it is claimed or lapses.
	Outcome Outcome `json:"outcome,omitzero"`
	// Error explains an outcome other than success.
	Error  string `json:"error,omitzero"`
	Edited bool   `json:"edited,omitzero"`
}

func (r *Request) proposal() Proposal {
	p := Proposal{ID: r.ID, Tool: r.Call.Tool, Status: r.Status, Rule: r.Verdict.Rule, Reason: r.Verdict.Reason, Outcome: r.Outcome, Error: r.Error, Edited: r.Decision.Args != nil}
	if r.Status == Denied {
		p.Reason = r.Decision.Reason
	}
	if r.Open() {
		p.ExpiresAt = r.deadline()
	}
	return p
}

// Propose judges a call and returns at once, with the status [Allowed] or
// [Pending]; a denial by policy is [ErrBlocked]. The call runs only through
// [Gate.Claim], which another process may do, so nobody has to stay and wait.
func (g *Gate) Propose(ctx context.Context, call Call, opts ...Option) (Proposal, error) {
	o, id := optionsOf(opts), newID()
	if o.Key != "" && g.backend == nil {
		id = digest(fmt.Appendf(nil, "%q%q", call.Agent, o.Key))[:len(id)]
		if earlier, err := g.proposedBefore(ctx, id, call); !errors.Is(err, ErrNotFound) {
			return earlier, err
		}
	}
	call, verdict, err := g.receive(ctx, id, call, o)
	if err != nil {
		return Proposal{}, err
	}
	if g.backend != nil {
		return g.proposeRemotely(ctx, call, verdict, o)
	}
	held, err := g.open(g.newRequest(id, call, verdict))
	if errors.Is(err, ErrConflict) {
		return g.proposedBefore(ctx, id, call)
	} else if err != nil {
		return Proposal{}, err
	}
	return held.request().proposal(), nil
}

func (g *Gate) proposedBefore(ctx context.Context, id string, call Call) (Proposal, error) {
	_, req, err := g.find(ctx, id)
	if err != nil {
		return Proposal{}, err
	}
	if req.Fingerprint != call.Fingerprint() {
		return Proposal{}, fmt.Errorf("%w: its idempotency key was used for another call", ErrInvalid)
	}
	return req.proposal(), nil
}

// findOwn is find for an agent, to whom others' requests do not exist.
func (g *Gate) findOwn(ctx context.Context, agent, id string) (*hold, *Request, error) {
	if err := g.admit(ctx); err != nil {
		return nil, nil, err
	}
	held, req, err := g.find(ctx, id)
	if err == nil && req.Call.Agent != agent {
		err = ErrNotFound
	}
	return held, req, err
}

// Proposal returns where one of an agent's calls stands, or [ErrNotFound].
func (g *Gate) Proposal(ctx context.Context, agent, id string) (Proposal, error) {
	if g.backend != nil {
		return g.backend.Proposal(ctx, agent, id)
	}
	_, req, err := g.findOwn(ctx, agent, id)
	if err != nil {
		return Proposal{}, err
	}
	return req.proposal(), nil
}

// Wait blocks until a call is no longer pending. If ctx ends first it returns
// ctx's error, and the request stays as it is.
func (g *Gate) Wait(ctx context.Context, agent, id string) (Proposal, error) {
	if g.backend != nil {
		return g.backend.Wait(ctx, agent, id)
	}
	held, req, err := g.findOwn(ctx, agent, id)
	if err != nil {
		return Proposal{}, err
	}
	if held != nil {
		select {
		case <-held.resolved:
		case <-ctx.Done():
			err = ctx.Err()
		case <-g.closing.Done():
			err = ErrClosed
		}
		req = held.request()
	}
	if req.Status != Pending {
		err = nil
	}
	return req.proposal(), err
}

// Claim takes over an agent's request that has no caller, and goes on as
// [Gate.Ask] would. For a request that has ended it returns the reason.
func (g *Gate) Claim(ctx context.Context, agent, id string, opts ...Option) (*ApprovedCommand, error) {
	if g.backend != nil {
		return g.claimRemotely(ctx, agent, id, optionsOf(opts))
	}
	held, req, err := g.findOwn(ctx, agent, id)
	if err != nil {
		return nil, err
	}
	if held == nil {
		return nil, req.refusal()
	}
	if err := g.adopt(ctx, held); err != nil {
		return nil, err
	}
	return g.await(ctx, held, optionsOf(opts))
}

// Withdraw makes sure that a call which has not been claimed never runs. It
// returns [ErrSpent] if it is too late for that.
func (g *Gate) Withdraw(ctx context.Context, agent, id string) error {
	if g.backend != nil {
		return g.backend.Withdraw(ctx, agent, id)
	}
	held, req, err := g.findOwn(ctx, agent, id)
	if err != nil {
		return err
	}
	if held != nil {
		held.mu.Lock()
		defer held.mu.Unlock()
		g.close(held, "its agent withdrew it")
		req = new(Request)
		// Another gate would go by the store, which may have failed.
		if *req, err = g.store.Request(ctx, id); err != nil || req.Open() {
			return errors.Join(errors.New("the gate could not record the withdrawal"), err)
		}
	}
	if err := req.refusal(); errors.Is(err, ErrSpent) {
		return err
	}
	return nil
}

// Report records how a claimed call went, for an executor that got it through
// [ApprovedCommand.Release] or whose gate died. A nil failure is a success.
// Repeating a report is harmless; contradicting one is [ErrInvalid].
func (g *Gate) Report(ctx context.Context, agent, id string, failure error) error {
	if g.backend != nil {
		return g.backend.Report(ctx, agent, id, failure)
	}
	outcome, why := Succeeded, ""
	if failure != nil {
		outcome, why = Failed, failure.Error()
	}
	for {
		_, req, err := g.findOwn(ctx, agent, id)
		switch {
		case err != nil || req.Outcome == outcome:
			return err
		case req.Outcome != Released && req.Outcome != Unknown:
			return fmt.Errorf("%w: only a claimed call can be reported, and only once", ErrInvalid)
		}
		if err := g.finishRequest(*req, outcomeRecord(id, req.Call, outcome, why)); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}
