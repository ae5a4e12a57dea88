package mobileapi

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	runtimemetrics "runtime/metrics"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/airlock/airlock/gateway"
)

// metrics uses only Prometheus's encoder. Its client library builds a registry at
// start-up, which every run of the hook would pay for.
func (s *Server) metrics(x *exchange) (any, error) {
	x.w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	for _, family := range slices.Concat(gateMetrics(s.config.Gate), s.serverMetrics(), processMetrics()) {
		if len(family.Metric) > 0 {
			_, _ = expfmt.MetricFamilyToText(x.w, family.MetricFamily) // fails only when the client has gone
		}
	}
	return nil, nil
}

func gateMetrics(gate *gateway.Gate) []family {
	counts := gate.Counts()
	ended := counter("airlock_requests_ended_total", "Held calls, by how they stopped being pending.")
	for _, status := range []gateway.Status{gateway.Approved, gateway.Denied, gateway.TimedOut, gateway.Cancelled} {
		ended.with(float64(counts.Records[string(status)]), "status", string(status))
	}
	outcomes := counter("airlock_outcomes_total", "Allowed and approved calls, by what became of them.")
	for _, outcome := range []gateway.Outcome{gateway.Succeeded, gateway.Failed, gateway.Released, gateway.Unknown, gateway.NotRun} {
		outcomes.with(float64(counts.Outcomes[outcome]), "outcome", string(outcome))
	}
	return []family{
		counter("airlock_calls_total", "Calls, by verdict.").
			with(float64(counts.Records[gateway.RecordAllowed]), "verdict", "allow").
			with(float64(counts.Records[gateway.RecordHeld]), "verdict", "ask").
			with(float64(counts.Records[gateway.RecordBlocked]), "verdict", "deny"),
		ended,
		outcomes,
		timeToDecision(counts),
		gauge("airlock_pending_requests", "Requests that wait for a decision.").with(float64(counts.Pending)),
		gauge("airlock_pending_bytes", "The size of the calls that are pending, or approved and unclaimed.").with(float64(counts.OpenBytes)),
		gauge("airlock_grants", "Grants in force.").with(float64(len(gate.Grants()))),
		gauge("airlock_paused", "1 while the gate denies every call.").with(oneIf(gate.Paused() != nil)),
		counter("airlock_store_failures_total", "Writes that the store could not take.").with(float64(counts.FailedWrites)),
		gauge("airlock_audit_head", "The number of the audit log's last entry.").with(float64(counts.Head)),
	}
}

func timeToDecision(counts gateway.Counts) family {
	histogram := &dto.Histogram{SampleCount: &counts.Decisions, SampleSum: new(counts.Waited.Seconds())}
	for _, bucket := range counts.DecidedWithin {
		histogram.Bucket = append(histogram.Bucket, &dto.Bucket{UpperBound: new(bucket.Limit.Seconds()), CumulativeCount: &bucket.Count})
	}
	f := newFamily(dto.MetricType_HISTOGRAM, "airlock_time_to_decision_seconds", "How long requests waited for their decision.")
	f.Metric = []*dto.Metric{{Histogram: histogram}}
	return f
}

func (s *Server) serverMetrics() []family {
	health := s.describe()
	s.mu.Lock()
	streams := len(s.streams)
	s.mu.Unlock()
	return []family{
		gauge("airlock_upstream_up", "1 if the upstream is connected.").ofParts("upstream", health.Upstreams),
		gauge("airlock_channel_up", "1 if the channel works.").ofParts("channel", health.Channels),
		gauge("airlock_stream_clients", "Approvers' open event streams.").with(float64(streams)),
		gauge("airlock_config_in_force", "0 if the saved config has an error, so that an earlier one applies.").with(oneIf(health.ConfigError == "")),
		gauge("airlock_build_info", "Always 1.").with(1, "version", health.Version, "goversion", runtime.Version()),
		gauge("process_start_time_seconds", "When the gate started, in seconds since 1970.").with(float64(s.started.Unix())),
	}
}

func processMetrics() []family {
	samples := []runtimemetrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	runtimemetrics.Read(samples)
	resident := gauge("process_resident_memory_bytes", "Resident memory.")
	var size, pages int
	statm, _ := os.ReadFile("/proc/self/statm") // only Linux has it
	if _, err := fmt.Sscan(string(statm), &size, &pages); err == nil {
		resident.with(float64(pages * os.Getpagesize()))
	}
	return []family{
		resident,
		gauge("go_memory_used_bytes", "Memory that the Go runtime has taken and not given back.").with(float64(samples[0].Value.Uint64() - samples[1].Value.Uint64())),
		gauge("go_goroutines", "Goroutines.").with(float64(runtime.NumGoroutine())),
	}
}

type family struct{ *dto.MetricFamily }

func newFamily(kind dto.MetricType, name, help string) family {
	return family{&dto.MetricFamily{Type: &kind, Name: &name, Help: &help}}
}

func counter(name, help string) family { return newFamily(dto.MetricType_COUNTER, name, help) }

func gauge(name, help string) family { return newFamily(dto.MetricType_GAUGE, name, help) }

// with adds a series, whose labels are pairs of name and value. The encoder reads
// the value that fits the family's type.
func (f family) with(value float64, labels ...string) family {
	metric := &dto.Metric{Counter: &dto.Counter{Value: &value}, Gauge: &dto.Gauge{Value: &value}}
	for pair := range slices.Chunk(labels, 2) {
		metric.Label = append(metric.Label, &dto.LabelPair{Name: &pair[0], Value: &pair[1]})
	}
	f.Metric = append(f.Metric, metric)
	return f
}

// ofParts adds a series for each name. Parts that share one are up only if all of them are.
func (f family) ofParts(label string, parts []Part) family {
	down := map[string]bool{}
	for _, part := range parts {
		down[part.Name] = down[part.Name] || part.State != "ok"
	}
	for _, name := range slices.Sorted(maps.Keys(down)) {
		f.with(oneIf(!down[name]), label, name)
	}
	return f
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
