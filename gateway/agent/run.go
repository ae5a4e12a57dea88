package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
)

// Why a run ended without an answer, or cannot be changed.
var (
	ErrFailed    = errors.New("the run failed")
	ErrCancelled = errors.New("the run was cancelled")
	ErrStepLimit = errors.New("it reached its step limit")
	ErrNotParked = errors.New("it is not parked")
)

// A Status says where a run stands.
type Status string

// The statuses. The last three are final.
const (
	Running   Status = "running"   // a process is working on it, or the next runner will
	Suspended Status = "suspended" // it waits for a person's decision
	Parked    Status = "parked"    // it waits for [Agent.Settle]
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Finished reports whether the status is final.
func (s Status) Finished() bool { return s == Completed || s == Failed || s == Cancelled }

// A Run is one task, from its prompt to the model's answer.
type Run struct {
	// ID is also the session of the run's calls at the gate.
	ID     string `json:"id"`
	Status Status `json:"status"`
	// Output is the model's answer, once the run is completed.
	Output string `json:"output,omitzero"`
	// Error says why the run failed, was cancelled or is parked.
	Error string `json:"error,omitzero"`
	// Request is the gate's id for the call that the run is suspended or parked on.
	Request string `json:"request,omitzero"`
	// Steps counts the model's replies.
	Steps int `json:"steps,omitzero"`
	// Messages hold true arguments and results, so the store drops them when the
	// run finishes. Only the call that finishes it, and OnEvent, get them then.
	Messages []Message `json:"messages,omitzero"`
}

// Call returns the tool call that the run is at, or nil if there is none.
func (r Run) Call() *ToolCall {
	if i := r.callIndex(); i >= 0 {
		return &r.Messages[len(r.Messages)-1].Calls[i]
	}
	return nil
}

func (r Run) callIndex() int {
	if len(r.Messages) == 0 {
		return -1
	}
	return slices.IndexFunc(r.Messages[len(r.Messages)-1].Calls, func(call ToolCall) bool { return call.Result == nil })
}

// snapshot returns a copy that the run's later steps leave alone.
func (r Run) snapshot() Run {
	r.Messages = slices.Clone(r.Messages)
	last := &r.Messages[len(r.Messages)-1]
	last.Calls = slices.Clone(last.Calls)
	return r
}

func (r Run) err() error {
	switch r.Status {
	case Failed:
		return fmt.Errorf("%w: %s", ErrFailed, r.Error)
	case Cancelled:
		return ErrCancelled
	default:
		return nil
	}
}

// A run is two items. The small one, its ticket, exists only until the run
// finishes, so runners never read a finished run or an idle one's messages.
func (a *Agent) runKind() string    { return "run/" + a.config.Name }
func (a *Agent) ticketKind() string { return "ticket/" + a.config.Name }

// A model's message and a tool's output are kept whatever is wrong with them.
var verbatim = json.JoinOptions(jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func (a *Agent) runItem(run Run) (gateway.Item, error) {
	if run.Status.Finished() {
		run.Messages = nil
	}
	value, err := json.Marshal(run, verbatim)
	return gateway.Item{Kind: a.runKind(), Key: run.ID, Value: value}, err
}

// Get returns a run as it is stored, or [gateway.ErrNotFound].
func (a *Agent) Get(ctx context.Context, id string) (Run, error) {
	run, _, err := a.read(ctx, id)
	return run, err
}

func (a *Agent) read(ctx context.Context, id string) (run Run, item gateway.Item, err error) {
	if item, err = a.gate.Store().Item(ctx, a.runKind(), id); err == nil {
		err = json.Unmarshal(item.Value, &run, verbatim)
	}
	if err != nil {
		return Run{}, item, fmt.Errorf("read run %s: %w", id, err)
	}
	return run, item, nil
}

// Unfinished returns the status of each run that has not finished, by id.
func (a *Agent) Unfinished(ctx context.Context) (map[string]Status, error) {
	tickets, err := a.tickets(ctx)
	statuses := map[string]Status{}
	for id, t := range tickets {
		statuses[id] = t.Status
	}
	return statuses, err
}

// Delete removes a finished run, and with it its output, from the store.
func (a *Agent) Delete(ctx context.Context, id string) error {
	run, item, err := a.read(ctx, id)
	if err != nil {
		return err
	}
	if !run.Status.Finished() {
		return fmt.Errorf("run %s is %s; cancel it first", id, run.Status)
	}
	_, err = a.gate.Store().Commit(ctx, gateway.Change{Remove: []gateway.Item{item}, Wipe: true})
	return err
}
