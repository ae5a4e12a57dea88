package config

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/airlock/airlock/app/home"
)

func FuzzLoadSaysWhereTheMistakeIs(f *testing.F) {
	f.Add("agents:\n  a: &a {allow: [x/*], exec: {deny: [rm *]}, paths: {read: {allow: [./**]}}}\n  b: *a\n")
	f.Add("providers: {up: {type: stdio, command: x, env: {A: '$${B}'}}, exec: builtin}\nagents: {a: {<<: {ask: [up/*]}, extends: [p]}}\nprofiles: {p: {}}")
	f.Add("approvals: {timeout_ms: 1, provider: [{type: dashboard, port: 0}]}\nserver: {port: '${AIRLOCK_UNSET}'}\n---\n")
	f.Add("agents:\r\n\ta: [*]\r\n")
	h := home.Home{Dir: f.TempDir()}
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(h.Config(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		loaded, err := Load("", h)
		if err == nil && loaded.Policy != nil {
			return
		}
		// YAML has more line breaks than \n, and the end of the file counts as a line.
		lines := 2 + len(strings.FieldsFunc("x"+strings.Join(strings.Split(text, ""), "x")+"x", func(r rune) bool { return strings.ContainsRune("\n\r\u0085\u2028\u2029", r) }))
		if mistake, ok := errors.AsType[*Mistake](err); !ok || mistake.Line < 1 || mistake.Line > lines || mistake.Message == "" {
			t.Fatalf("Load = %v", err)
		}
	})
}

func FuzzVariables(f *testing.F) {
	f.Add("a ${B} $${C} $D {", "${E}$1")
	f.Fuzz(func(t *testing.T, text, value string) {
		escaped := strings.ReplaceAll(text, "${", "$${")
		got, err := expand("${NAME}"+escaped, func(string) (string, error) { return value, nil })
		if err != nil || got != value+text {
			t.Fatalf("got %q and %v, want %q", got, err, value+text)
		}
	})
}

func FuzzSecretInSingleQuotesIsKept(f *testing.F) {
	f.Add(`pa$$word ${HOME} # "x" \n`)
	f.Fuzz(func(t *testing.T, value string) {
		_, _ = ParseSecrets([]byte(value))
		if strings.ContainsAny(value, "'\r") || strings.HasSuffix(value, `\`) {
			return
		}
		if got, err := ParseSecrets([]byte("A='" + value + "'\nB=b\n")); err != nil || got["A"] != value || got["B"] != "b" {
			t.Fatalf("%q was read as %q: %v", value, got, err)
		}
	})
}
