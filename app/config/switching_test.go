package config

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
)

func upstreamConfig(t *testing.T) string {
	text, err := os.ReadFile("testdata/upstream.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func setUpstreamVariables(t *testing.T) {
	for _, name := range []string{"GITHUB_TOKEN", "HELENA_TOKEN", "AIRLOCK_SECRET"} {
		t.Setenv(name, "the value of "+name)
	}
}

func withoutRefusedLines(config string) string {
	return regexp.MustCompile(`.*# refused\n`).ReplaceAllString(config, "")
}

func loadText(t *testing.T, text string) (*Config, error) {
	h := home.Home{Dir: t.TempDir()}
	if err := os.WriteFile(h.Config(), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load("", h)
}

func TestAnUpstreamConfigWorksOnceEachRefusedKeyIsGone(t *testing.T) {
	setUpstreamVariables(t)
	lines := slices.Collect(strings.Lines(upstreamConfig(t)))
	c, err := loadText(t, strings.Join(lines, ""))
	for ; err != nil; c, err = loadText(t, strings.Join(lines, "")) {
		mistake, ok := errors.AsType[*Mistake](err)
		if !ok || !strings.HasSuffix(lines[mistake.Line-1], "# refused\n") || !strings.Contains(mistake.Message, "docs/switching.md") {
			t.Fatal(err)
		}
		lines = slices.Delete(lines, mistake.Line-1, mistake.Line)
	}
	if left := strings.Join(lines, ""); left != withoutRefusedLines(left) {
		t.Errorf("a key was ignored in:\n%s", left)
	}
	if len(c.Builtins) != 3 || len(c.Upstreams) != 2 || !c.ToolsAPI["helena"] || c.Limits("helena") != (mcp.Limits{Concurrent: 2, Timeout: 2 * time.Minute}) {
		t.Errorf("got %+v", c)
	}
	for call, want := range map[[2]string]gateway.Action{
		{"exec/run", `{"command":"git diff --stat"}`}:    gateway.Allow,
		{"exec/run", `{"command":"git push origin"}`}:    gateway.Ask,
		{"exec/run", `{"command":"git status; sudo x"}`}: gateway.Deny,
		{"github/create_issue", `{"repo":"acme/shop"}`}:  gateway.Ask,
		{"github/create_issue", `{"repo":"other/x"}`}:    gateway.Deny,
		{"family_event", `{"calendar":"home"}`}:          gateway.Allow,
		{"family_event", `{"calendar":"work"}`}:          gateway.Deny,
		{"calendar/create_event", `{}`}:                  gateway.Deny,
	} {
		if got := c.Policy.Judge(gateway.Call{Agent: "helena", Tool: call[0], Args: []byte(call[1])}); got.Action != want {
			t.Errorf("%s: got %+v, want %s", call, got, want)
		}
	}
}

func TestTheGuideNamesEveryRefusedKey(t *testing.T) {
	guide, _ := os.ReadFile("../../docs/switching.md")
	for key := range refusedKeys() {
		if !strings.Contains(string(guide), key+"`") {
			t.Errorf("docs/switching.md lacks %s", key)
		}
	}
}
