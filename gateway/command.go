package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// freshFor is how long after the gate made a command its verdict is taken as current.
const freshFor = time.Second

// An ApprovedCommand is a call that may run, once. Only a gate can make a
// usable one, and nothing can change its arguments. Copies share the one use.
//
// Spend it with Run or Release, or give it up with Discard.
type ApprovedCommand struct {
	*approval
}

type approval struct {
	gate     *Gate
	id       string
	call     Call
	seen     []string // the rules that it tripped when it was judged
	decision Decision // zero if no person was asked
	record   func(outcome Record)
	made     time.Time
	spent    atomic.Bool
}

func (g *Gate) newCommand(id string, call Call, seen []string, decision Decision, record func(Record)) *ApprovedCommand {
	return &ApprovedCommand{&approval{gate: g, id: id, call: call, seen: seen, decision: decision, record: record, made: now()}}
}

// ID names the call in the audit log, and can serve as an idempotency key.
func (c *ApprovedCommand) ID() string { return c.id }

// Call returns a copy of the call, with the approver's edit if there was one.
func (c *ApprovedCommand) Call() Call { return c.call.clone() }

// Approver returns who approved the call, and false if policy allowed it.
func (c *ApprovedCommand) Approver() (Approver, bool) { return c.decision.By, c.decision.Approve }

// Edited reports whether the approver changed the arguments. Tell the agent if so.
func (c *ApprovedCommand) Edited() bool { return c.decision.Args != nil }

// Run spends the command: it calls execute, records the outcome and returns
// execute's error. It does not call execute if the command is spent, if ctx has
// ended, or if policy now refuses the call.
func (c *ApprovedCommand) Run(ctx context.Context, execute func(context.Context, Call) error) error {
	if err := c.begin(ctx); err != nil {
		return err
	}
	outcome, why := Unknown, "the executor panicked"
	defer func() { c.finish(outcome, why) }()
	err := execute(context.WithValue(ctx, decisionKey{}, c.decision), c.Call())
	switch {
	case err == nil:
		outcome, why = Succeeded, ""
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		why = "its caller left while it ran"
	default:
		outcome, why = Failed, err.Error()
	}
	return err
}

// Release spends the command on an executor that will not report back, such as
// a coding agent behind a hook. It refuses what Run would refuse.
func (c *ApprovedCommand) Release(ctx context.Context) (Call, error) {
	if err := c.begin(ctx); err != nil {
		return Call{}, err
	}
	c.finish(Released, "")
	return c.Call(), nil
}

// Discard gives the command up, if it is still unspent, and records why.
func (c *ApprovedCommand) Discard(why string) {
	if c.take() == nil {
		c.finish(NotRun, why)
	}
}

func (c *ApprovedCommand) take() error {
	if c == nil || c.approval == nil {
		return fmt.Errorf("%w: no gate approved this command", ErrInvalid)
	}
	if c.spent.Swap(true) {
		return ErrSpent
	}
	return nil
}

func (c *ApprovedCommand) begin(ctx context.Context) error {
	if err := c.take(); err != nil {
		return err
	}
	err := callerGone(ctx)
	switch age := now().Sub(c.made).Abs(); {
	case err != nil:
	case age > claimWindow:
		err = fmt.Errorf("%w: the approval lapsed", ErrCancelled)
	case age > freshFor || c.gate.Paused() != nil:
		_, err = c.gate.recheck(c.call, c.seen, c.decision.Approve)
	}
	if err != nil {
		c.finish(NotRun, err.Error())
	}
	return err
}

func (c *ApprovedCommand) finish(outcome Outcome, why string) {
	c.record(outcomeRecord(c.id, c.call, outcome, why))
}

func outcomeRecord(id string, call Call, outcome Outcome, why string) Record {
	record := newRecord(RecordFinished, id, call)
	record.Outcome, record.Reason = outcome, keptText(why)
	return record
}

// saveOutcome is finishRequest for the gate that ran the call, whose lease covers
// it until the outcome is in the log.
func (g *Gate) saveOutcome(req Request, record Record) {
	save := func() error {
		err := g.finishRequest(req, record)
		if errors.Is(err, ErrConflict) { // another gate took this one for dead
			g.journal.appendOutcome(record)
			return nil
		}
		return err
	}
	if err := save(); err != nil {
		g.warn("record an outcome", err)
		g.owe(req.ID, save)
	}
}

// finishRequest saves the outcome of a spent request.
func (g *Gate) finishRequest(req Request, record Record) error {
	req.Outcome, req.Error = record.Outcome, record.Reason
	req.Version++
	if err := g.journal.commit(Change{Request: &req, Records: []Record{record}}); err != nil {
		return err
	}
	if req.InHistory() {
		g.queue.publish(Event{Kind: EventUpdated, Request: &req})
	}
	return nil
}
