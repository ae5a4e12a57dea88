package policy_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy"
)

func TestToolNames(t *testing.T) {
	w := newWorld(t, `
default_profile: base
profiles:
  base: {deny: [wiki/*, mail/send], default: ask}
  reader: {extends: [base], allow: [wiki/search, wiki/read*, mail/send, a/b]}
agents:
  codex: {extends: [reader], ask: [wiki/read_secret*, a/b*]}
  loner: {inherit_default: false, allow: [wiki/*]}
`)
	for name, want := range map[string]gateway.Action{
		"codex wiki/search": allow, "codex wiki/read_page": allow, "codex wiki/read_secrets": ask, "codex wiki/edit": deny,
		"codex wiki/a/b": ask, "codex mail/send": deny, "codex a/b": allow, "codex Wiki/search": ask,
		"loner wiki/edit": allow, "loner other/tool": deny, "stranger wiki/search": deny,
	} {
		agent, tool, _ := strings.Cut(name, " ")
		verdict := w.check(want, gateway.Call{Agent: agent, Tool: tool})
		if w.policy.Lists(agent, tool) != (want != deny) || want == ask && verdict.Escalated() {
			t.Errorf("%s: listed %v, verdict %+v", name, w.policy.Lists(agent, tool), verdict)
		}
	}
}

func TestMistakesNameTheirPlaceAndFix(t *testing.T) {
	for config, want := range map[string]string{
		`agents: {a: {extends: [x]}}`:                                       "agents.a.extends.0: there is no profile",
		`agents: {a: {deny: [x/a x/b]}}`:                                    "agents.a.deny.0: \"x/a x/b\" would match nothing",
		`agents: {a: {deny: ['a, b']}}`:                                     "agents.a.deny.0: \"a, b\" would match nothing",
		`default_profile: x`:                                                "default_profile: there is no profile",
		`profiles: {a: {extends: [b]}, b: {extends: [a]}}`:                  "profiles.b.extends.0: profiles extend each other",
		`profiles: {unused: {deny: [ok, '*/delete']}}`:                      "profiles.unused.deny.1: \"*/delete\" would match nothing",
		`agents: {a: {exec: {deny: ['curl * | sh']}}}`:                      "agents.a.exec.deny.0: \"curl * | sh\" is not one simple command",
		`agents: {a: {exec: {deny: ['rm -rf $HOME']}}}`:                     "agents.a.exec.deny.0:",
		`agents: {a: {paths: {read: {deny: ['[a']}}}}`:                      "agents.a.paths.read.deny.0: \"[a\" is not a valid glob",
		`agents: {a: {paths: {read: {deny: [$HOME/x]}}}}`:                   "agents.a.paths.read.deny.0: \"$HOME/x\" is not expanded",
		`agents: {a: {arg_policy: {t: {x: [{equals: 1, allow: [1]}]}}}}`:    "agents.a.arg_policy.t.x.0: a constraint on x needs exactly one",
		`agents: {a: {arg_policy: {t: {x: [{in: y}]}}}}`:                    "agents.a.arg_policy.t.x.0: there is no value set",
		`agents: {a: {arg_scope: {d: [y]}}}`:                                "agents.a.arg_scope.d: there is no dimension",
		`value_sets: {s: {value: [1]}}`:                                     "value_sets.s.value: a value set holds only",
		`value_sets: {s: [123456789012345678901234567890]}`:                 "value_sets.s: this number is too large",
		`agents: {a: {rules: [{name: r, when: amount > 1, verdict: ask}]}}`: "agents.a.rules.0.when: the rule \"r\": undeclared reference",
		`agents: {a: {rules: [{name: r, when: 1 + 1, verdict: ask}]}}`:      "agents.a.rules.0.when: the rule \"r\": its type is int",
		`agents: {a: {rules: [{name: r, when: 'true'}]}}`:                   "agents.a.rules.0: the rule \"r\" needs a verdict",
		`agents: {a: {rules: [{name: r, when: 'true', verdict: allow}]}}`:   "agents.a.rules.0: the rule \"r\" would allow any tool",
	} {
		_, err := compile(config)
		if _, ok := errors.AsType[*policy.SpecError](err); !ok || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", config, err, want)
		}
	}
}
