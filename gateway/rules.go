package gateway

import (
	"slices"
	"strings"
)

// DefaultRule is the rule of the verdict on a call that no rule matches.
const DefaultRule = "default"

// A Rule is a named policy function.
type Rule struct {
	Name string
	// Match says which calls the rule is about. Nil means all.
	Match func(Call) bool
	// Action and Reason are its verdict on those calls.
	Action Action
	Reason string
}

// Rules returns the policy that gives a call the strictest verdict of the rules
// that match it, and asks if none does.
func Rules(rules ...Rule) Policy {
	rules = slices.Clone(rules)
	slices.SortStableFunc(rules, func(a, b Rule) int { return int(a.Action) - int(b.Action) })
	return func(call Call) Verdict {
		for _, rule := range rules {
			if rule.Match == nil || rule.Match(call) {
				return Verdict{Action: rule.Action, Rule: rule.Name, Reason: rule.Reason}
			}
		}
		return Verdict{Action: Ask, Rule: DefaultRule, Reason: "no rule covers this call"}
	}
}

// Tools matches calls by their tool's name. A final * stands for any ending.
func Tools(patterns ...string) func(Call) bool {
	return func(call Call) bool { return toolAmong(call.Tool, patterns) }
}

func toolAmong(tool string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return tool == pattern || open && strings.HasPrefix(tool, prefix)
	})
}

// within blocks the calls outside their agent's capabilities, before policy sees them.
func within(capabilities map[string][]string, policy Policy) Policy {
	return func(call Call) Verdict {
		if !toolAmong(call.Tool, capabilities[call.Agent]) {
			return Verdict{Rule: "capabilities", Reason: call.Tool + " is not among the capabilities of " + call.Agent}
		}
		return policy(call)
	}
}
