package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway"
)

// A toolPattern is a tool's name, or the start of one followed by "*".
type toolPattern string

func parseToolPattern(text string) (toolPattern, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New(`a tool pattern is empty: write a name such as "files/read_file" or "files/*"`)
	}
	if strings.Contains(text, ",") || strings.Contains(text, " ") && strings.Count(text, "/") > 1 {
		return "", fmt.Errorf(`%q would match nothing, because it is read as one name: give each tool an item of its own`, text)
	}
	if strings.Contains(strings.TrimSuffix(text, "*"), "*") {
		return "", fmt.Errorf(`%q would match nothing, because * is special only at the end: name the provider, as in "files/read*"`, text)
	}
	return toolPattern(text), nil
}

func (p toolPattern) matches(tool string) bool {
	prefix, wild := strings.CutSuffix(string(p), "*")
	if !wild {
		return tool == prefix
	}
	rest, ok := strings.CutPrefix(tool, prefix)
	return ok && (!strings.HasSuffix(prefix, "/") || !strings.Contains(rest, "/"))
}

// score is higher for a more specific pattern.
func (p toolPattern) score() int {
	if strings.HasSuffix(string(p), "*") {
		return len(p) - 1
	}
	return len(p) + 1
}

type toolRule struct {
	pattern toolPattern
	ruling
}

// toolRules judge a call by its tool's name.
type toolRules struct {
	rules    []toolRule // the first match decides
	fallback gateway.Action
}

func compileTools(layers []layer) (toolRules, error) {
	var tools toolRules
	for _, l := range layers {
		err := l.each(l.at, func(action gateway.Action, text string) error {
			pattern, err := parseToolPattern(text)
			tools.rules = append(tools.rules, toolRule{pattern, listed("", action, text)})
			return err
		})
		if err != nil {
			return tools, err
		}
		if l.Default != nil {
			tools.fallback = *l.Default
		}
	}
	slices.SortStableFunc(tools.rules, func(a, b toolRule) int {
		return cmp.Or(b.pattern.score()-a.pattern.score(), cmp.Compare(a.action, b.action))
	})
	return tools, nil
}

// A ruling is what one rule, or a default, says.
type ruling struct {
	action gateway.Action
	rule   string
	listed bool // false for a default
}

// listed is the ruling of a pattern in a block such as "exec.".
func listed(block string, action gateway.Action, pattern string) ruling {
	return ruling{action, block + action.String() + ": " + pattern, true}
}

func (t toolRules) judge(tool string) ruling {
	for _, r := range t.rules {
		if r.pattern.matches(tool) {
			return r.ruling
		}
	}
	return ruling{action: t.fallback, rule: "default"}
}

// says ends a sentence about something that a rule matched.
var says = [...]string{gateway.Deny: "is denied", gateway.Ask: "needs approval", gateway.Allow: "is allowed"}

func (r ruling) reason(subject string) string {
	subject = brief(subject)
	if r.listed {
		return subject + " " + says[r.action]
	}
	return "no rule covers " + subject
}
