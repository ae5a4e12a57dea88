package mobileapi

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/outline"
)

const (
	// outcomeWindow is how many later entries are searched for an allowed call's
	// outcome. The log has no index, which keeps a commit at one page.
	outcomeWindow = 1024
	// recentOutcomes is how many are kept from those that a scan has passed anyway.
	recentOutcomes = 256
)

type automaticVerdict struct {
	Approval
	seq int64
}

// automaticVerdicts yields the calls that no person saw, newest first.
func (s *Server) automaticVerdicts(ctx context.Context, q historyQuery) iter.Seq2[automaticVerdict, error] {
	return func(yield func(automaticVerdict, error) bool) {
		events := []string{gateway.RecordAllowed, gateway.RecordBlocked}
		events = slices.DeleteFunc(events, func(event string) bool { return q.Status != "" && string(q.Status) != event })
		if !q.automatic || len(events) == 0 {
			return
		}
		outcomes := outcomeFinder{store: s.config.Store}
		text := strings.ToLower(q.Text)
		span := gateway.LogQuery{Before: q.beforeSeq, Containing: cmp.Or(text, q.Agent)}
		for entry, err := range outline.Verdicts(ctx, s.config.Store, span, q.Agent, events) {
			if err != nil {
				yield(automaticVerdict{}, err)
				return
			}
			event := entry.Event()
			if event == gateway.RecordFinished {
				outcomes.add(entry)
			}
			if !slices.Contains(events, event) || q.Agent != "" && q.Agent != entry.Agent() {
				continue
			}
			req, err := asRequest(entry)
			if err == nil && text != "" && !strings.Contains(req.SearchText(), text) {
				continue
			}
			if req.Status = gateway.Status(event); err == nil && req.Status == gateway.Allowed {
				req.Outcome, req.Error, err = outcomes.of(ctx, req.ID, entry.Seq)
			}
			if !yield(automaticVerdict{s.pastApproval(req), entry.Seq}, err) || err != nil {
				return
			}
		}
	}
}

func asRequest(verdict gateway.Entry) (gateway.Request, error) {
	record, err := verdict.Record()
	return gateway.Request{
		ID:        record.ID,
		Call:      gateway.Call{Agent: record.Agent, Tool: record.Tool, Args: record.Args, Session: record.Session, Dir: record.Dir, Project: record.Project},
		Verdict:   gateway.Verdict{Rule: record.Rule, Reason: record.Reason},
		CreatedAt: record.Time, ResolvedAt: record.Time, Cut: record.Cut,
	}, err
}

// An outcomeFinder keeps the outcomes that a scan has just passed, going back.
type outcomeFinder struct {
	store   gateway.Store
	ids     [recentOutcomes]string
	entries [recentOutcomes]gateway.Entry
	added   int
}

func (o *outcomeFinder) add(entry gateway.Entry) {
	// A proposal that was released and then reported on has two, and the later stands.
	if id := entry.ID(); !slices.Contains(o.ids[:], id) {
		o.ids[o.added%recentOutcomes], o.entries[o.added%recentOutcomes] = id, entry
		o.added++
	}
}

// of returns the outcome of the call that was allowed at an entry, if it is near.
func (o *outcomeFinder) of(ctx context.Context, id string, allowedAt int64) (outcome gateway.Outcome, why string, err error) {
	var finished gateway.Entry
	if i := slices.Index(o.ids[:], id); i >= 0 {
		finished = o.entries[i]
	}
	if finished.Seq == 0 || o.added < recentOutcomes { // the scan may have begun before a report
		if proposal, err := o.store.Request(ctx, id); !errors.Is(err, gateway.ErrNotFound) {
			return proposal.Outcome, proposal.Error, err
		}
	}
	if finished.Seq == 0 {
		if finished, err = o.search(ctx, id, allowedAt); finished.Seq == 0 || err != nil {
			return "", "", err
		}
	}
	record, err := finished.Record()
	return record.Outcome, record.Reason, err
}

// search returns the next entry about a call, or zero.
func (o *outcomeFinder) search(ctx context.Context, id string, after int64) (gateway.Entry, error) {
	// Most calls end at once, and a store reads all of a span that has one match.
	for _, span := range [][2]int64{{0, 8}, {8, 64}, {64, outcomeWindow}} {
		for entry, err := range o.store.Log(ctx, gateway.LogQuery{After: after + span[0], Before: after + span[1] + 1, Containing: id}) {
			if err != nil || entry.ID() == id {
				return entry, err
			}
		}
	}
	return gateway.Entry{}, nil
}
