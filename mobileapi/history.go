package mobileapi

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/airlock/airlock/gateway"
)

const (
	defaultPage = 50
	maxPage     = 500
)

// A historyQuery selects from the two sources of history, the requests and the
// automatic verdicts in the audit log, and has a position in each.
type historyQuery struct {
	gateway.HistoryQuery
	automatic bool
	beforeSeq int64
}

func (q *historyQuery) cursor() string {
	var nanos int64
	if !q.Before.IsZero() {
		nanos = q.Before.UnixNano()
	}
	return fmt.Sprintf("%d.%d.%s", q.beforeSeq, nanos, cmp.Or(q.BeforeID, "0"))
}

func (x *exchange) historyQuery() (*historyQuery, error) {
	q := &historyQuery{automatic: x.FormValue("automatic") == "1"}
	q.Agent, q.Text, q.Status = x.FormValue("agent"), x.FormValue("q"), gateway.Status(x.FormValue("status"))
	switch q.Status {
	case gateway.RecordAllowed, gateway.RecordBlocked:
		q.automatic = true
	case "", gateway.Approved, gateway.Denied, gateway.TimedOut, gateway.Cancelled:
	default:
		return nil, invalid("status must be approved, denied, timeout, cancelled, allowed or blocked")
	}
	if cursor := x.FormValue("cursor"); cursor != "" {
		var nanos int64
		if _, err := fmt.Sscanf(cursor, "%d.%d.%s", &q.beforeSeq, &nanos, &q.BeforeID); err != nil || q.beforeSeq < 0 {
			return nil, invalid("cursor must be the next of an earlier page")
		}
		if nanos != 0 {
			q.Before = time.Unix(0, nanos)
		}
	}
	return q, nil
}

// number reads a positive query parameter, and caps it.
func (x *exchange) number(name string, byDefault, most int) (int, error) {
	text := x.FormValue(name)
	if text == "" {
		return byDefault, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, invalid("%s must be a whole number above 0", name)
	}
	return min(n, most), nil
}

func (s *Server) history(x *exchange) (any, error) {
	q, err := x.historyQuery()
	if err != nil {
		return nil, err
	}
	limit, err := x.number("limit", defaultPage, maxPage)
	if err != nil {
		return nil, err
	}
	var page Approvals
	var next string
	for approval, err := range s.past(x.Context(), q) {
		if err != nil {
			return nil, err
		}
		if len(page.Approvals) == limit {
			page.Next = next
			break
		}
		page.Approvals, next = append(page.Approvals, x.shaped(approval)), q.cursor()
	}
	return page, nil
}

// past yields the history, newest first, and moves q past each row before it yields it.
func (s *Server) past(ctx context.Context, q *historyQuery) iter.Seq2[Approval, error] {
	return func(yield func(Approval, error) bool) {
		nextVerdict, stop := iter.Pull2(s.automaticVerdicts(ctx, *q))
		defer stop()
		verdict, err, more := nextVerdict()
		verdictsAfter := func(t time.Time) bool {
			for ; more && (err != nil || verdict.ResolvedAt.After(t)); verdict, err, more = nextVerdict() {
				q.beforeSeq = verdict.seq
				if !yield(verdict.Approval, err) || err != nil {
					return false
				}
			}
			return true
		}
		if !slices.Contains([]gateway.Status{gateway.RecordAllowed, gateway.RecordBlocked}, q.Status) {
			for req, err := range s.config.Store.History(ctx, q.HistoryQuery) {
				if err != nil {
					yield(Approval{}, err)
					return
				}
				if !verdictsAfter(req.ResolvedAt) {
					return
				}
				q.Before, q.BeforeID = req.ResolvedAt, req.ID
				if !yield(s.pastApproval(req), nil) {
					return
				}
			}
		}
		verdictsAfter(time.Time{})
	}
}

func (s *Server) pastApproval(req gateway.Request) Approval {
	if req.Open() {
		s.config.Gate.Redactor().Scrub(&req)
	}
	a := approvalOf(&req)
	a.Status, a.ResolvedAt = string(req.Status), Time{req.ResolvedAt}
	a.DecidedBy, a.DecidedVia = req.Decision.By.Name, req.Decision.By.Via
	a.EditedArgsText, a.Outcome, a.Error, a.Cut = string(req.Decision.Args), string(req.Outcome), req.Error, req.Cut
	return a
}
