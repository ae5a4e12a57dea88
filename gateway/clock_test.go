package gateway_test

import (
	"context"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
)

// promptly is a little more than the gate takes to look at the clock by itself.
const promptly = 6 * time.Second

// acrossJumps runs test for a long sleep, which is also a jump forwards, and for a jump back.
func acrossJumps(t *testing.T, test func(t *testing.T, f *fixture, jump func())) {
	for name, by := range map[string]time.Duration{"forwards": 8 * time.Hour, "back": -8 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			withGate(t, func(t *testing.T, f *fixture) { test(t, f, func() { gateway.MoveClock(t, by) }) })
		})
	}
}

func TestRequestCannotBeApprovedAfterAJump(t *testing.T) {
	acrossJumps(t, func(t *testing.T, f *fixture, jump func()) {
		w := f.hold(write)
		jump()
		_, err := f.Decide(t.Context(), w.id, approve)
		wantError(t, err, gateway.ErrResolved, "timeout")
		wantError(t, w.wait(), gateway.ErrExpired)
	})
}

func TestRequestEndsPromptlyAfterAJump(t *testing.T) {
	acrossJumps(t, func(_ *testing.T, f *fixture, jump func()) {
		f.hold(write)
		jump()
		time.Sleep(promptly)
		f.wantLog("held", "timeout")
	})
}

func TestApprovalLapsesAcrossAJump(t *testing.T) {
	acrossJumps(t, func(t *testing.T, f *fixture, jump func()) {
		unclaimed, claimed := f.propose(write), f.propose(write)
		f.decide(unclaimed, approve)
		f.decide(claimed, approve)
		command, err := f.claim(claimed)
		wantError(t, err, nil)
		jump()
		_, err = f.claim(unclaimed)
		wantError(t, err, gateway.ErrCancelled, "lapsed")
		wantError(t, command.Run(t.Context(), mustNotRun(t)), gateway.ErrCancelled, "lapsed")
	})
}

func TestGrantEndsAcrossAJumpAndStaysEnded(t *testing.T) {
	for _, by := range []time.Duration{8 * time.Hour, -8 * time.Hour} {
		withGate(t, func(t *testing.T, f *fixture) {
			_, err := f.GrantTool(write.Agent, write.Tool, time.Hour, 0, ada)
			wantError(t, err, nil)
			f.wantAction(write, gateway.Allow)
			gateway.MoveClock(t, by)
			f.wantAction(write, gateway.Ask)
			time.Sleep(promptly)
			gateway.MoveClock(t, -by)
			f.wantAction(write, gateway.Ask)
		})
	}
}

func TestPauseOutlastsAJump(t *testing.T) {
	acrossJumps(t, func(t *testing.T, f *fixture, jump func()) {
		wantError(t, f.Pause(ada), nil)
		jump()
		time.Sleep(promptly)
		f.wantAction(read, gateway.Deny)
	})
}

func TestRunningCallIsNotSettledByAJump(t *testing.T) {
	acrossJumps(t, func(t *testing.T, f *fixture, jump func()) {
		w := f.hold(write)
		f.decide(w.id, approve)
		wantError(t, w.wait(), nil)
		wantError(t, w.command.Run(t.Context(), func(context.Context, gateway.Call) error {
			jump()
			time.Sleep(promptly)
			f.another() // which would settle a lease that had not been renewed
			time.Sleep(time.Minute)
			return nil
		}), nil)
		f.wantLog("held", "approved", "spent", "finished success")
	})
}

func TestDeadGatesCallIsSettledAfterAJump(t *testing.T) {
	acrossJumps(t, func(t *testing.T, f *fixture, jump func()) {
		wantError(t, f.ask(t.Context(), read).wait(), nil)
		f.crash("another")
		jump()
		time.Sleep(promptly)
		f.wantLog("allowed", "finished unknown")
	})
}

func TestSmallCorrectionOfTheClockEndsNothing(t *testing.T) {
	for _, by := range []time.Duration{time.Minute, -time.Minute} {
		withGate(t, func(t *testing.T, f *fixture) {
			w := f.hold(write)
			gateway.MoveClock(t, by)
			time.Sleep(promptly)
			f.decide(w.id, approve)
			f.run(w)
		})
	}
}
