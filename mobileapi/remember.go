package mobileapi

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/airlock/airlock/gateway"
)

// How long upstream Airlock's grants last.
const (
	defaultGrant     = 15 * time.Minute
	defaultTemporary = time.Hour
	longestGrant     = 24 * time.Hour
)

func (a Allowance) remember() gateway.Remember {
	const longest = math.MaxInt64 / int64(time.Millisecond)
	duration := time.Duration(min(max(a.DurationMs, -1), longest)) * time.Millisecond
	return gateway.Remember{Session: a.Session, For: duration, Always: a.Always, AnyProject: a.AnyProject}
}

// rememberOf returns the grant that a decision on the request id asks for, if any.
func (s *Server) rememberOf(ctx context.Context, id string, body Decision) (*gateway.Remember, error) {
	wholeTool := body.Grant != nil || body.Remember != ""
	switch {
	case body.Allow != nil && wholeTool:
		return nil, invalid("send either allow, or remember or grant")
	case body.Allow != nil:
		return new(body.Allow.remember()), nil
	case !wholeTool:
		return nil, nil
	}
	// Their buttons say "this tool", and do not show the command or folder of an offer.
	if req, err := s.config.Store.Request(ctx, id); err != nil {
		return nil, err
	} else if req.Status == gateway.Pending && req.Verdict.Escalated() {
		return nil, invalid("a shell, path or argument rule held this call, so it cannot be remembered for the whole tool")
	}
	switch grant := body.Grant; {
	case grant != nil && grant.Scope != string(gateway.ScopeTool):
		return nil, invalid(`a grant's scope must be "tool": it is never wider than the call that was shown`)
	case grant != nil:
		duration, err := grantDuration(grant.DurationMs, defaultGrant)
		switch {
		case err != nil || grant.MaxUses == 1: // this approval is the first use
			return nil, err
		case grant.MaxUses > 1:
			grant.MaxUses--
		}
		return &gateway.Remember{For: duration, Session: grant.SessionOnly, Uses: grant.MaxUses}, nil
	case body.Remember == "temporary":
		duration, err := grantDuration(body.DurationMs, defaultTemporary)
		return &gateway.Remember{For: duration}, err
	case body.Remember == "always":
		return &gateway.Remember{Always: true}, nil
	}
	return nil, invalid(`remember must be "temporary" or "always"`)
}

func grantDuration(ms float64, byDefault time.Duration) (time.Duration, error) {
	switch {
	case ms == 0:
		return byDefault, nil
	case ms >= 1:
		return time.Duration(min(ms, float64(longestGrant.Milliseconds()))) * time.Millisecond, nil
	}
	return 0, invalid("duration_ms must be above 0")
}

// grantOptionsOf fills the "approve and allow" menu of upstream's apps.
func grantOptionsOf(req *gateway.Request) []GrantOption {
	if req.Verdict.Escalated() || len(req.Verdict.Offer()) == 0 {
		return nil
	}
	return []GrantOption{{Scope: string(gateway.ScopeTool), Label: gateway.VisibleLine(req.Call.Tool)}}
}

func (s *Server) grantTool(x *exchange) (any, error) {
	var body NewGrant
	if err := x.decode(&body, smallBody); err != nil {
		return nil, err
	}
	if body.Scope.Kind != string(gateway.ScopeTool) {
		return nil, invalid(`scope must be {"kind": "tool", "tool": NAME}; for anything wider, edit the policy`)
	}
	if agents := s.describe().Agents; agents != nil && !slices.Contains(agents, body.Agent) {
		return nil, invalid("the config has no agent %.64q", body.Agent)
	}
	duration, err := grantDuration(body.DurationMs, defaultGrant)
	if err != nil {
		return nil, err
	}
	result, err := s.config.Gate.GrantTool(body.Agent, body.Scope.Tool, duration, body.MaxUses, x.approver(""))
	return resultOf(result.Cleared, result.Grants), err
}
