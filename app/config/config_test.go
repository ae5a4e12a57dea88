package config

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
)

func load(t *testing.T, text, secrets string) (*Config, error) {
	h := home.Home{Dir: t.TempDir()}
	if err := errors.Join(os.WriteFile(h.Config(), []byte(text), 0o600), os.WriteFile(h.Secrets(), []byte(secrets), 0o600)); err != nil {
		t.Fatal(err)
	}
	return Load("", h)
}

const sample = `# Café
providers:
  files:
    type: stdio
    command: npx
    args: [-y, 8080, "${FOLDER}/é", "$${KEPT}"]
    env:
      KEY: ${KEY}
  off: {type: stdio, command: x, enabled: false}
approvals:
  timeout_ms: 060_000
  provider: {type: dashboard, port: "5000"}
server:
  port: ${PORT}
  allowed_origins: [HTTPS://Gate.Example/]
agents:
  coder: &coder
    allow: [files/read]
    default: ask
  copy:
    <<: *coder
  idle:
`

func TestSavedAnyWayGivesTheSameConfig(t *testing.T) {
	t.Setenv("FOLDER", "/from/env")
	secrets := "# keys\nFOLDER=/from/file\nexport KEY=\"pa$$WORD#1\"\nPORT=6000\n"
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text))
			return encoded
		}
	}
	for name, save := range map[string]func(string) string{
		"plain":     func(text string) string { return text },
		"notepad":   func(text string) string { return "\uFEFF" + crlf(text) },
		"utf-16le":  utf16(unicode.LittleEndian),
		"utf-16be":  utf16(unicode.BigEndian),
		"last line": strings.TrimSpace,
	} {
		c, err := load(t, save(sample), save(secrets))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := []any{c.Upstreams, c.Timeout, c.Listeners, c.AllowedOrigins, c.Policy.Agents(), c.Policy.Judge(gateway.Call{Agent: "copy", Tool: "files/read", Args: []byte("{}")}).Action}
		want := []any{
			map[string]mcp.Upstream{"files": {Command: "npx", Args: []string{"-y", "8080", "/from/env/é", "${KEPT}"}, Env: map[string]string{"KEY": "pa$$WORD#1"}}},
			time.Minute, Listeners{"127.0.0.1:6000", "127.0.0.1:5000", "127.0.0.1:4113"}, []string{"https://gate.example"}, []string{"coder", "copy", "idle"}, gateway.Allow,
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %v\nwant %v", name, got, want)
		}
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	const agent = "agents:\n  coder:\n"
	t.Setenv("EMPTY", "")
	for text, want := range map[string]string{
		agent + "    deny:\n      - a/b\n        - c/d":                         `4: runs on into the next line`,
		agent + "    exec:\n      deny: [sudo *\n        rm *]":                 `4: add a comma`,
		agent + "    exec: {deny: [\"git\u00a0push\"]}":                         `3: invisible character U+00A0`,
		agent + "    deny: [a/b\u200b]":                                         `3: invisible character U+200B`,
		agent + "    token: ${EMPTY}":                                           `3: ${EMPTY} is empty`,
		agent + "    ask: []\n    default:\u00a0ask":                            `4: no-break space`,
		"approvals:\n  timeout_ms:\u00a05":                                      `2: no-break space`,
		"```yaml\nagents:\n```":                                                 `1: Markdown`,
		"server:\n  management_api: {api_secret: $ADMIN_TOKEN}":                 `2: with the braces`,
		"server:\n  port: 1\n  host: 127.0.0.1:4111":                            `3: the port has a key`,
		"audit:\n  redact_fields: ['*_pin']":                                    `2: would mask nothing`,
		"":                                                                      `1: the config is empty`,
		agent + "    alow: [a]":                                                 `3: unknown key "alow" in coder: did you mean "allow"?`,
		agent + "    sandbox: {}":                                               `3: upstream Airlock's key "sandbox" is not supported`,
		agent + "    deny: a/b":                                                 `3: deny must be a list`,
		agent + "    deny:\n      - a\n      -":                                 `5: deny has an empty item`,
		agent + "    deny: [“a/b”]":                                             `3: curly quotes`,
		agent + "    deny:\n      - !a b":                                       `4: starts with "!"`,
		agent + "    deny: [caf\xe9]":                                           `3: save the file as UTF-8`,
		agent + "    deny: [a]\n    deny: [b]":                                  `4: merge the two`,
		agent + "    allow: [*]":                                                `3: put quotes around a pattern`,
		agent + "    allow: [a\n    deny: [b]":                                  `3: close the list`,
		agent + "    extends:\n      - nope":                                    `4: nope`,
		agent + "    token: ${UNSET_NAME}":                                      `3: ${UNSET_NAME} is not set`,
		agent + "    token: ${A:-b}":                                            `3: with no default`,
		agent + "\tallow: [a]":                                                  `3: indent with spaces`,
		agent + "    ask: [a]\n\n   deny: [b]":                                  `5: check the indentation`,
		agent + "\u00a0\u00a0deny: [a]":                                         `3: ordinary`,
		agent + "---\nagents: {}":                                               `3: a second YAML document`,
		"approvals:\n  timeout_ms: 5m":                                          `2: whole number`,
		"approvals:\n  timeout_ms: 300.000":                                     `2: whole number`,
		"approvals:\n  timeout_ms: -1":                                          `2: 0 for no limit`,
		"approvals:\n  provider:\n    type: fax":                                `3: "fax" is not supported`,
		"server:\n  port: 4112":                                                 `2: two listeners have the port 4112`,
		"server:\n  port: 70000":                                                `2: not a port`,
		"server:\n  management_api:\n    host: 0.0.0.0":                         `3: insecure_remote_bind`,
		"server:\n  api_secret: sesame\n  management_api: {api_secret: sesame}": `3: same secret as server.api_secret`,
		"server: {management_api: {api_secret: sesame}}\n" + agent + "    token: sesame":                           `4: same secret`,
		"providers:\n  a:\n    type: http\n    url: example.com/mcp":                                               `4: starts with https://`,
		"providers:\n  a:\n    type: stdio\n    url: https://a.example":                                            `3: type: http`,
		"providers:\n  a: {type: sse, url: 'https://a.example', client_id: x}":                                     `2: oauth: true`,
		"providers:\n  a: {type: stdio, command: x, prefix: false}\n  b: {type: stdio, command: x, prefix: false}": `3: only one provider`,
		"approvals:\n  mode: later":                                     `2: sync, hybrid or async`,
		agent + "    execute_on_approve: true":                          `3: nothing runs on approval alone`,
		"providers:\n  a:\n    command: x":                              `2: has no type`,
		"providers:\n  a:\n    type: stdio\n    command: \"C:\\Users\"": `4: single quotes`,
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			_, err := load(t, strings.ReplaceAll(text+"\n", "\n", ending), "")
			mistake, ok := errors.AsType[*Mistake](err)
			if line, fix, _ := strings.Cut(want, ": "); !ok || fmt.Sprint(mistake.Line) != line || !strings.Contains(mistake.Message, fix) || strings.Contains(mistake.Message, "sesame") {
				t.Errorf("%q:\ngot  %v\nwant %s", text, err, want)
			}
		}
	}
}

func TestWhatLooksLikeASlipCanBeSpeltOut(t *testing.T) {
	c, err := load(t, "server: {host: '::1'}\rproviders:\r  a: {type: stdio, command: x, env: {A: '$HOME'}, args: [$HOME, \"a\\u00a0b\", \"c\r    d\",\r    e f]}", "")
	if err != nil {
		t.Fatal(err)
	}
	if a := c.Upstreams["a"]; a.Env["A"] != "$HOME" || strings.Join(a.Args, "|") != "$HOME|a\u00a0b|c d|e f" {
		t.Errorf("upstream = %+v", a)
	}
}

func TestBrokenSecretsFileIsNotQuoted(t *testing.T) {
	_, err := load(t, "server: {api_secret: '${A}'}", "A=1\nB=\"sesame\n")
	if err == nil || !strings.Contains(err.Error(), "secrets.env:2:") || strings.Contains(err.Error(), "sesame") {
		t.Errorf("error = %v", err)
	}
}

func TestAnySlipLoadsOrNamesALine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		const slips = " \t\n:-[]{}*&!'\"#$x,"
		at := random.IntN(len(sample) - 2)
		text := sample[:at] + string(slips[random.IntN(len(slips))]) + sample[at+random.IntN(3):]
		_, err := load(t, text, "FOLDER=f\nKEY=k\nPORT=1\n")
		if mistake, ok := errors.AsType[*Mistake](err); err != nil && (!ok || mistake.Line < 1 || mistake.Line > strings.Count(text, "\n")+1) {
			t.Fatalf("%v in:\n%s", err, text)
		}
	}
}
