package gateway_test

import (
	"slices"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
)

func remembering(remember gateway.Remember) gateway.Decision {
	return gateway.Decision{Approve: true, Remember: &remember, By: ada}
}

func (f *fixture) wantAction(call gateway.Call, want gateway.Action) {
	f.t.Helper()
	if got := f.Judge(call); got.Action != want {
		f.t.Errorf("%s %s in %q by %s: %s, want %s", call.Tool, call.Args, call.Project, call.Agent, got.Action, want)
	}
}

func TestGrantClearsWhatItCoversAndNoMore(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		elsewhere, otherAgent, otherTool, forbidden := write, write, write, write
		elsewhere.Project, otherAgent.Agent, otherTool.Tool, forbidden.Args = "/q", "other", "fs/delete", []byte(`{"forbidden":1}`)
		first, second := f.hold(write), f.hold(write)
		f.hold(elsewhere)
		result := f.decide(first.id, remembering(gateway.Remember{For: time.Hour}))
		if !slices.Equal(result.Cleared, []string{second.id}) {
			t.Errorf("cleared %v", result.Cleared)
		}
		f.run(second)
		f.crash("one")
		f.wantAction(write, gateway.Allow)
		f.wantAction(forbidden, gateway.Deny)
		for _, call := range []gateway.Call{elsewhere, otherAgent, otherTool} {
			f.wantAction(call, gateway.Ask)
		}
		if rule := f.Judge(write).Rule; rule != "grant "+result.Grants[0].ID {
			t.Errorf("rule = %q", rule)
		}
		time.Sleep(time.Hour + time.Minute)
		f.wantAction(write, gateway.Ask)
		if items, _ := f.disk.Items(t.Context(), "grant"); len(items) != 0 {
			t.Error("the expired grant is still stored")
		}
	})
}

func TestSessionGrantAndRevoke(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		_, err := f.Decide(t.Context(), f.hold(write).id, remembering(gateway.Remember{Session: true}))
		wantError(t, err, gateway.ErrBadDecision, "no session")

		inSession := write
		inSession.Session = "s1"
		grant := f.decide(f.hold(inSession).id, remembering(gateway.Remember{Session: true})).Grants[0]
		f.wantAction(inSession, gateway.Allow)
		f.wantAction(write, gateway.Ask)
		wantError(t, f.Revoke(grant.ID, ada), nil)
		wantError(t, f.Revoke(grant.ID, ada), gateway.ErrNotFound)
		f.crash("one")
		f.wantAction(inSession, gateway.Ask)
	})
}

func TestGrantLiftsOnlyItsOwnRuleAndScope(t *testing.T) {
	under := func(rule string, kind gateway.ScopeKind, folder string) gateway.Cause {
		return gateway.Cause{Rule: rule, Scope: gateway.Scope{Kind: kind, Value: folder}}
	}
	seen := under("writes", gateway.ScopeWrite, "/p/src")
	causes := map[string][]gateway.Cause{
		"seen":        {seen},
		"deeper":      {under("writes", gateway.ScopeWrite, "/p/src/a")},
		"sibling":     {under("writes", gateway.ScopeWrite, "/p/src2")},
		"parent":      {under("writes", gateway.ScopeWrite, "/p")},
		"other rule":  {under("secrets", gateway.ScopeWrite, "/p/src")},
		"other kind":  {under("writes", gateway.ScopeRead, "/p/src")},
		"and unknown": {seen, {Rule: "unknown"}},
	}
	withGate(t, func(t *testing.T, f *fixture) {
		f.Configure(gateway.Settings{Policy: func(call gateway.Call) gateway.Verdict { return asks(causes[call.Tool]...) }})
		_, err := f.Decide(t.Context(), f.hold(gateway.Call{Agent: "a", Tool: "and unknown"}).id, remembering(gateway.Remember{Always: true}))
		wantError(t, err, gateway.ErrBadDecision, "every time")

		f.decide(f.hold(gateway.Call{Agent: "a", Tool: "seen"}).id, remembering(gateway.Remember{Always: true}))
		for tool := range causes {
			want := gateway.Ask
			if tool == "seen" || tool == "deeper" {
				want = gateway.Allow
			}
			f.wantAction(gateway.Call{Agent: "a", Tool: tool}, want)
		}
	})
}

func TestLimitedGrantAllowsExactlyItsUses(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		waiting := f.hold(write)
		result, err := f.GrantTool(write.Agent, write.Tool, time.Hour, 4, ada)
		if err != nil || !slices.Equal(result.Cleared, []string{waiting.id}) {
			t.Fatalf("%+v, %v", result, err)
		}
		f.run(waiting)
		f.crash("one")
		proposals := make(chan gateway.Proposal)
		for range 10 {
			go func() {
				proposal, err := f.Propose(t.Context(), write)
				wantError(t, err, nil)
				proposals <- proposal
			}()
		}
		var allowed []string
		for range 10 {
			if proposal := <-proposals; proposal.Status == gateway.Allowed {
				allowed = append(allowed, proposal.ID)
			}
		}
		if len(allowed) != 3 || len(f.Grants()) != 0 {
			t.Errorf("%d calls were allowed, and %d grants are left", len(allowed), len(f.Grants()))
		}
		for _, id := range allowed {
			_, err := f.Claim(t.Context(), write.Agent, id)
			wantError(t, err, nil)
		}
	})
}
