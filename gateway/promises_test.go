package gateway_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
)

// A trial drives two gates on one store at random, and notes what they promised.
type trial struct {
	*testing.T
	random *rand.Rand
	gates  map[string]*fixture
	calls  map[string]string // by id, the arguments that may run
	ids    []string
	// By id: a decision was taken; the call must never run again, or at all.
	decided, barred map[string]bool
}

func TestPromisesHoldThroughCrashesAndFullDisks(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			withGate(t, func(t *testing.T, f *fixture) {
				tr := trial{
					T: t, random: rand.New(rand.NewPCG(seed, 0)), gates: map[string]*fixture{"one": f, "another": f.another()},
					calls: map[string]string{}, decided: map[string]bool{}, barred: map[string]bool{},
				}
				tr.propose(f)
				for range 120 {
					tr.step()
				}
				tr.finish()
			})
		})
	}
}

func (tr *trial) step() {
	name := []string{"one", "another"}[tr.random.IntN(2)]
	f, id := tr.gates[name], tr.ids[max(0, len(tr.ids)-1-tr.random.IntN(3))]
	switch n := tr.random.IntN(20); {
	case n < 4:
		tr.propose(f)
	case n < 8:
		tr.decide(f, id)
	case n < 13:
		tr.claim(f, id)
	case n < 14:
		if f.Withdraw(tr.Context(), write.Agent, id) == nil {
			tr.barred[id] = true
		}
	case n < 15:
		f.crash(name)
	case n < 18:
		f.disk.full.Store(n == 15)
	case n < 19:
		_ = f.Pause(ada)
		f.disk.full.Store(false)
		wantError(tr.T, f.Resume(tr.Context(), ada), nil)
	default:
		time.Sleep(time.Duration(tr.random.IntN(45)) * time.Second)
	}
}

func (tr *trial) propose(f *fixture) {
	call, key := write, fmt.Sprint(len(tr.ids)-tr.random.IntN(2))
	call.Args = fmt.Appendf(nil, `{"password": "sesame", "n": %s.0}`, key)
	if proposal, err := f.Propose(tr.Context(), call, gateway.Key(key)); err == nil && !slices.Contains(tr.ids, proposal.ID) {
		tr.ids, tr.calls[proposal.ID] = append(tr.ids, proposal.ID), string(call.Args)
	}
}

func (tr *trial) decide(f *fixture, id string) {
	edit := gateway.Decision{Approve: true, Args: []byte(`{"password": "sesame"}`), By: ada}
	decision := []gateway.Decision{approve, approve, edit, {By: ada}}[tr.random.IntN(4)]
	if _, err := f.Decide(tr.Context(), id, decision); err != nil {
		return
	}
	if tr.decided[id] || tr.barred[id] {
		tr.Error("a request was decided after it had ended")
	}
	tr.decided[id], tr.barred[id] = true, !decision.Approve
	if decision.Args != nil {
		tr.calls[id] = string(decision.Args)
	}
}

func (tr *trial) claim(f *fixture, id string) {
	command, err := f.Claim(tr.Context(), write.Agent, id, gateway.Patience(0))
	if err != nil {
		return
	}
	_ = command.Run(tr.Context(), func(_ context.Context, call gateway.Call) error {
		recorded := slices.ContainsFunc(f.records(), func(r gateway.Record) bool { return r.ID == id && r.Event == gateway.RecordSpent })
		if !tr.decided[id] || tr.barred[id] || !recorded || string(call.Args) != tr.calls[id] {
			tr.Errorf("ran %s: decided %t, barred %t, recorded %t", call.Args, tr.decided[id], tr.barred[id], recorded)
		}
		tr.barred[id] = true
		f.disk.full.Store(tr.random.IntN(4) == 0)
		return nil
	})
}

// finish checks that, given time, all has ended and no secret is left.
func (tr *trial) finish() {
	for _, f := range tr.gates {
		f.disk.full.Store(false)
	}
	time.Sleep(31 * time.Minute)
	f := tr.gates["one"]
	for _, id := range tr.ids {
		if req := f.stored(id); req.Open() || req.Outcome == gateway.Running || strings.Contains(string(req.Call.Args)+string(req.Decision.Args), "sesame") {
			tr.Errorf("left behind: %s, %q, %s", req.Status, req.Outcome, req.Call.Args)
		}
	}
	_, err := gateway.Verify(tr.Context(), f.disk)
	wantError(tr.T, err, nil)
}
