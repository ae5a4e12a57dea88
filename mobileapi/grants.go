package mobileapi

import (
	"slices"

	"github.com/airlock/airlock/gateway"
)

func scopeOf(scope gateway.Scope) Scope {
	wire := Scope{Kind: string(scope.Kind), Value: scope.Value, Label: scope.String()}
	if scope.Kind == gateway.ScopeTool {
		wire.Tool = scope.Value
	}
	return wire
}

// grantScopeOf keeps to the kinds that upstream's apps know, since one that they
// cannot decode would fail their whole list.
func grantScopeOf(scope gateway.Scope) Scope {
	wire := scopeOf(scope)
	if scope.Kind != gateway.ScopeTool {
		wire.Kind, wire.Profile = "profile", wire.Label
	}
	return wire
}

func offerOf(req *gateway.Request) (offer []Scope) {
	for _, cause := range req.Verdict.Offer() {
		if scope := scopeOf(cause.Scope); !slices.Contains(offer, scope) {
			offer = append(offer, scope)
		}
	}
	return offer
}

func grantsOf(grants []gateway.Grant) (list []Grant) {
	for _, grant := range grants {
		source := "approval"
		if grant.RequestID == "" {
			source = "operator"
		}
		list = append(list, Grant{
			ID:            grant.ID,
			AgentID:       grant.Agent,
			Scope:         grantScopeOf(grant.Scope),
			Label:         grant.Scope.String(),
			Source:        source,
			UsesRemaining: grant.UsesLeft,
			Rule:          grant.Rule,
			Project:       grant.Project,
			AnyProject:    grant.AnyProject,
			SessionID:     grant.Session,
			CreatedAt:     Time{grant.CreatedAt},
			ExpiresAt:     Time{grant.ExpiresAt},
			CreatedBy:     grant.By.Name,
			ApprovalID:    grant.RequestID,
		})
	}
	return list
}

func (s *Server) grants(x *exchange) (any, error) {
	agent := x.FormValue("agent")
	ofOthers := func(grant gateway.Grant) bool { return agent != "" && grant.Agent != agent }
	return Grants{Grants: grantsOf(slices.DeleteFunc(s.config.Gate.Grants(), ofOthers))}, nil
}

func (s *Server) grant(x *exchange) (any, error) {
	var body Allowance
	if err := x.decode(&body, smallBody); err != nil {
		return nil, err
	}
	result, err := s.config.Gate.Grant(x.Context(), x.PathValue("id"), body.remember(), x.approver(""))
	return resultOf(result.Cleared, result.Grants), err
}

func (s *Server) revokeGrant(x *exchange) (any, error) {
	return done, s.config.Gate.Revoke(x.PathValue("id"), x.approver(""))
}
