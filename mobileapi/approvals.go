package mobileapi

import (
	"cmp"
	"errors"
	"strings"

	"github.com/airlock/airlock/gateway"
)

// The kinds of request.
const (
	KindCall     = "call"
	KindQuestion = "question"
)

var done = Result{OK: true}

// approvalOf is what the pending list and the history share.
func approvalOf(req *gateway.Request) Approval {
	a := Approval{
		ID:        req.ID,
		Code:      req.Code,
		AgentID:   req.Call.Agent,
		Tool:      req.Call.Tool,
		Args:      req.Call.Args,
		CreatedAt: Time{req.CreatedAt},
		ExpiresAt: Time{req.ExpiresAt},
		Reason:    cmp.Or(req.Decision.Reason, req.Call.Reason),
		Context:   Context{Reason: req.Call.Reason},
		Kind:      KindCall,
		Escalated: req.Verdict.Escalated(),
		Session:   req.Call.Session,
		Dir:       req.Call.Dir,
		Project:   req.Call.Project,
		Rule:      req.Verdict.Rule,
		Why:       req.Verdict.Reason,
		Offer:     offerOf(req),
	}
	if req.Call.Tool == gateway.QuestionTool {
		a.Kind, a.Answer = KindQuestion, req.Decision.Answer
	}
	if provider, _, ok := strings.Cut(req.Call.Tool, "/"); ok {
		a.Provider = provider
	}
	for _, cause := range req.Verdict.Causes {
		a.Causes = append(a.Causes, Cause{Rule: cause.Rule, Reason: cause.Reason, Arg: cause.Arg, Part: cause.Part, Granted: cause.Grant != ""})
	}
	return a
}

func (s *Server) pendingApproval(x *exchange, req *gateway.Request) Approval {
	a := approvalOf(req)
	a.TimeoutMs = new(int64)
	if !req.ExpiresAt.IsZero() {
		*a.TimeoutMs = max(req.ExpiresAt.Sub(req.CreatedAt).Milliseconds(), 1)
	}
	if question, ok := req.Call.Question(); ok {
		a.Question = &Question{Text: question.Text, Context: question.Context, Choices: question.Choices}
	}
	a.GrantOptions = grantOptionsOf(req)
	a.Brief = briefOf(req.Call, s.config.Gate.Redactor())
	return x.shaped(a)
}

func (x *exchange) wantsArgsAsText() bool { return x.FormValue("args") == "text" }

// shaped puts the arguments in the form that the client asked for.
func (x *exchange) shaped(a Approval) Approval {
	if x.wantsArgsAsText() {
		a.Args, a.ArgsText = nil, string(a.Args)
	}
	return a
}

func (s *Server) pending(x *exchange) (any, error) {
	return Approvals{Approvals: s.pendingApprovals(x)}, nil
}

func (s *Server) pendingApprovals(x *exchange) (list []Approval) {
	for _, req := range s.config.Gate.Pending() {
		list = append(list, s.pendingApproval(x, &req))
	}
	return list
}

func approves(decision string) (bool, error) {
	if decision != string(gateway.Approved) && decision != string(gateway.Denied) {
		return false, invalid(`decision must be "approved" or "denied"`)
	}
	return decision == string(gateway.Approved), nil
}

func (s *Server) decide(x *exchange) (any, error) {
	var body Decision
	if err := x.decode(&body, editBody); err != nil {
		return nil, err
	}
	return s.apply(x, x.PathValue("id"), body)
}

// apply is the end of every route that decides one request.
func (s *Server) apply(x *exchange, id string, body Decision) (Result, error) {
	approve, err := approves(body.Decision)
	if err != nil {
		return Result{}, err
	}
	decision := gateway.Decision{Approve: approve, Args: body.Args, Reason: body.Reason, Answer: body.Answer, By: x.approver(body.Surface)}
	if decision.Remember, err = s.rememberOf(x.Context(), id, body); err != nil {
		return Result{}, err
	}
	result, err := s.config.Gate.Decide(x.Context(), id, decision)
	if err != nil || !approve {
		return done, err
	}
	return resultOf(append([]string{result.Request.ID}, result.Cleared...), result.Grants), nil
}

func resultOf(approved []string, grants []gateway.Grant) Result {
	result := Result{OK: true, Approved: approved, Grants: grantsOf(grants)}
	if len(grants) > 0 {
		result.Grant = &result.Grants[0]
	}
	return result
}

func (s *Server) decideMany(x *exchange) (any, error) {
	var body Decisions
	if err := x.decode(&body, smallBody); err != nil {
		return nil, err
	}
	return s.applyToMany(x, body)
}

func (s *Server) applyToMany(x *exchange, body Decisions) (any, error) {
	approve, err := approves(body.Decision)
	if err != nil {
		return nil, err
	}
	if len(body.IDs) == 0 {
		return nil, invalid("ids must list at least one request")
	}
	eligible := map[string]bool{}
	for _, req := range s.config.Gate.Pending() {
		eligible[req.ID] = !approve || req.Call.Tool != gateway.QuestionTool && (body.IncludeFlagged || !req.Verdict.Escalated())
	}
	decided, skipped := []string{}, []string{}
	for _, id := range body.IDs {
		err := gateway.ErrResolved
		if eligible[id] {
			_, err = s.config.Gate.Decide(x.Context(), id, gateway.Decision{Approve: approve, Reason: body.Reason, By: x.approver(body.Surface)})
		}
		switch {
		case err == nil:
			decided = append(decided, id)
		case errors.Is(err, gateway.ErrResolved):
			skipped = append(skipped, id)
		default:
			return nil, err
		}
	}
	if approve {
		return Result{OK: true, Approved: decided, Skipped: skipped}, nil
	}
	return Result{OK: true, Denied: decided, Skipped: skipped}, nil
}

func (s *Server) pause(x *exchange) (any, error) {
	return done, s.config.Gate.Pause(x.approver(""))
}

func (s *Server) resume(x *exchange) (any, error) {
	return done, s.config.Gate.Resume(x.Context(), x.approver(""))
}

func (s *Server) currentPause() *Pause {
	pause := s.config.Gate.Paused()
	if pause == nil {
		return nil
	}
	return &Pause{By: pause.By.Name, Since: Time{pause.Since}}
}
