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
