package mcp

import (
	"context"
	stdjson "encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
)

const (
	awaitTool = "airlock/await_approval"
	// toldFor is how long after an agent was told "pending" a retry still learns how that request ended.
	toldFor = time.Hour

	defaultAwait = 30 * time.Second
	// longestAwait is under the 60 s that the least patient clients give a call.
	longestAwait = 50 * time.Second
)

func (g *Gateway) patience(agent string) (limit time.Duration, limited bool) {
	if g.config.Patience == nil {
		return 0, false
	}
	return g.config.Patience(agent)
}

// told has the id of each request that its agent was told is pending, by fingerprint.
type told struct{ sync.Map }

// askBriefly is Ask with patience. A retry hears of a denial or a timeout once, rather than asking anew.
// One that is now allowed ends its request, which would go on telling the agent to make the call again.
func (g *Gateway) askBriefly(ctx context.Context, call gateway.Call, opts ...gateway.Option) (*gateway.ApprovedCommand, error) {
	gate, key := g.config.Gate, call.Fingerprint()
	if id, ok := g.told.LoadAndDelete(key); ok {
		switch earlier, _ := gate.Proposal(ctx, call.Agent, id.(string)); {
		case earlier.Status == gateway.Denied || earlier.Status == gateway.TimedOut:
			return gate.Claim(ctx, call.Agent, earlier.ID)
		case gate.Judge(call).Action != gateway.Allow:
		case earlier.Status == gateway.Approved && earlier.Outcome == "":
			return gate.Claim(ctx, call.Agent, earlier.ID)
		case earlier.Status == gateway.Pending:
			if err := gate.Withdraw(ctx, call.Agent, earlier.ID); err != nil {
				return nil, err
			}
		}
	}
	command, err := gate.Ask(ctx, call, opts...)
	if pending, ok := errors.AsType[*gateway.PendingError](err); ok {
		g.told.Store(key, pending.ID)
		time.AfterFunc(toldFor, func() { g.told.CompareAndDelete(key, pending.ID) })
	}
	return command, err
}

func pendingResult(t *tool, pending *gateway.PendingError) answer {
	data, _ := json.Marshal(struct {
		Status    gateway.Status `json:"status"`
		ID        string         `json:"approval_id"`
		Tool      string         `json:"tool"`
		ExpiresAt time.Time      `json:"expires_at,omitzero"`
		Executes  bool           `json:"execute_on_approve"`
		Message   string         `json:"message"`
	}{gateway.Pending, pending.ID, t.fullName, pending.ExpiresAt, false,
		"This call has NOT run: it waits for a person's approval. Wait with airlock_await_approval, or do other work, and then make exactly the same call again to run it."})
	// A client rejects a result that does not fit the tool's output schema, unless it is an error.
	if t.listing().hasOutputSchema {
		return newAnswer("result", TextResult(string(data))).with("isError", []byte("true"))
	}
	return newAnswer("result", DataResult(data))
}

// judgeAwait allows the tool to an agent that can be told "pending", unless a rule denies it.
func (g *Gateway) judgeAwait(call gateway.Call, verdict gateway.Verdict) gateway.Verdict {
	if _, limited := g.patience(call.Agent); limited && (verdict.Action == gateway.Ask || verdict.Rule == "default") {
		return gateway.Verdict{Action: gateway.Allow, Rule: "approvals.mode", Reason: "an agent may wait for its own requests"}
	}
	return verdict
}

func (g *Gateway) mayAwait(agent string) bool {
	_, limited := g.patience(agent)
	verdict := g.config.Gate.Judge(gateway.Call{Agent: agent, Tool: awaitTool, Args: []byte("{}")})
	return limited && (verdict.Action == gateway.Allow || g.config.Gate.Paused() != nil)
}

func (g *Gateway) awaitApprovalTool() LocalTool {
	return LocalTool{
		Name:        awaitTool,
		Description: "Wait for a person to decide on calls that came back as pending. It runs nothing: once a call is approved, make exactly that call again.",
		InputSchema: []byte(`{"type":"object","properties":{` +
			`"id":{"type":"string","description":"The approval_id of a pending call."},` +
			`"ids":{"type":"array","items":{"type":"string"},"minItems":1,"maxItems":50,"description":"Several, instead of id."},` +
			`"wait_for":{"type":"string","enum":["any","all"],"description":"With ids: return when any (the default) or all are decided."},` +
			`"wait_seconds":{"type":"number","minimum":0,"description":"How long to wait: 30 by default, 50 at most."}}}`),
		Run: g.awaitApproval,
	}
}

// A standing is where one request stands, for its agent.
type standing struct {
	ID      string         `json:"id"`
	Tool    string         `json:"tool"`
	Status  gateway.Status `json:"status"`
	Message string         `json:"message"`
}

func (g *Gateway) awaitApproval(ctx context.Context, call gateway.Call) (stdjson.RawMessage, error) {
	args := struct {
		ID      string   `json:"id"`
		IDs     []string `json:"ids"`
		WaitFor string   `json:"wait_for"`
		Seconds float64  `json:"wait_seconds"`
	}{WaitFor: "any", Seconds: defaultAwait.Seconds()}
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return nil, err
	}
	ids := args.IDs
	if (args.ID == "") == (ids == nil) {
		return nil, errors.New("give either id or ids")
	} else if ids == nil {
		ids = []string{args.ID}
	}
	needed := 1
	if args.WaitFor == "all" {
		needed = len(ids)
	}
	if _, _, err := g.standings(ctx, call.Agent, ids); err != nil {
		return nil, err
	}
	g.waitFor(ctx, call.Agent, ids, needed, time.Duration(min(args.Seconds, longestAwait.Seconds())*float64(time.Second)))
	standings, decided, err := g.standings(ctx, call.Agent, ids)
	if err != nil {
		return nil, err
	}
	var result any = standings[0]
	if args.IDs != nil {
		result = map[string]any{"wait_for": args.WaitFor, "done": decided >= needed, "approvals": standings}
	}
	data, err := json.Marshal(result, json.Deterministic(true))
	return DataResult(data), err
}

func (g *Gateway) waitFor(ctx context.Context, agent string, ids []string, needed int, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	over := make(chan struct{}, len(ids))
	for _, id := range ids {
		go func() {
			_, _ = g.config.Gate.Wait(ctx, agent, id) // it is looked up afterwards
			over <- struct{}{}
		}()
	}
	for range needed {
		<-over
	}
}

func (g *Gateway) standings(ctx context.Context, agent string, ids []string) (standings []standing, decided int, err error) {
	for _, id := range ids {
		p, err := g.config.Gate.Proposal(ctx, agent, id)
		if errors.Is(err, gateway.ErrNotFound) {
			return nil, 0, errors.New("this agent has no request with that id")
		} else if err != nil {
			return nil, 0, err
		}
		if standings = append(standings, standing{p.ID, p.Tool, p.Status, advice(p)}); p.Status != gateway.Pending {
			decided++
		}
	}
	return standings, decided, nil
}

func advice(p gateway.Proposal) string {
	switch {
	case p.Status == gateway.Pending:
		return "Nobody has decided yet, and the call has not run."
	case p.Status == gateway.Denied && p.Reason != "":
		return "A person denied the call: " + p.Reason
	case p.Status == gateway.Denied:
		return "A person denied the call."
	case p.Status == gateway.TimedOut, p.Status == gateway.Cancelled, p.Outcome == gateway.NotRun:
		return "The request has ended, and the call did not run."
	case p.Outcome != "":
		return "The approval has been used. Making the call again would be a new request."
	case p.Edited:
		return "Approved with changed arguments, but NOT run yet. Make exactly your original call again to run it as changed."
	}
	return "Approved, but NOT run yet. Make exactly the same call again to run it."
}
