package mobileapi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/gateway"
)

const (
	maxStatsHours = 720
	maxBuckets    = 360
	// Frequent prompts are counted among this many of the latest approvals.
	promptSample = 2000
	maxPrompts   = 5
)

func (s *Server) stats(x *exchange) (any, error) {
	hours, err := x.number("hours", 24, maxStatsHours)
	if err != nil {
		return nil, err
	}
	count, err := x.number("buckets", 24, maxBuckets)
	if err != nil {
		return nil, err
	}
	width := max(time.Duration(hours)*time.Hour/time.Duration(count), time.Minute).Truncate(time.Minute)
	start := time.Now().Truncate(width).Add(-width * time.Duration(count-1))
	var stats Stats
	if stats.Buckets, err = s.tally.buckets(x.Context(), s.config.Store, start, width, count); err != nil {
		return nil, err
	}
	stats.Frequent, err = s.frequentPrompts(x.Context(), start)
	return stats, err
}

// A tally counts calls by the minute, and reads the log again only to go further back.
type tally struct {
	mu      sync.Mutex // guards all fields
	since   time.Time  // the earliest time that has been asked about
	seq     int64      // the last entry counted
	minutes map[time.Time]Bucket
}

func (t *tally) buckets(ctx context.Context, store gateway.Store, start time.Time, width time.Duration, count int) ([]Bucket, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.minutes == nil || start.Before(t.since) {
		t.since, t.seq, t.minutes = start, 0, map[time.Time]Bucket{}
	}
	if err := t.catchUp(ctx, store); err != nil {
		return nil, err
	}
	buckets := make([]Bucket, count)
	for i := range buckets {
		buckets[i].Start = Time{start.Add(width * time.Duration(i))}
	}
	for minute, counted := range t.minutes {
		if i := int(minute.Sub(start) / width); !minute.Before(start) && i < count {
			buckets[i].Calls += counted.Calls
			buckets[i].Prompts += counted.Prompts
		}
	}
	return buckets, nil
}

func (t *tally) catchUp(ctx context.Context, store gateway.Store) error {
	oldest := time.Now().Add(-maxStatsHours * time.Hour)
	maps.DeleteFunc(t.minutes, func(minute time.Time, _ Bucket) bool { return minute.Before(oldest) })
	for entry, err := range store.Log(ctx, gateway.LogQuery{After: t.seq, Since: t.since}) {
		if err != nil {
			return err
		}
		t.seq = entry.Seq
		event := entry.Event()
		if event != gateway.RecordHeld && event != gateway.RecordAllowed && event != gateway.RecordBlocked {
			continue
		}
		minute := entry.Time().UTC().Truncate(time.Minute)
		counted := t.minutes[minute]
		if counted.Calls++; event == gateway.RecordHeld {
			counted.Prompts++
		}
		t.minutes[minute] = counted
	}
	return nil
}

func (s *Server) frequentPrompts(ctx context.Context, since time.Time) ([]Prompt, error) {
	var prompts []Prompt
	index, read := map[string]int{}, 0
	for req, err := range s.config.Store.History(ctx, gateway.HistoryQuery{Status: gateway.Approved}) {
		if err != nil {
			return nil, err
		}
		if read++; read > promptSample || req.ResolvedAt.Before(since) {
			break
		}
		offer := offerOf(&req)
		if len(offer) == 0 || req.Decision.Args != nil || s.config.Gate.Granted(req) {
			continue
		}
		key := fmt.Sprintf("%q%q%q", req.Call.Agent, req.Call.Project, offer)
		if _, seen := index[key]; !seen {
			index[key] = len(prompts)
			prompts = append(prompts, Prompt{ApprovalID: req.ID, AgentID: req.Call.Agent, Project: req.Call.Project, Offer: offer})
		}
		prompts[index[key]].Count++
	}
	prompts = slices.DeleteFunc(prompts, func(p Prompt) bool { return p.Count < 2 })
	slices.SortStableFunc(prompts, func(a, b Prompt) int { return cmp.Compare(b.Count, a.Count) })
	return prompts[:min(len(prompts), maxPrompts)], nil
}
