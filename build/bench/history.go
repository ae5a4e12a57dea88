package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/mobileapi"
)

const (
	startLimit = 200 * time.Millisecond
	pageLimit  = 50 * time.Millisecond
)

// benchHistory times the real binary on logs of a million entries.
func benchHistory(ctx context.Context, b *bench) error {
	for _, shape := range []logShape{{"mostly allowed", 2}, {"mostly decided", 99}} {
		if err := b.timeLongLog(ctx, shape); err != nil {
			return fmt.Errorf("%s: %w", shape.name, err)
		}
	}
	return nil
}

// A longLog is a gate on a long log.
type longLog struct {
	*gate
	b    *bench
	name string
}

func (b *bench) timeLongLog(ctx context.Context, shape logShape) error {
	g, err := b.startGate(ctx, "agents: {coder: {default: allow}}")
	if err != nil {
		return err
	}
	g.stop()
	var h home.Home
	for _, variable := range g.Env {
		if dir, ok := strings.CutPrefix(variable, "AIRLOCK_HOME="); ok {
			h.Dir = dir
		}
	}
	defer os.RemoveAll(h.Dir)
	marks, err := shape.fill(ctx, h.Database())
	if err != nil {
		return err
	}
	l := longLog{gate: g, b: b, name: "1,000,000 entries, " + shape.name + ": "}
	defer g.stop()
	if err := l.timeStart(ctx, "start after a crash under load"); err != nil {
		return err
	}
	if err := awaitOutline(ctx, h.Database()); err != nil {
		return err
	}
	_ = errors.Join(g.Process.Kill(), g.Wait()) // it reports the kill
	if err := l.timeStart(ctx, "start after a kill"); err != nil {
		return err
	}
	return errors.Join(l.timePages(ctx, marks), l.timeScans(ctx, marks), b.idle(l.name+"5 s after all that", g, time.Now().Add(settling)))
}

func (l longLog) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, l.b.airlock, args...)
	cmd.Env = l.Env
	return cmd
}

func (l longLog) timeStart(ctx context.Context, what string) error {
	l.Cmd = l.command(ctx, "serve")
	began := time.Now()
	if err := l.Start(); err != nil {
		return err
	}
	err := await(func() error { _, err := l.approver.Health(ctx); return err })
	l.b.time(l.name+what, time.Since(began), startLimit)
	return err
}

// timePages reports the slowest of each group of queries, by the median of five.
func (l longLog) timePages(ctx context.Context, marks logMarks) error {
	for _, group := range []struct {
		what    string
		queries []string
	}{
		{"the first page", []string{"", "automatic=1"}},
		{"a deep page", []string{"cursor=" + marks.deep, "automatic=1&cursor=" + marks.deep}},
		{"a filtered page", []string{
			"agent=rare", "agent=nobody", "status=denied", "status=cancelled", "agent=coder&status=cancelled", "q=git+push",
			"automatic=1&agent=rare", "automatic=1&agent=nobody", "status=allowed", "status=blocked", "status=allowed&agent=rare",
		}},
	} {
		var medians []time.Duration
		for _, text := range group.queries {
			query, _ := url.ParseQuery(text)
			var took []time.Duration
			for range 5 {
				began := time.Now()
				page, err := l.approver.History(ctx, query)
				took = append(took, time.Since(began))
				if err := errors.Join(err, checkPage(text, page)); err != nil {
					return err
				}
			}
			medians = append(medians, percentile(took, 50))
		}
		l.b.time(l.name+group.what, slices.Max(medians), pageLimit)
	}
	return nil
}

func checkPage(query string, page mobileapi.Approvals) error {
	if empty := strings.Contains(query, "nobody") || strings.Contains(query, "cancelled"); empty != (len(page.Approvals) == 0) {
		return fmt.Errorf("the history has %d rows for %q", len(page.Approvals), query)
	}
	return nil
}

// timeScans times what has to read all of the log, or of the requests.
func (l longLog) timeScans(ctx context.Context, marks logMarks) error {
	for _, route := range [][2]string{
		{"a search that finds nothing", "/mobile/approvals/history?q=nothing+like+it"},
		{"the same with automatic verdicts", "/mobile/approvals/history?q=nothing+like+it&automatic=1"},
		{"stats, the first time", "/mobile/stats"},
		{"stats again", "/mobile/stats"},
		{"export as JSON Lines", "/mobile/approvals/export?format=jsonl&automatic=1"},
		{"export as CSV", "/mobile/approvals/export?format=csv&automatic=1"},
	} {
		began := time.Now()
		body, err := l.approver.Open(ctx, "GET", route[1], nil)
		if err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, body); errors.Join(err, body.Close()) != nil {
			return fmt.Errorf("%s: %w", route[0], err)
		}
		l.b.time(l.name+route[0], time.Since(began), 0)
	}
	for _, args := range []string{"audit", "audit --json", "audit --json --since 1h", "audit --id " + marks.oldID[:8], "audit --json --agent rare", "audit verify"} {
		began := time.Now()
		if err := l.command(ctx, strings.Fields(args)...).Run(); err != nil {
			return fmt.Errorf("%s: %w", args, err)
		}
		l.b.time(l.name+strings.TrimSuffix(args, " "+marks.oldID[:8]), time.Since(began), 0)
	}
	return nil
}
