package mobileapi

import (
	"errors"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/outline"
)

func (f *fixture) log(records ...gateway.Record) {
	must(f.gate.Store().Commit(f.t.Context(), gateway.Change{Records: records}))
}

func TestStatsGoFurtherBackAndPastAWrongTime(t *testing.T) {
	f := start(t)
	for _, hours := range []time.Duration{100, 3, 90_000, 0} {
		f.log(gateway.Record{Time: time.Now().UTC().Add(-hours * time.Hour), Event: gateway.RecordAllowed})
	}
	var counts []int
	for _, hours := range []string{"24", "168", "24"} {
		calls := 0
		for _, bucket := range must(call[Stats](t.Context(), f.Client, "GET", "/mobile/stats?hours="+hours, nil)).Buckets {
			calls += bucket.Calls
		}
		counts = append(counts, calls)
	}
	if !slices.Equal(counts, []int{2, 3, 2}) {
		t.Errorf("it counted %v", counts)
	}
}

func TestRareCallIsFoundWithItsLateOutcome(t *testing.T) {
	f, now := start(t), time.Now().UTC()
	others := []gateway.Record{{Time: now, Event: gateway.RecordAllowed, Agent: "usual"}}
	f.log(gateway.Record{Time: now, Event: gateway.RecordAllowed, ID: "slow", Agent: "rare"})
	f.log(slices.Repeat(others, 900)...)
	f.log(gateway.Record{Time: now, Event: gateway.RecordFinished, ID: "slow", Agent: "rare", Outcome: gateway.Failed})
	f.log(slices.Repeat(others, 8000)...)
	must(0, outline.Update(t.Context(), f.gate.Store()))
	page := must(f.History(t.Context(), url.Values{"automatic": {"1"}, "agent": {"rare"}}))
	if len(page.Approvals) != 1 || page.Approvals[0].Outcome != string(gateway.Failed) {
		t.Errorf("found %+v", page.Approvals)
	}
}

func TestReportOnAnAllowedProposalStandsOnEveryPage(t *testing.T) {
	f, ctx := start(t), t.Context()
	const calls = recentOutcomes + 10
	for range calls {
		proposal := must(f.gate.Propose(ctx, gateway.Call{Agent: "coder", Tool: "fs/read", Args: []byte(`{}`)}))
		must(must(f.gate.Claim(ctx, "coder", proposal.ID)).Release(ctx))
		must(0, f.gate.Report(ctx, "coder", proposal.ID, errors.New("no such file")))
	}
	for query, want := range map[string]int{"limit=500": calls, "cursor=3.0.0": 1} { // the second begins between the first call's outcomes
		page := must(f.History(ctx, must(url.ParseQuery("automatic=1&"+query))))
		failed := slices.DeleteFunc(page.Approvals, func(a Approval) bool { return a.Error != "no such file" })
		if len(failed) != want {
			t.Errorf("%s shows %d failures", query, len(failed))
		}
	}
}
