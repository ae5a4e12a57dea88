// Package agent is a tool-use loop that stops for a person before each
// sensitive tool.
//
// [Agent.Run] goes as far as it can and returns. A suspended run is only data in
// the gate's store, so any process with the same agent can carry it on: one run
// with [Agent.Finish], or all of them with [Agent.Serve].
//
// No tool call runs twice. If a process dies inside one, nobody knows whether it
// took effect, so the run is parked until [Agent.Settle] says what happened.
package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/gateway"
)

// Config is what an agent is made from. Only Name and Model are required.
type Config struct {
	// Name is who approvers see asking. Agents of one name on one store share their runs.
	Name   string
	Model  Model
	System string
	Tools  []Tool
	// NeedsApproval says whether a person must approve a call. Nil means that
	// they must unless the tool is [Safe]. It must give the same answer in every process.
	NeedsApproval func(tool Tool, args json.RawMessage) bool
	// Gate configures the agent's gate, whose store also keeps the runs. Its
	// policy can block or hold more calls than NeedsApproval does, but not fewer.
	Gate gateway.Config

	// MaxSteps limits how often one run asks the model. Zero means 25.
	MaxSteps int
	// Workers limits how many runs [Agent.Serve] works on at once. Zero means 16.
	Workers int
	// Lease is how long a dead process keeps a run from the others. A live one
	// renews it, however slow its model or tool. Zero means 30 seconds.
	Lease time.Duration

	// Audit gets each event, and a tool runs only once its own are recorded. If
	// Audit fails, so does the run.
	Audit Sink
	// OnEvent gets each event after Audit, on the goroutine that drives the run.
	OnEvent func(Event, Run)
}

// An Agent starts and continues runs. It is safe for concurrent use.
type Agent struct {
	config  Config
	gate    *gateway.Gate
	log     *slog.Logger
	driving sync.Map    // the leases that this agent holds, by run
	wake    chan string // tells Serve of a run sooner than its next scan would
}

// New returns an agent, with a running gate.
func New(ctx context.Context, config Config) (*Agent, error) {
	if config.Name == "" || config.Model == nil {
		return nil, errors.New("an agent needs a Name and a Model")
	}
	if config.MaxSteps < 0 || config.Workers < 0 || config.Lease != 0 && config.Lease < time.Millisecond {
		return nil, errors.New("an agent's MaxSteps and Workers cannot be negative, nor its Lease under a millisecond")
	}
	config.MaxSteps, config.Workers = cmp.Or(config.MaxSteps, 25), cmp.Or(config.Workers, 16)
	config.Lease = cmp.Or(config.Lease, 30*time.Second)
	if config.NeedsApproval == nil {
		config.NeedsApproval = func(tool Tool, _ json.RawMessage) bool { return tool.Risk != Safe }
	}
	a := &Agent{config: config, log: cmp.Or(config.Gate.Logger, slog.Default()), wake: make(chan string, 256)}
	a.config.Tools = nil
	for _, tool := range config.Tools {
		if tool.Schema == nil {
			tool.Schema = []byte(`{"type":"object","properties":{}}`)
		}
		if err := tool.check(); err != nil {
			return nil, err
		}
		if _, taken := a.tool(tool.Name); taken {
			return nil, fmt.Errorf("two tools are named %s", tool.Name)
		}
		a.config.Tools = append(a.config.Tools, tool)
	}
	config.Gate.Policy = a.policy(config.Gate.Policy)
	var err error
	if a.gate, err = gateway.New(ctx, config.Gate); err != nil {
		return nil, err
	}
	return a, nil
}

// Gate returns the gate where the agent's requests wait to be decided.
func (a *Agent) Gate() *gateway.Gate { return a.gate }

// Close closes the gate. Unfinished runs stay in the store.
func (a *Agent) Close() error { return a.gate.Close() }

func (a *Agent) tool(name string) (Tool, bool) {
	i := slices.IndexFunc(a.config.Tools, func(t Tool) bool { return t.Name == name })
	if i < 0 {
		return Tool{}, false
	}
	return a.config.Tools[i], true
}

// policy adds NeedsApproval to the application's rules, where it counts as one more.
func (a *Agent) policy(rules gateway.Policy) gateway.Policy {
	if rules == nil {
		rules = gateway.Rules()
	}
	return func(call gateway.Call) gateway.Verdict {
		verdict := rules(call)
		tool, known := a.tool(call.Tool)
		unmatched := verdict.Action == gateway.Ask && verdict.Rule == gateway.DefaultRule
		switch {
		case !known || call.Agent != a.config.Name || verdict.Action == gateway.Deny:
		case !a.config.NeedsApproval(tool, call.Args):
			if unmatched {
				return gateway.Verdict{Action: gateway.Allow, Rule: "safe", Reason: "it needs no approval"}
			}
		case unmatched || verdict.Action == gateway.Allow:
			return gateway.Verdict{Action: gateway.Ask, Rule: "sensitive", Reason: tool.Name + " needs a person's approval"}
		default:
			verdict.Causes = nil // so that no grant lifts it
		}
		return verdict
	}
}

// Run starts a run and returns once it has finished, is suspended or is parked.
// Earlier is the conversation so far, if there is one.
//
// If ctx ends first, the run is cancelled. A run that failed or was cancelled
// comes with an error that wraps [ErrFailed] or [ErrCancelled]. Any other error
// is the store's or the gate's, and leaves the run to be resumed.
func (a *Agent) Run(ctx context.Context, prompt string, earlier ...Message) (Run, error) {
	run, held, err := a.create(ctx, prompt, earlier)
	if err != nil {
		return Run{}, err
	}
	return (&driver{Agent: a, run: run, lease: held, cancels: true}).drive(ctx)
}

// Start stores a new run and returns its id, for [Agent.Serve] or [Agent.Finish] to carry out.
func (a *Agent) Start(ctx context.Context, prompt string, earlier ...Message) (id string, err error) {
	run, held, err := a.create(ctx, prompt, earlier)
	if err != nil {
		return "", err
	}
	held.release(ctx)
	a.nudge(run.ID)
	return run.ID, nil
}

func (a *Agent) create(ctx context.Context, prompt string, earlier []Message) (Run, *lease, error) {
	if prompt == "" {
		return Run{}, nil, errors.New("a run needs a prompt")
	}
	if err := ctx.Err(); err != nil {
		return Run{}, nil, fmt.Errorf("%w: %w", ErrCancelled, err)
	}
	run := Run{ID: "run_" + rand.Text(), Status: Running, Messages: slices.Concat(earlier, []Message{{Role: User, Text: prompt}})}
	started := a.event(RunStarted, run)
	if err := a.audit(ctx, started); err != nil {
		return Run{}, nil, err
	}
	held := a.newLease(run.ID)
	if err := held.save(ctx, run); err != nil {
		return Run{}, nil, err
	}
	a.announce(started, run)
	return run, held, nil
}

// Resume carries a run on as far as it can go now. It returns at once if the run
// still waits for a person, or if another process is working on it.
//
// Its errors are those of [Agent.Run], but the end of ctx cancels nothing: Resume
// lets a running tool finish, and leaves the run for later.
func (a *Agent) Resume(ctx context.Context, id string) (Run, error) {
	undecided := ""
	held, err := a.acquire(ctx, id, func(t ticket) (bool, error) {
		if t.Status != Suspended || !t.free() {
			return t.abandoned(), nil
		}
		proposal, err := a.gate.Proposal(ctx, a.config.Name, t.Request)
		if proposal.Status == gateway.Pending {
			undecided = t.Request
		} else if errors.Is(err, gateway.ErrNotFound) {
			err = nil
		}
		return undecided == "", err
	})
	if err != nil {
		return Run{}, err
	}
	run, err := a.Get(ctx, id)
	if held == nil || run.Status.Finished() {
		if run.Status == Suspended && run.Request != undecided {
			run.Status = Running // its holder has not saved that yet
		}
		return run, cmp.Or(err, run.err())
	} else if err != nil {
		held.release(ctx)
		return run, err
	}
	return (&driver{Agent: a, run: run, lease: held}).drive(ctx)
}

// Cancel ends a run for good, and withdraws its request. A tool that is running
// has its context cancelled: at once in this process, and within a third of the
// lease in another. Cancelling a finished run does nothing.
func (a *Agent) Cancel(ctx context.Context, id string) error {
	for {
		// One write takes the run and ends it, so a driver that finds it lost also finds it ended.
		bid, err := a.bid(ctx, id)
		if err != nil {
			return err
		}
		run, err := a.Get(ctx, id)
		if err != nil || bid == nil || run.Status.Finished() {
			return err
		}
		err = (&driver{Agent: a, run: run, lease: bid}).end(ctx, Cancelled, ErrCancelled)
		if driving, ok := a.driving.Load(id); ok && err == nil {
			driving.(*lease).lose()
		}
		if !errors.Is(err, errLost) {
			return err
		}
	}
}

// Settle records what became of the tool call that a parked run was making, and
// frees the run to be resumed. The model is told output, or else failure. The
// call is not made again, though the model may ask for a new one.
func (a *Agent) Settle(ctx context.Context, id, output string, failure error) error {
	run, err := a.Get(ctx, id)
	if err != nil {
		return err
	}
	notParked := fmt.Errorf("run %s: %w", id, ErrNotParked)
	if run.Status != Parked {
		return notParked
	}
	// The request tells this parking from a later one.
	held, err := a.acquire(ctx, id, func(t ticket) (bool, error) {
		return t.Status == Parked && t.Request == run.Request && t.free(), nil
	})
	if err != nil || held == nil {
		return cmp.Or(err, notParked)
	}
	defer a.nudge(id)
	defer held.release(ctx)
	// The gate refuses this if it has the outcome, or will mark it unknown.
	_ = a.gate.Report(ctx, a.config.Name, run.Request, failure)
	d := &driver{Agent: a, run: run, lease: held}
	finished := d.outcomeEvent(failure)
	if err := a.audit(ctx, finished); err != nil {
		return err
	}
	return d.answer(ctx, finished, "", output, failure)
}
