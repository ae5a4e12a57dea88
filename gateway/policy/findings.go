package policy

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway"
)

const (
	maxCauses    = 50
	maxPartBytes = 2000
	maxNameBytes = 200
)

// findings gather what the rules say of one call. The strictest wins.
type findings struct {
	denial  *gateway.Cause
	causes  []gateway.Cause
	allowed gateway.Cause
	// overflowed says that a cause was left out, so that no grant may lift the ask.
	overflowed bool
}

func (f *findings) add(action gateway.Action, cause gateway.Cause) {
	cause.Part = gateway.Truncate(cause.Part, maxPartBytes)
	switch action {
	case gateway.Allow:
		f.allowed = cause
	case gateway.Ask:
		f.ask(cause)
	default:
		if cause.Scope = (gateway.Scope{}); f.denial == nil {
			f.denial = &cause
		}
	}
}

func (f *findings) ask(cause gateway.Cause) {
	if cause.Scope.Value == "" {
		cause.Scope = gateway.Scope{}
	}
	sameGrant := func(c gateway.Cause) bool { return c.Rule == cause.Rule && c.Scope == cause.Scope }
	switch {
	case slices.ContainsFunc(f.causes, func(c gateway.Cause) bool { return sameGrant(c) && c.Arg == cause.Arg && c.Part == cause.Part }):
	case len(f.causes) < maxCauses:
		f.causes = append(f.causes, cause)
	case !slices.ContainsFunc(f.causes, sameGrant):
		f.overflowed = true
	}
}

func (f *findings) verdict() gateway.Verdict {
	if f.denial != nil {
		return gateway.Verdict{Action: gateway.Deny, Rule: f.denial.Rule, Reason: f.denial.Reason, Causes: []gateway.Cause{*f.denial}}
	}
	if f.causes == nil {
		return gateway.Verdict{Action: gateway.Allow, Rule: f.allowed.Rule, Reason: f.allowed.Reason}
	}
	slices.SortStableFunc(f.causes, func(a, b gateway.Cause) int { return rank(a) - rank(b) })
	if f.overflowed {
		f.causes = append(f.causes, gateway.Cause{Rule: gateway.RuleLimit, Reason: "more parts of the call need approval than can be listed"})
	}
	return gateway.Verdict{Action: gateway.Ask, Rule: f.causes[0].Rule, Reason: f.causes[0].Reason, Causes: f.causes}
}

// rank puts first the cause that a person most needs to see.
func rank(cause gateway.Cause) int {
	if cause.Rule == ruleProtected {
		return -1
	}
	return slices.Index([]gateway.ScopeKind{"", gateway.ScopeCommand, gateway.ScopeWrite, gateway.ScopeRead, gateway.ScopeTool}, cause.Scope.Kind)
}

// brief makes an agent's text fit for a reason.
func brief(text string) string {
	if len(text) > maxNameBytes {
		text = gateway.Truncate(text, maxNameBytes) + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
