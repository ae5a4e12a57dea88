package policy

import (
	"slices"
	"strings"
	"unicode"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/shell"
)

// textRules are the command_policy of one argument of one tool.
type textRules struct {
	tool     toolPattern
	arg      string
	globs    [gateway.Allow + 1][]string
	fallback gateway.Action
}

func compileTextRules(layers []layer) (all []textRules, err error) {
	for _, l := range layers {
		for _, tool := range sortedKeys(l.CommandPolicy) {
			at := l.at.key("command_policy", tool)
			pattern, err := parseToolPattern(tool)
			if err != nil {
				return nil, at.errorf("%v", err)
			}
			for _, arg := range sortedKeys(l.CommandPolicy[tool]) {
				i := slices.IndexFunc(all, func(r textRules) bool { return r.tool == pattern && r.arg == arg })
				if i < 0 {
					i, all = len(all), append(all, textRules{tool: pattern, arg: arg})
				}
				all[i].extend(l.CommandPolicy[tool][arg])
			}
		}
	}
	return all, nil
}

func (r *textRules) extend(patterns Patterns) {
	for action, globs := range patterns.byAction() {
		r.globs[action] = append(r.globs[action], globs...)
	}
	if patterns.Default != nil {
		r.fallback = *patterns.Default
	}
}

func (r *textRules) judge(text string) ruling {
	for action, globs := range r.globs {
		action := gateway.Action(action)
		for _, glob := range globs {
			if fitsText(glob, text) || action != gateway.Allow && fitsLoosely(glob, text) {
				return listed("command_policy.", action, glob)
			}
		}
	}
	return ruling{action: r.fallback, rule: "command_policy.default"}
}

// fitsLoosely keeps case, spacing and line breaks from taking a text out from under a deny or an ask.
func fitsLoosely(glob, text string) bool {
	glob = loosen(glob)
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if fitsTrimmed(glob, loosen(line)) {
			return true
		}
	}
	return fitsTrimmed(glob, loosen(text))
}

func fitsTrimmed(glob, text string) bool {
	return shell.Wildcard(glob, "*", text) || shell.Wildcard(glob, "*", strings.TrimSpace(text))
}

// loosen puts text in lower case, with one space for each run of white space.
func loosen(text string) string {
	previous := 'x'
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			if r = ' '; previous == ' ' {
				return -1
			}
		}
		previous = r
		return unicode.ToLower(r)
	}, text)
}

func (t *trial) judgeTextRules() {
	for i := range t.rules.textRules {
		rules := &t.rules.textRules[i]
		if !t.isFor(rules.tool.matches) {
			continue
		}
		text, ok := t.arg(rules.arg).(string)
		if !ok {
			t.add(gateway.Deny, gateway.Cause{Rule: "command_policy", Reason: rules.arg + " must be a string", Arg: rules.arg})
			return
		}
		r := rules.judge(text)
		t.add(r.action, gateway.Cause{Rule: r.rule, Reason: r.reason("this " + rules.arg), Arg: rules.arg, Part: text})
	}
}
