package policy_test

import (
	"testing"

	"github.com/airlock/airlock/gateway"
)

type argumentCase struct {
	want       gateway.Action
	tool, args string
}

func (w *world) arguments(cases []argumentCase) {
	w.Helper()
	for _, c := range cases {
		if verdict := w.check(c.want, w.call(c.tool, c.args)); verdict.Offer() != nil {
			w.Errorf("%s offers %v", c.args, verdict.Offer())
		}
	}
}

func TestArgPolicy(t *testing.T) {
	w := newWorld(t, `
value_sets:
  team: {values: [Kim@example.test], expose_values: false}
  repos: [ours/*]
  phones: ['(555) 010-0000']
arg_dimensions:
  repo: {match: glob_in, bindings: {git/open: target.repo}}
agents:
  codex:
    default: allow
    arg_scope: {repo: [repos]}
    arg_policy:
      mail/send:
        to: [{in: team, path: 'to[].address', normalize: [email]}]
        tags: [{each_allow: [a, b], required: false}]
      sms/send: {to: [{in: phones, normalize: [phone]}]}
      bank/pay: {account: [{allow: [9007199254740993, 1.5, {id: 1}]}]}
`)
	w.arguments([]argumentCase{
		{allow, "mail/send", `{"to": [{"address": " KIM@example.test"}], "tags": ["b", "a"]}`},
		{deny, "mail/send", `{"to": [{"address": "\u212aim@example.test"}]}`},
		{deny, "mail/send", `{"to": [{"address": "kim@example.test"}, {"address": "x"}]}`},
		{deny, "mail/send", `{"to": [{"address": "kim@example.test"}, "x"]}`},
		{deny, "mail/send", `{"to": [{"address": "kim@example.test", "Address": "x"}]}`},
		{deny, "mail/send", `{"to": [{"address": "kim@example.test"}], "TAGS": ["c"]}`},
		{deny, "mail/send", `{"to": [{"address": "kim@example.test"}], "tags": "c"}`},
		{deny, "mail/send", `{"to": []}`},
		{allow, "sms/send", `{"to": "+1 555 010 0000"}`},
		{allow, "bank/pay", `{"account": 9007199254740993}`},
		{allow, "bank/pay", `{"account": 150e-2}`},
		{allow, "bank/pay", `{"account": {"id": 1.0}}`},
		{deny, "bank/pay", `{"account": 9007199254740992}`},
		{deny, "bank/pay", `{"account": 1.50000000000000000001}`},
		{deny, "bank/pay", `{"account": 1e99999999999}`},
		{deny, "bank/pay", `{"account": "1.5"}`},
		{allow, "git/open", `{"target": {"repo": "ours/a"}}`},
		{deny, "git/open", `{"target": {"repo": "ours/a\ntheirs/b"}}`},
		{deny, "git/open", `{}`},
	})
	if got, want := w.policy.Judge(w.call("mail/send", `{}`)).Reason, "to[].address is required (team)"; got != want {
		t.Errorf("reason %q, want %q", got, want)
	}
}

func TestCommandPolicy(t *testing.T) {
	newWorld(t, `
profiles:
  base: {command_policy: {db/query: {sql: {allow: [SELECT *], deny: ['*DROP *']}}}}
agents:
  codex: {extends: [base], default: allow, command_policy: {db/query: {sql: {ask: ['* FROM users*'], default: ask}}}}
`).arguments([]argumentCase{
		{allow, "db/query", `{"sql": "SELECT 1"}`},
		{ask, "db/query", `{"sql": "SELECT a FROM users"}`},
		{ask, "db/query", `{"sql": "SELECT 1\nDELETE"}`},
		{deny, "db/query", `{"sql": "SELECT 1;\nDROP x"}`},
		{deny, "db/query", `{"sql": 1}`},
	})
}

func TestRules(t *testing.T) {
	w := newWorld(t, `
agents:
  codex:
    allow: [pay/*]
    deny: [shop/close]
    rules:
      - {name: big, tool: [pay/refund], when: args.amount > 100, verdict: ask}
      - {name: abroad, tool: [pay/send], when: 'has(args.to.country) && args.to.country != "NL"', verdict: deny}
      - {name: listed, tool: [pay/ids], when: 9007199254740993 in args.ids, verdict: deny}
      - {name: float, tool: [pay/float], when: args.n > 9007199254740992.0, verdict: ask}
      - {name: small, tool: [shop/*], when: 'args.items.all(i, i.price <= 10)', verdict: allow}
      - {name: urgent, when: has(args.urgent), verdict: ask}
`)
	w.arguments([]argumentCase{
		{allow, "pay/refund", `{"amount": 100}`},
		{allow, "pay/refund", `{"amount": 99.99, "other": 1e999}`},
		{ask, "pay/refund", `{"amount": 100.01}`},
		{ask, "pay/refund", `{"amount": 100.000000000000000001}`},
		{ask, "pay/refund", `{"amount": 18446744073709551617}`},
		{ask, "pay/refund", `{"amount": "5"}`},
		{ask, "pay/refund", ``},
		{allow, "pay/send", `{"to": {"country": "NL"}}`},
		{deny, "pay/send", `{"to": {"Country": "US"}}`},
		{deny, "pay/send", `{}`},
		{allow, "pay/ids", `{"ids": [9007199254740992]}`},
		{deny, "pay/ids", `{"ids": [9007199254740993]}`},
		{deny, "pay/ids", `{"ids": [9007199254740993.0000001]}`},
		{ask, "pay/float", `{"n": 9007199254740993}`},
		{allow, "shop/buy", `{"items": [{"price": 3}]}`},
		{deny, "shop/buy", `{"items": [{"price": 3, "PRICE": 30}]}`},
		{deny, "shop/buy", `{"items": [{}]}`},
		{deny, "shop/close", `{"items": []}`},
		{ask, "shop/buy", `{"items": [], "urgent": true}`},
		{deny, "unlisted/tool", `{"urgent": true}`},
	})
	if !w.policy.Lists("codex", "shop/buy") || w.policy.Lists("codex", "shop/close") {
		t.Error("a tool is listed exactly when some call of it can pass")
	}
}

func TestOtherSpellingsOfAnArgument(t *testing.T) {
	w := newWorld(t, `
agents:
  codex:
    allow: [db/query, files/read, git/open]
    command_policy: {db/query: {sql: {allow: ['SELECT *'], deny: ['*DROP TABLE*', 'SELECT secret']}}}
    arg_policy:
      files/read: {name: [{glob_allow: ['/srv/*']}]}
      git/open: {repo: [{path: target.repo, equals: shop}]}
`)
	w.check(allow, w.call("db/query", `{"sql": "SELECT 1"}`))
	w.check(deny, w.call("db/query", `{"sql": "select 1"}`))
	w.check(deny, w.call("db/query", `{"sql": "SELECT 1; drop \t table x"}`))
	w.check(deny, w.call("db/query", `{"sql": "SELECT  secret "}`))
	w.check(allow, w.call("files/read", `{"name": "/srv/a..b"}`))
	w.check(deny, w.call("files/read", `{"name": "/srv/../etc/passwd"}`))
	w.check(allow, w.call("git/open", `{"target": {"repo": "shop"}}`))
	w.check(deny, w.call("git/open", `{"target.repo": "shop"}`))
}
