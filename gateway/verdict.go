package gateway

import (
	"fmt"
	"slices"
)

// An Action is what policy does with a call. The zero value denies, and a
// smaller value is stricter.
type Action uint8

// The actions, strictest first.
const (
	Deny Action = iota
	Ask
	Allow
)

var actionNames = []string{Deny: "deny", Ask: "ask", Allow: "allow"}

func (a Action) String() string {
	if a > Allow {
		a = Deny
	}
	return actionNames[a]
}

// MarshalText returns "deny", "ask" or "allow".
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText accepts "deny", "ask" and "allow".
func (a *Action) UnmarshalText(text []byte) error {
	i := slices.Index(actionNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown verdict %q: use allow, ask or deny", text)
	}
	*a = Action(i)
	return nil
}

// A Policy judges a call that has passed [Call.Check]. It must be safe for
// concurrent use and must not change the call. A panic denies.
type Policy func(Call) Verdict

// The rules that refuse a call whatever the config says of it.
const (
	RuleBadCall      = "bad-call"
	RuleLimit        = "limit"
	RulePaused       = "paused"
	RuleUnknownAgent = "unknown-agent"
)

// A Verdict is policy's answer.
type Verdict struct {
	Action Action `json:"verdict"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// Causes lists every part of the call that led to an Ask, or the one that
	// led to a Deny. Grants lift an Ask only when they cover all of them.
	Causes []Cause `json:"causes,omitempty"`
	// Counted is set by the gate if the call took one of a grant's limited uses.
	Counted bool `json:"counted,omitzero"`
}

// A Cause is one part of a call that tripped one rule.
type Cause struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// Arg is the top-level argument that holds Part. Both are empty when the
	// rule looked only at the tool's name.
	Arg string `json:"arg,omitzero"`
	// Part is the offending text as it stands in that argument.
	Part string `json:"part,omitzero"`
	// Scope is the grant that would lift this cause. Zero means that none can.
	Scope Scope `json:"scope,omitzero"`
	// Grant is set by the gate to the id of the grant that lifts this cause.
	Grant string `json:"grant,omitzero"`
}

// Escalated reports whether a shell, path or argument rule held the call, so
// that no tool-wide grant can lift it.
func (v Verdict) Escalated() bool {
	return slices.ContainsFunc(v.Causes, Cause.escalated)
}

func (c Cause) escalated() bool { return c.Scope.Kind != ScopeTool }

func (v Verdict) rules() (rules []string) {
	for _, cause := range v.Causes {
		rules = append(rules, cause.Rule)
	}
	if v.Counted {
		rules = append(rules, countedUse)
	}
	return rules
}

// Shows reports whether a person who saw v saw all that a shell, path or argument
// rule holds in later. Identical calls differ so when a path has become a link.
func (v Verdict) Shows(later Verdict) bool {
	return !slices.ContainsFunc(later.Causes, func(cause Cause) bool {
		return cause.escalated() && cause.Grant == "" &&
			!slices.ContainsFunc(v.Causes, func(seen Cause) bool { return seen.Rule == cause.Rule && seen.Scope == cause.Scope })
	})
}

// escalate holds a call that its own agent wants a person to see, if there is a reason.
func (v Verdict) escalate(reason string) Verdict {
	if reason == "" || v.Action == Deny {
		return v
	}
	cause := Cause{Rule: "agent", Reason: "the agent asks for approval: " + keptText(reason)}
	if v.Action == Allow {
		v = Verdict{Action: Ask, Rule: cause.Rule, Reason: cause.Reason}
	}
	v.Causes = append(v.Causes, cause)
	return v
}

// Offer returns the causes that an approval with [Remember] would make grants
// for. It is empty if any cause that holds the call can have no grant.
func (v Verdict) Offer() []Cause {
	var offer []Cause
	for _, cause := range v.Causes {
		if cause.Grant != "" {
			continue
		}
		if cause.Scope.Kind == "" {
			return nil
		}
		if !slices.ContainsFunc(offer, func(c Cause) bool { return c.Rule == cause.Rule && c.Scope.covers(cause.Scope) }) {
			offer = append(offer, cause)
		}
	}
	return offer
}

// evaluate is the policy's own verdict, before grants.
func (s *settings) evaluate(call Call) (verdict Verdict) {
	defer func() {
		if failure := recover(); failure != nil {
			verdict = Verdict{Rule: "policy-error", Reason: fmt.Sprintf("the policy failed: %v", failure)}
		}
	}()
	verdict = s.policy(call)
	if verdict.Action > Allow {
		verdict.Action = Deny
	}
	verdict.Causes, verdict.Counted = slices.Clone(verdict.Causes), false
	for i, cause := range verdict.Causes {
		verdict.Causes[i].Grant = ""
		// A grant outlives its request, so it must hold no secret.
		if RedactText(cause.Scope.Value) != cause.Scope.Value {
			verdict.Causes[i].Scope = Scope{}
		}
	}
	return verdict
}

func (v Verdict) blocked() error {
	if v.Reason == "" {
		return fmt.Errorf("%w (rule: %s)", ErrBlocked, v.Rule)
	}
	return fmt.Errorf("%w: %s (rule: %s)", ErrBlocked, v.Reason, v.Rule)
}
