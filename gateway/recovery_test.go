package gateway_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
)

func succeed(context.Context, gateway.Call) error { return nil }

func TestRequestThatEndedOnAFullDiskStaysEnded(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		id := f.propose(write)
		f.decide(id, approve)
		f.disk.full.Store(true)
		if f.Pause(ada) == nil {
			t.Fatal("the pause was stored")
		}
		f.disk.full.Store(false)
		wantError(t, f.Resume(t.Context(), ada), nil)
		_, err := f.claim(id)
		wantError(t, err, gateway.ErrCancelled, "paused")
	})
}

func TestSoleGateSavesWhatEndedOnAFullDisk(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		f.Close()
		var err error
		f.Gate, err = gateway.New(t.Context(), gateway.Config{Store: f.disk, Sole: true, Logger: quiet})
		wantError(t, err, nil)
		defer f.Close()
		ran := f.hold(write)
		f.decide(ran.id, approve)
		wantError(t, ran.wait(), nil)
		ctx, cancel := context.WithCancel(t.Context())
		left := f.ask(ctx, gateway.Call{Agent: "coder", Tool: "login", Args: []byte(`{"password":"sesame"}`)})

		f.disk.full.Store(true)
		f.run(ran)
		cancel()
		wantError(t, left.wait(), gateway.ErrCancelled)
		f.disk.full.Store(false)
		time.Sleep(time.Minute)
		if req := f.stored(left.id); req.Status != gateway.Cancelled || strings.Contains(string(req.Call.Args), "sesame") {
			t.Errorf("the store has it as %s, with %s", req.Status, req.Call.Args)
		}
		if outcome := f.stored(ran.id).Outcome; outcome != gateway.Succeeded {
			t.Errorf("outcome = %s", outcome)
		}
	})
}

func TestGateThatWakesIsNotTakenForDead(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		id := f.propose(write)
		f.decide(id, approve)
		f.run(f.ask(t.Context(), read)) // leaves a lease to run out
		time.Sleep(time.Second)
		claimed := make(chan *gateway.ApprovedCommand, 1)
		f.another().disk.interpose(func() {
			command, _ := f.claim(id)
			claimed <- command
		})
		command := <-claimed
		time.Sleep(time.Second)
		wantError(t, command.Run(t.Context(), succeed), nil)
		f.wantLog("held", "approved", "allowed", "finished success", "spent", "finished success")
	})
}

func TestGateThatWasTakenForDeadStillRecordsTheOutcome(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		f.another()
		w := f.hold(write)
		f.decide(w.id, approve)
		wantError(t, w.wait(), nil)
		f.disk.full.Store(true)
		time.Sleep(time.Minute)
		f.disk.full.Store(false)
		f.run(w)
		time.Sleep(time.Second)
		f.wantLog("held", "approved", "spent", "finished unknown", "finished success")
	})
}

func TestSpendWhoseReplyWasLostEndsAsNotRun(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		f.disk.mute = gateway.RecordSpent
		w := f.hold(write)
		f.decide(w.id, approve)
		if w.wait() == nil {
			t.Fatal("the call was released")
		}
		time.Sleep(time.Minute)
		f.wantLog("held", "approved", "spent", "finished not_run")
	})
}

func TestCrashIsSettledFromTheEndOfALongLog(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		long := f.ask(t.Context(), read).command
		for range 17_000 {
			f.run(f.ask(t.Context(), read))
		}
		last, err := gateway.LastEntry(t.Context(), f.disk)
		wantError(t, errors.Join(err, gateway.Trim(t.Context(), f.disk, last.Seq-16_500)), nil)
		short := f.ask(t.Context(), read).command
		f.crash("one")
		unknown := map[string]bool{}
		for _, record := range f.records() {
			if record.Outcome == gateway.Unknown && record.Tool == read.Tool {
				unknown[record.ID] = true
			}
		}
		if len(unknown) != 2 || !unknown[long.ID()] || !unknown[short.ID()] {
			t.Errorf("unknown: %v", unknown)
		}
	})
}

func TestPauseStopsACommandJustMade(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		w := f.ask(t.Context(), read)
		wantError(t, f.Pause(ada), nil)
		wantError(t, w.command.Run(t.Context(), mustNotRun(t)), gateway.ErrBlocked, "paused")
	})
}

func TestRevokeOutlastsACallThatTakesAUse(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		result, err := f.GrantTool(write.Agent, write.Tool, time.Hour, 5, ada)
		wantError(t, err, nil)
		other := f.another()
		f.disk.interpose(func() { other.propose(write) })
		wantError(t, f.Revoke(result.Grants[0].ID, ada), nil)
		f.wantAction(write, gateway.Ask)
	})
}

func TestApprovalDoesNotPassToAnIdenticalCallThatNowLeadsElsewhere(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		f.Configure(gateway.Settings{Policy: func(call gateway.Call) gateway.Verdict {
			return asks(gateway.Cause{Rule: "outside", Scope: gateway.Scope{Kind: gateway.ScopeWrite, Value: string(call.Machine)}})
		}})
		harmless, linked := write, write
		harmless.Machine, linked.Machine = []byte(`"/tmp"`), []byte(`"/etc"`)
		f.decide(f.propose(harmless), approve)
		f.hold(linked)
		f.run(f.ask(t.Context(), harmless))
	})
}
