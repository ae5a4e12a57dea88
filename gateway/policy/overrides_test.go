package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
)

const aliased = `
value_sets: {family: [home, school]}
profiles:
  base:
    tool_overrides:
      cal/add: {description_append: Use UTC., args: {zone: [{equals: UTC, required: false}]}}
    exec: {env: {A: "1", B: "1"}, default_timeout_ms: 5}
agents:
  codex:
    extends: [base]
    allow: [tools/shell, family_add, peek, cal/quiet]
    ask: [loud_add]
    deny: [exec/run, cal/add]
    exec: {allow: [ls *, cat *], ask: [git push *], deny: [rm *], env: {B: "2"}}
    paths: {read: {allow: [./**], deny: [~/.ssh]}}
    command_policy: {cal/add: {title: {default: allow, deny: ["*party*"]}}}
    rules: [{name: long, when: 'tool == "cal/add" && has(args.days) && args.days > 3', verdict: ask}]
    tool_overrides:
      tools/shell: {alias_of: exec/run}
      peek: {alias_of: file/read}
      loud_add: {alias_of: cal/add}
      family_add: {alias_of: cal/add, args: {calendar: [{in: family}]}}
      cal/add: {description: Adds., description_append: Be brief.}
  other: {allow: ["*"]}
`

func TestAnAliasIsPermittedByItsOwnNameAndBoundByItsTargetsRules(t *testing.T) {
	w := newWorld(t, aliased)
	for _, c := range []struct {
		want             gateway.Action
		tool, args, rule string
	}{
		{deny, "exec/run", `{"command":"ls"}`, "deny: exec/run"},
		{allow, "tools/shell", `{"command":"ls"}`, "exec.allow"},
		{deny, "tools/shell", `{"command":"ls; rm x"}`, "exec.deny"},
		{ask, "tools/shell", `{"command":"git push"}`, "exec.ask"},
		{deny, "tools/shell", `{"command":"cat ~/.ssh/id_rsa"}`, "paths.read"},
		{allow, "peek", `{"path":"README.md"}`, ""},
		{deny, "peek", `{"path":"HOME/.ssh/id_rsa"}`, "paths.read"},
		{allow, "family_add", `{"calendar":"home","title":"x"}`, ""},
		{deny, "family_add", `{"calendar":"work","title":"x"}`, "calendar"},
		{deny, "family_add", `{"calendar":"home","title":"x","zone":"CET"}`, "zone"},
		{deny, "family_add", `{"calendar":"home","title":"a party"}`, "party"},
		{ask, "family_add", `{"calendar":"home","title":"x","days":4}`, "long"},
		{ask, "family_add", `{"calendar":"home","title":"HOME/.config/airlock/secrets.env"}`, "protected"},
	} {
		if verdict := w.policy.Judge(w.call(c.tool, c.args)); verdict.Action != c.want || !strings.Contains(verdict.Rule, c.rule) {
			t.Errorf("%s %s: %s by %q, want %s by %q", c.tool, c.args, verdict.Action, verdict.Rule, c.want, c.rule)
		}
	}
	held := w.policy.Judge(w.call("loud_add", `{"title":"x"}`))
	if !strings.Contains(held.Reason, "runs cal/add") || held.Offer()[0].Scope.Value != "loud_add" {
		t.Errorf("the approver gets %+v", held)
	}
	foreign := gateway.Call{Agent: "other", Tool: "tools/shell", Args: []byte(`{"command":"rm x"}`)}
	if w.policy.Lists("other", foreign.Tool) || w.policy.Judge(foreign).Action != deny {
		t.Error("an agent can use another's alias")
	}
}

func TestOverridesAndSettingsMergeFromProfiles(t *testing.T) {
	p := newWorld(t, aliased).policy
	if got := p.Describe("codex", "cal/add")("Own."); got != "Adds.\n\nUse UTC.\n\nBe brief." || p.Describe("other", "cal/add") != nil {
		t.Errorf("the description is %q", got)
	}
	if s := p.Settings("codex"); s.ExecEnv["A"] != "1" || s.ExecEnv["B"] != "2" || s.ExecTimeout != 5*time.Millisecond || s.HTTPTimeout != 30*time.Second {
		t.Errorf("the settings are %+v", s)
	}
}

func TestMistakesInOverridesAndSettings(t *testing.T) {
	for agent, want := range map[string]string{
		`tool_overrides: {"x/*": {description: d}}`:                                       "not the name of one tool",
		`tool_overrides: {exec/run: {alias_of: a/b}}`:                                     "a meaning of its own",
		`tool_overrides: {q: {alias_of: airlock/ask_user}}`:                               "cannot have aliases",
		`tool_overrides: {a/b: {alias_of: c/d}, c/d: {alias_of: e/f}}`:                    "cannot stand for an alias",
		`tool_overrides: {x: {alias_of: c/d}}}, b: {tool_overrides: {x: {alias_of: e/f}}`: "elsewhere",
		`exec: {env: {BASH_ENV: x}}`:                                                      "read a command differently",
		`exec: {default_timeout_ms: 0}`:                                                   "must be from 1",
		`http: {domain_allowlist: ["https://example.com"]}`:                               "is not a host",
		`limits: {call_execution_timeout_ms: -1}`:                                         "must be from 0",
	} {
		if _, err := compile("agents: {a: {" + agent + "}}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", agent, err, want)
		}
	}
}
