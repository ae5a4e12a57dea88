package gateway_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
)

func (f *fixture) wantStatus(id string, want gateway.Status) {
	f.t.Helper()
	if got, err := f.Proposal(f.t.Context(), write.Agent, id); err != nil || got.Status != want {
		f.t.Errorf("Proposal = %+v, %v; want %s", got, err, want)
	}
}

func TestKeyNamesOneProposalOfOneAgent(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		key := gateway.Key("order 7")
		id := f.propose(read, key)
		f.wantStatus(id, gateway.Allowed)
		stranger := read
		stranger.Agent = "stranger"
		if f.propose(read, key) != id || f.propose(stranger, key) == id {
			t.Error("the key does not name one agent's proposal")
		}
		_, err := f.Propose(t.Context(), write, key)
		wantError(t, err, gateway.ErrInvalid, "another call")
		_, err = f.Proposal(t.Context(), stranger.Agent, id)
		wantError(t, err, gateway.ErrNotFound)

		_, err = f.Ask(t.Context(), read, key)
		wantError(t, err, nil)
		f.crash("one")
		_, err = f.Ask(t.Context(), read, key)
		wantError(t, err, gateway.ErrSpent)
	})
}

func TestAllowedProposalIsJudgedAgainWhenClaimed(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		id := f.propose(read)
		f.Configure(gateway.Settings{})
		_, err := f.claim(id)
		wantError(t, err, gateway.ErrBlocked, "needs approval")
	})
}

func TestPatienceLeavesTheRequestForARetry(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		_, err := f.Ask(t.Context(), write, gateway.Patience(time.Second))
		pending, ok := errors.AsType[*gateway.PendingError](err)
		if !ok {
			t.Fatal(err)
		}
		f.decide(pending.ID, approve)
		f.run(f.ask(t.Context(), write))
		f.wantLog("held", "approved", "spent", "finished success")
	})
}

func TestClaimThatOutlivesItsDeadlineSaysHowLongItWaited(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		f.Configure(gateway.Settings{Timeout: gateway.NoTimeout})
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		_, err := f.Claim(ctx, write.Agent, f.propose(write))
		wantError(t, err, gateway.ErrExpired, "within 3s")
	})
}

func TestEscalatedCallNeedsAPersonWhateverIsGranted(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		unsure := gateway.Escalate("unsure")
		f.wantStatus(f.propose(read, unsure), gateway.Pending)
		escalated, plain := f.propose(write, unsure), f.propose(write)
		_, err := f.GrantTool(write.Agent, write.Tool, time.Hour, 0, ada)
		wantError(t, err, nil)
		f.wantStatus(escalated, gateway.Pending)
		f.wantStatus(plain, gateway.Approved)
		_, err = f.Ask(t.Context(), write, unsure, gateway.Patience(0))
		wantError(t, err, gateway.ErrPending)
	})
}

func TestWithdrawSucceedsOnlyIfTheCallCannotRun(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		withdraw := func(id string) error { return f.Withdraw(t.Context(), write.Agent, id) }
		approved, spent := f.propose(write), f.propose(read)
		f.decide(approved, approve)
		_, err := f.claim(spent)
		wantError(t, err, nil)
		wantError(t, withdraw(spent), gateway.ErrSpent)

		f.disk.full.Store(true)
		for range 2 {
			if withdraw(approved) == nil {
				t.Error("a withdrawal that was not stored succeeded")
			}
		}
		f.disk.full.Store(false)
		wantError(t, withdraw(approved), nil)
		_, err = f.claim(approved)
		wantError(t, err, gateway.ErrCancelled, "withdrew")
	})
}

func TestReportCanBeRepeatedButNotContradicted(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		id, other := f.propose(read), f.another()
		report := func(f *fixture, failure error) error { return f.Report(t.Context(), read.Agent, id, failure) }
		wantError(t, report(f, nil), gateway.ErrInvalid)
		command, _ := f.claim(id)
		_, err := command.Release(t.Context())
		wantError(t, err, nil)
		f.disk.interpose(func() { wantError(t, report(other, nil), nil) })
		wantError(t, report(f, nil), nil)
		wantError(t, report(f, errors.New("it failed")), gateway.ErrInvalid)
		f.wantLog("allowed", "finished released", "finished success")
	})
}

func TestObserverSeesEachStageWithinCapabilities(t *testing.T) {
	var stages []gateway.Stage
	gate, err := gateway.New(t.Context(), gateway.Config{
		Settings: gateway.Settings{Policy: policy, Capabilities: map[string][]string{"coder": {"fs/*"}}},
		Observe:  func(step gateway.Step) { stages = append(stages, step.Stage) },
	})
	wantError(t, err, nil)
	defer gate.Close()
	deny := gateway.OnHold(func(id string) { _, _ = gate.Decide(t.Context(), id, gateway.Decision{By: ada}) })
	for _, test := range []struct {
		call gateway.Call
		err  error
		last []gateway.Stage
	}{
		{read, nil, []gateway.Stage{gateway.StageApproved}},
		{write, gateway.ErrDenied, []gateway.Stage{gateway.StageRequiresApproval, gateway.StageBlocked}},
		{gateway.Call{Agent: "coder", Tool: "mail/send"}, gateway.ErrBlocked, []gateway.Stage{gateway.StageBlocked}},
		{gateway.Call{Agent: "stranger", Tool: "fs/read"}, gateway.ErrBlocked, []gateway.Stage{gateway.StageBlocked}},
	} {
		stages = nil
		_, err := gate.Ask(t.Context(), test.call, deny)
		wantError(t, err, test.err)
		if want := append([]gateway.Stage{gateway.StageProposed, gateway.StageEvaluated}, test.last...); !slices.Equal(stages, want) {
			t.Errorf("%s went through %v, want %v", test.call.Tool, stages, want)
		}
	}
}
