package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/airlock/airlock/gateway"
)

// A Kind says what an event is about.
type Kind string

// The kinds of event.
const (
	RunStarted        Kind = "run.started"
	ApprovalRequested Kind = "approval.requested"
	ApprovalDecided   Kind = "approval.decided" // Status is a [gateway.Status]
	ToolStarted       Kind = "tool.started"
	ToolFinished      Kind = "tool.finished" // Status is a [gateway.Outcome]
	RunParked         Kind = "run.parked"
	RunCompleted      Kind = "run.completed"
	RunFailed         Kind = "run.failed"
	RunCancelled      Kind = "run.cancelled"
)

// An Event is one thing that happened in a run. It is redacted, and holds no
// prompt and no output of a tool or the model.
type Event struct {
	Time  time.Time `json:"time"`
	Kind  Kind      `json:"event"`
	Agent string    `json:"agent"`
	Run   string    `json:"run"`
	// Request is the gate's id for the call, as [gateway.Gate.Decide] takes it.
	Request string `json:"request,omitzero"`
	Tool    string `json:"tool,omitzero"`
	// Args is an excerpt. Show an approver the request itself, from [gateway.Gate.Pending].
	Args   json.RawMessage `json:"args,omitzero"`
	Status string          `json:"status,omitzero"`
	// By and Edited describe an approval.
	By     gateway.Approver `json:"by,omitzero"`
	Edited bool             `json:"edited,omitzero"`
	// Detail is a reason or an error.
	Detail string `json:"detail,omitzero"`
}

func (a *Agent) event(kind Kind, run Run) Event {
	return Event{Time: time.Now().UTC(), Kind: kind, Agent: a.config.Name, Run: run.ID, Request: run.Request}
}

func (d *driver) callEvent(kind Kind) Event {
	event, call := d.event(kind, d.run), d.run.Call()
	if event.Tool = fmt.Sprintf("%.64s", call.Name); kind != ToolFinished {
		event.Args = d.excerpt(cmp.Or(call.Edit, call.Args))
	}
	return event
}

// decidedEvent takes a nil cmd if the call was not released.
func (d *driver) decidedEvent(proposal gateway.Proposal, cmd *gateway.ApprovedCommand) Event {
	event := d.callEvent(ApprovalDecided)
	if event.Status = string(proposal.Status); proposal.Status == gateway.Denied {
		event.Detail = gateway.RedactText(proposal.Reason)
	}
	if cmd != nil {
		event.By, _ = cmd.Approver()
		event.Edited = cmd.Edited()
	}
	return event
}

func (d *driver) outcomeEvent(failure error) Event {
	event := d.callEvent(ToolFinished)
	if event.Status = string(gateway.Succeeded); failure != nil {
		event.Status, event.Detail = string(gateway.Failed), errorText(failure)
	}
	return event
}

// excerpt takes arguments that the gate has accepted.
func (a *Agent) excerpt(args string) json.RawMessage {
	excerpt, _ := a.gate.Redactor().Excerpt([]byte(args))
	return excerpt
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprintf("%.2000s", gateway.RedactText(err.Error()))
}

func (a *Agent) audit(ctx context.Context, event Event) error {
	if a.config.Audit == nil {
		return nil
	}
	if err := a.config.Audit.Record(context.WithoutCancel(ctx), event); err != nil {
		return fatalError{fmt.Errorf("the audit sink failed: %w", err)}
	}
	return nil
}

func (a *Agent) announce(event Event, run Run) {
	if a.config.OnEvent != nil {
		a.config.OnEvent(event, run.snapshot())
	}
}

// emit is for an event that changes nothing in the store.
func (d *driver) emit(ctx context.Context, event Event) error {
	if err := d.audit(ctx, event); err != nil {
		return err
	}
	d.announce(event, d.run)
	return nil
}

func (a *Agent) warn(doing string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		a.log.Error("could not "+doing, "agent", a.config.Name, "error", errorText(err))
	}
}
