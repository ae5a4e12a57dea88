package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/outline"
	"github.com/airlock/airlock/gateway/store/sqlite"
)

const (
	logEntries = 1_000_000
	logAge     = 20 * 24 * time.Hour
	// lastCalls end the log. They go through a gate, which then dies with one of them running.
	lastCalls = 20_000
)

// A logShape says what a made-up log is of. In any, one call in 2,000 is the agent
// rare's, and one automatic verdict in 500 is a block.
type logShape struct {
	name        string
	heldPercent int
}

// logMarks are places near the start of a log.
type logMarks struct{ deep, oldID string }

// fill writes to the store directly, since a person's decisions would each wait for the disk.
func (shape logShape) fill(ctx context.Context, database string) (marks logMarks, err error) {
	store, err := sqlite.Open(ctx, database)
	if err != nil {
		return marks, err
	}
	defer store.Close()
	random, began := rand.New(rand.NewPCG(1, 2)), time.Now().UTC().Add(-logAge)
	var change gateway.Change
	for n, seq := 0, int64(0); seq < logEntries-2*lastCalls; n++ {
		verdict := madeUpVerdict(random, n, began.Add(logAge/logEntries*time.Duration(seq+int64(len(change.Records)))+time.Duration(random.IntN(1e6))))
		switch {
		case random.IntN(100) < shape.heldPercent || n%4000 == 0:
			addDecided(&change, verdict, random.IntN(20) > 0)
		case n%500 == 1 || n%50_000 == 2:
			verdict.Event = gateway.RecordBlocked
			change.Records = append(change.Records, verdict)
		default:
			change.Records = append(change.Records, verdict, followUp(verdict, gateway.RecordFinished))
		}
		if change.Request == nil && len(change.Records) < 1000 {
			continue
		}
		if seq, err = store.Commit(ctx, change); err != nil {
			return marks, err
		}
		if change = (gateway.Change{}); seq < logEntries/20 {
			marks = logMarks{deep: fmt.Sprintf("%d.%d.0", seq, verdict.Time.UnixNano()), oldID: verdict.ID}
		}
	}
	return marks, burst(ctx, store)
}

func madeUpVerdict(random *rand.Rand, n int, at time.Time) gateway.Record {
	commands := []string{"go test ./internal/cart/part%d/...", "git push origin feature/%d", "rg --files-with-matches 'order_%d' src"}
	args := fmt.Appendf(nil, `{"command":"`+commands[random.IntN(len(commands))]+`"}`, n)
	record := gateway.Record{
		Time: at, Event: gateway.RecordAllowed, ID: fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()), Agent: "coder", Tool: "exec/run",
		Session: fmt.Sprint("session-", n/300), Dir: "/srv/shop", Project: "/srv/shop", Args: args, Digest: fmt.Sprintf("%x", sha256.Sum256(args)), Rule: "exec.default",
	}
	if n%2000 == 0 {
		record.Agent = "rare"
	}
	return record
}

func followUp(verdict gateway.Record, event string) gateway.Record {
	record := gateway.Record{Time: verdict.Time, Event: event, ID: verdict.ID, Agent: verdict.Agent, Tool: verdict.Tool}
	if event == gateway.RecordFinished {
		record.Outcome = gateway.Succeeded
	} else {
		record.By = gateway.Approver{Name: "bench", Via: "cli"}
	}
	return record
}

func addDecided(change *gateway.Change, verdict gateway.Record, approve bool) {
	call := gateway.Call{Agent: verdict.Agent, Tool: verdict.Tool, Args: verdict.Args, Session: verdict.Session, Dir: verdict.Dir, Project: verdict.Project}
	cause := gateway.Cause{Rule: verdict.Rule, Reason: "no rule allows it", Scope: gateway.Scope{Kind: gateway.ScopeCommand, Value: "git push *"}}
	req := &gateway.Request{
		ID: verdict.ID, Code: verdict.ID[:8], Call: call, Fingerprint: verdict.Digest, Status: gateway.Denied, Version: 1,
		Verdict:   gateway.Verdict{Action: gateway.Ask, Rule: cause.Rule, Reason: cause.Reason, Causes: []gateway.Cause{cause}},
		CreatedAt: verdict.Time, ExpiresAt: verdict.Time.Add(gateway.DefaultTimeout), ResolvedAt: verdict.Time,
		Decision: gateway.Decision{Approve: approve, By: gateway.Approver{Name: "bench", Via: "cli"}},
	}
	events := []string{string(gateway.Denied)}
	if approve {
		req.Status, req.Outcome = gateway.Approved, gateway.Succeeded
		events = []string{string(gateway.Approved), gateway.RecordSpent, gateway.RecordFinished}
	}
	verdict.Event = gateway.RecordHeld
	change.Request, change.Records = req, append(change.Records, verdict)
	for _, event := range events {
		change.Records = append(change.Records, followUp(verdict, event))
	}
}

func burst(ctx context.Context, store *sqlite.Store) error {
	allow := gateway.Rules(gateway.Rule{Name: "reads", Match: gateway.Tools("*"), Action: gateway.Allow})
	gate, err := gateway.New(ctx, gateway.Config{Store: store, Name: "home", Sole: true, Settings: gateway.Settings{Policy: allow}})
	if err != nil {
		return err
	}
	defer gate.Close()
	for n := range lastCalls {
		command, err := gate.Ask(ctx, gateway.Call{Agent: "coder", Tool: "read", Args: fmt.Appendf(nil, `{"path":"src/%d.go"}`, n)})
		if err == nil && n > 0 {
			_, err = command.Release(ctx)
		}
		if err != nil {
			return err
		}
	}
	return store.Close() // before the gate can say that it has gone
}

// awaitOutline waits for what a gate would have done as the log grew.
func awaitOutline(ctx context.Context, database string) error {
	store, err := sqlite.Open(ctx, database)
	if err != nil {
		return err
	}
	defer store.Close()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for ; ; time.Sleep(100 * time.Millisecond) {
		if items, err := store.Items(ctx, outline.Kind); err != nil {
			return fmt.Errorf("wait for the gate to outline the log: %w", err)
		} else if len(items) >= logEntries/8192 {
			return nil
		}
	}
}
