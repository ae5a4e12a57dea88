package mobileapi

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/gateway"
)

// The routes in this file are those that only upstream Airlock's apps and scripts call.

func (s *Server) version(*exchange) (any, error) {
	return Version{Version: s.describe().Version}, nil
}

// preview has nothing to add: the request itself carries the whole call.
func (s *Server) preview(x *exchange) (any, error) {
	id := x.PathValue("id")
	if len(s.config.Gate.PendingWhere(func(req *gateway.Request) bool { return req.ID == id })) == 0 {
		return nil, gateway.ErrResolved
	}
	return Preview{Status: "unavailable"}, nil
}

func (s *Server) pendingArray(x *exchange) (any, error) {
	return s.pendingApprovals(x), nil
}

// decideByID serves /hitl/approve and /hitl/deny, whose body is optional.
func (s *Server) decideByID(status gateway.Status) route {
	return func(x *exchange) (any, error) {
		var body Decision
		if x.ContentLength != 0 {
			if err := x.decode(&body, editBody); err != nil {
				return nil, err
			}
		}
		if body.Decision = cmp.Or(body.Decision, string(status)); body.Decision != string(status) {
			return nil, invalid("the body's decision is not the route's")
		}
		result, err := s.apply(x, x.PathValue("id"), body)
		if errors.Is(err, gateway.ErrResolved) {
			err = &Error{Status: http.StatusNotFound, Code: "approval_resolved", Message: err.Error()}
		}
		return result, err
	}
}

// decideByCode serves /approve and /deny, which take everything from the query.
func (s *Server) decideByCode(status gateway.Status) route {
	return func(x *exchange) (any, error) {
		query := x.URL.Query()
		if query.Get("code") == "" {
			return nil, invalid("code is needed")
		}
		ids := s.idsOf(query.Get("code"))
		if len(ids) != 1 {
			return nil, gateway.ErrNotFound
		}
		duration, badDuration := strconv.ParseFloat(cmp.Or(query.Get("duration_ms"), "0"), 64)
		uses, badUses := strconv.Atoi(cmp.Or(query.Get("max_uses"), "0"))
		if badDuration != nil || badUses != nil {
			return nil, invalid("duration_ms and max_uses must be numbers")
		}
		body := Decision{Decision: string(status), Reason: query.Get("reason"), Remember: query.Get("remember"), DurationMs: duration, Answer: query.Get("answer")}
		if scope := query.Get("grant_scope"); scope != "" || uses != 0 {
			body.Grant = &ToolGrant{Scope: scope, DurationMs: duration, MaxUses: uses}
		}
		return s.apply(x, ids[0], body)
	}
}

// idsOf returns the ids of the pending requests that have these codes.
func (s *Server) idsOf(codes ...string) (ids []string) {
	named := func(req *gateway.Request) bool {
		return slices.ContainsFunc(codes, func(code string) bool { return strings.EqualFold(code, req.Code) })
	}
	for _, req := range s.config.Gate.PendingWhere(named) {
		ids = append(ids, req.ID)
	}
	return ids
}

// MaxBatch is the most requests that one batch id can name.
const MaxBatch = 5

// BatchID names requests by their codes. So it needs no storage, and can never
// come to cover a request that its notification did not show.
func BatchID(codes []string) string { return strings.Join(codes, "-") }

func (s *Server) decideBatch(x *exchange) (any, error) {
	var body Decisions
	if err := x.decode(&body, smallBody); err != nil {
		return nil, err
	}
	if body.IDs != nil {
		return nil, invalid("a batch names its own requests, so leave ids out")
	}
	if body.IDs = s.idsOf(strings.SplitN(x.PathValue("batch"), "-", MaxBatch)...); body.IDs == nil {
		return nil, gateway.ErrNotFound
	}
	return s.applyToMany(x, body)
}
