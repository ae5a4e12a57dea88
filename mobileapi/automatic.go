package mobileapi

import (
	"bytes"
	"context"
	"iter"
	"strings"

	"github.com/airlock/airlock/gateway"
)

// outcomeWindow is how many later outcomes are searched for that of an allowed
// call. The log has no index, which keeps the allowed path at one page a commit.
const outcomeWindow = 256

type automaticVerdict struct {
	Approval
	seq int64
}

// automaticVerdicts yields the calls that no person saw, newest first.
func (s *Server) automaticVerdicts(ctx context.Context, q historyQuery) iter.Seq2[automaticVerdict, error] {
	return func(yield func(automaticVerdict, error) bool) {
		wanted := func(event string) bool { return q.automatic && (q.Status == "" || string(q.Status) == event) }
		if !wanted(gateway.RecordAllowed) && !wanted(gateway.RecordBlocked) {
			return
		}
		span := gateway.LogQuery{NewestFirst: true}
		if q.beforeSeq > 0 {
			span.Before = q.beforeSeq + outcomeWindow
		}
		var outcomes recentOutcomes
		text := strings.ToLower(q.Text)
		for entry, err := range s.config.Store.Log(ctx, span) {
			if err != nil {
				yield(automaticVerdict{}, err)
				return
			}
			event := entry.Event()
			if event == gateway.RecordFinished {
				outcomes.add(entry)
			}
			if event != gateway.RecordAllowed && event != gateway.RecordBlocked || !wanted(event) || q.beforeSeq > 0 && entry.Seq >= q.beforeSeq {
				continue
			}
			record, err := entry.Record()
			if err != nil {
				yield(automaticVerdict{}, err)
				return
			}
			req := gateway.Request{
				ID:        record.ID,
				Call:      gateway.Call{Agent: record.Agent, Tool: record.Tool, Args: record.Args, Session: record.Session, Dir: record.Dir, Project: record.Project},
				Verdict:   gateway.Verdict{Rule: record.Rule, Reason: record.Reason},
				CreatedAt: record.Time, ResolvedAt: record.Time, Cut: record.Cut,
			}
			if q.Agent != "" && q.Agent != record.Agent || text != "" && !strings.Contains(req.SearchText(), text) {
				continue
			}
			if req.Status = gateway.Status(event); req.Status == gateway.Allowed {
				req.Outcome, req.Error = outcomes.of(record.ID)
			}
			if !yield(automaticVerdict{s.pastApproval(req), entry.Seq}, nil) {
				return
			}
		}
	}
}

type recentOutcomes struct {
	ring  [outcomeWindow]gateway.Entry
	added int
}

func (o *recentOutcomes) add(entry gateway.Entry) {
	o.ring[o.added%outcomeWindow] = entry
	o.added++
}

func (o *recentOutcomes) of(id string) (outcome gateway.Outcome, why string) {
	for i := o.added - 1; i >= max(o.added-outcomeWindow, 0); i-- {
		if entry := o.ring[i%outcomeWindow]; bytes.Contains(entry.Body, []byte(id)) {
			if record, err := entry.Record(); err == nil && record.ID == id {
				return record.Outcome, record.Reason
			}
		}
	}
	return "", ""
}
