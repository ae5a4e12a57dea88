package mobileapi

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
)

func TestMetricsCountWhatHappened(t *testing.T) {
	f := start(t)
	f.server.config.Health = func() Health {
		return Health{
			Version:   "v1",
			Upstreams: []Part{{Name: `a"b`, State: "ok"}, {Name: "slow", State: "starting"}},
			Channels:  []Part{{Name: "webhook", State: "down"}, {Name: "webhook", State: "ok"}},
		}
	}
	f.call("fs/read", `{}`)
	f.call("agents/own_words", `{"a":"forbidden"}`)
	f.decided("fs/write", `{}`, "approved")
	f.decided("fs/write", `{}`, "denied")
	f.call("fs/write", `{"n":1}`)

	status, text := f.send(http.MethodGet, "/metrics", "")
	for _, want := range []string{
		`airlock_calls_total{verdict="allow"} 1`, `airlock_calls_total{verdict="ask"} 3`, `airlock_calls_total{verdict="deny"} 1`,
		`airlock_requests_ended_total{status="approved"} 1`, `airlock_requests_ended_total{status="timeout"} 0`,
		`airlock_outcomes_total{outcome="success"} 2`,
		`airlock_time_to_decision_seconds_bucket{le="3600"} 2`, `airlock_time_to_decision_seconds_count 2`,
		`airlock_pending_requests 1`, `airlock_pending_bytes 7`, `airlock_audit_head 11`, `airlock_store_failures_total 0`,
		`airlock_upstream_up{upstream="a\"b"} 1`, `airlock_upstream_up{upstream="slow"} 0`, `airlock_channel_up{channel="webhook"} 0`,
	} {
		if status != http.StatusOK || !strings.Contains(text, "\n"+want+"\n") {
			t.Fatalf("GET /metrics = %d without %s:\n%s", status, want, text)
		}
	}
	if strings.Contains(text, "own_words") {
		t.Errorf("an agent's text is in the metrics:\n%s", text)
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	manual := string(must(os.ReadFile("../docs/metrics.md")))
	for name := range must(parser.TextToMetricFamilies(strings.NewReader(text))) {
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("docs/metrics.md lacks %s", name)
		}
	}
	if status, _ := f.send(http.MethodGet, "/metrics", "", "Authorization", "Bearer "+f.issue(token.Agent, "coder")); status != http.StatusUnauthorized {
		t.Errorf("GET /metrics with an agent's token = %d", status)
	}
}

type fullStore struct{ gateway.Store }

func (fullStore) Commit(context.Context, gateway.Change) (int64, error) {
	return 0, errors.New("the disk is full")
}

func TestACallThatCouldNotBeRecordedCountsOnlyAsAFailure(t *testing.T) {
	gate := must(gateway.New(t.Context(), gateway.Config{Store: fullStore{gateway.NewMemoryStore()}, Settings: gateway.Settings{Policy: policy}}))
	defer gate.Close()
	_, err := gate.Ask(t.Context(), gateway.Call{Agent: "coder", Tool: "fs/read"})
	if counts := gate.Counts(); err == nil || counts.FailedWrites != 1 || len(counts.Records) != 0 {
		t.Errorf("Ask = %v, with the counts %+v", err, counts)
	}
}
