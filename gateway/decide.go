package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"
)

// A Result is what a decision did.
type Result struct {
	Request Request
	// Grants are those that [Decision.Remember] made.
	Grants []Grant
	// Cleared lists the other pending requests that those grants approved.
	Cleared []string
}

// Decide ends a pending request. The decision is on disk before any caller wakes.
//
// The first decision stands: a later one gets [ErrResolved], and a result that
// says how the request ended and who decided. After any other error the request
// is still pending. An edit that policy denies gives [ErrBlocked].
func (g *Gate) Decide(ctx context.Context, id string, decision Decision) (Result, error) {
	if g.closing.Err() != nil {
		return Result{}, ErrClosed
	}
	decision.Args = bytes.Clone(decision.Args)
	if err := decision.check(); err != nil {
		return Result{}, err
	}
	held, req, err := g.find(ctx, id)
	switch {
	case err != nil:
		return Result{}, err
	case req.Status == Allowed:
		return Result{}, ErrNotFound
	case held == nil:
		return Result{Request: *req}, req.resolved()
	}
	result, err := g.decide(held, decision)
	if err == nil && len(result.Grants) > 0 {
		result.Cleared = g.clearGranted(decision.By)
	}
	return result, err
}

func (d Decision) check() error {
	switch {
	case d.By.Name == "":
		return fmt.Errorf("%w: it must name the approver", ErrBadDecision)
	case len(d.Reason) > maxTextBytes || !utf8.ValidString(d.Reason):
		return fmt.Errorf("%w: the reason must be UTF-8 of at most %d bytes", ErrBadDecision, maxTextBytes)
	case !d.Approve && (d.Args != nil || d.Remember != nil):
		return fmt.Errorf("%w: only an approval can carry an edit or a grant", ErrBadDecision)
	case d.Args != nil && d.Remember != nil:
		return fmt.Errorf("%w: an edit cannot carry a grant, which would cover the call as it was", ErrBadDecision)
	case d.Args != nil:
		return CheckObject(d.Args)
	}
	return nil
}

func (r *Request) resolved() error {
	if r.Decision.By.Name == "" {
		return fmt.Errorf("%w: %s", ErrResolved, r.Status)
	}
	return fmt.Errorf("%w: %s by %s", ErrResolved, r.Status, r.Decision.By)
}

func (g *Gate) decide(held *hold, decision Decision) (Result, error) {
	held.mu.Lock()
	defer held.mu.Unlock()
	for {
		result, err := g.tryToDecide(held, decision)
		if err == nil {
			g.journal.tally.decision(&result.Request)
		}
		if !errors.Is(err, errStale) {
			return result, err
		}
	}
}

func (g *Gate) tryToDecide(held *hold, decision Decision) (Result, error) {
	g.expire(held)
	req := held.request()
	if req.Status != Pending {
		return Result{Request: *req}, req.resolved()
	}
	if err := decision.fits(req.Call); err != nil {
		return Result{}, err
	}

	var editVerdict Verdict
	if decision.Args != nil {
		edited := req.Call.withArgs(decision.Args)
		if edited.Fingerprint() == held.fingerprint {
			decision.Args = nil
		} else if editVerdict = g.Judge(edited); editVerdict.Action == Deny {
			return Result{}, fmt.Errorf("the edit is %w", editVerdict.blocked())
		} else if err := g.checkArgs(edited); err != nil {
			return Result{}, fmt.Errorf("the edit is %w", err)
		}
	}
	next, record := g.decided(held, decision)
	next.EditRules = editVerdict.rules()
	change := Change{Records: []Record{record}, Sync: true}
	save := func(change Change) error {
		if err := g.save(held, next, change); err != nil {
			return fmt.Errorf("the gate could not record the decision, so the request still waits: %w", err)
		}
		return nil
	}
	if decision.Remember == nil {
		err := save(change)
		if err == nil && !decision.Approve {
			held.denial = (&Request{Status: Denied, Decision: decision}).refusal()
		}
		return Result{Request: *next}, err
	}
	grants, err := decision.Remember.grantsFor(req, decision.By)
	if err == nil {
		err = g.addGrants(grants, change, save)
	}
	return Result{Request: *next, Grants: grants}, err
}

// decided returns the state that a decision leads to, and its record.
func (g *Gate) decided(held *hold, decision Decision) (*Request, Record) {
	next := *held.request()
	next.Status, next.ResolvedAt, next.Decision = Denied, now(), decision
	if decision.Approve {
		next.Status = Approved
	}
	record := newRecord(string(next.Status), held.id, next.Call)
	record.By, record.Reason = decision.By, keptText(cmp.Or(decision.Answer, decision.Reason))
	if decision.Args != nil {
		g.settings.Load().addArgs(&record, decision.Args)
	}
	return &next, record
}
