package connect

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/airlock/airlock/app/home"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, path, text string, mode os.FileMode) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), mode))
}

func contents(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// newUser gives the test a home folder of its own, and returns a client and the options to connect it with.
func newUser(t *testing.T, id string) (Client, Options) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"} {
		t.Setenv(variable, "")
	}
	t.Chdir(t.TempDir())
	c, err := Find(id)
	must(t, err)
	options := Options{Home: home.Home{Dir: filepath.Join(dir, "gate")}, Program: filepath.Join(dir, "airlock")}
	put(t, options.Program, "#!/bin/sh\n", 0o700)
	return c, options
}

func connect(t *testing.T, c Client, o Options) Change {
	t.Helper()
	change, err := c.Connect(o)
	must(t, err)
	return change
}

func TestDisconnectRestoresTheFileExactly(t *testing.T) {
	for _, id := range []string{"claude-code", "gemini", "cursor"} {
		for _, original := range []string{
			"", "{}", `{"hooks":{}}`, "\ufeff{\r\n\t\"z\": 1.50, // why\r\n\t\"a\": \"\\u00e9\",\r\n}\r\n",
			`{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"lint"}]}],"preToolUse":[]}}`,
		} {
			c, o := newUser(t, id)
			put(t, c.path(), original, 0o640)
			if first := connect(t, c, o); contents(t, first.Backup) != original || !c.Connected() {
				t.Errorf("%s %q: connected is %t, with the backup %s", id, original, c.Connected(), first.Backup)
			}
			if again := connect(t, c, o); again.Diff != "" || again.Backup != "" {
				t.Errorf("%s %q: connecting again changed\n%s", id, original, again.Diff)
			}
			o.Deadline = 2 * time.Hour
			connect(t, c, o)
			_, err := c.Disconnect(o.Home)
			must(t, err)
			info, err := os.Stat(c.path())
			must(t, err)
			if got := contents(t, c.path()); got != original || info.Mode().Perm() != 0o640 {
				t.Errorf("%s: %q became %q, mode %s", id, original, got, info.Mode())
			}
		}
	}
}

func TestDisconnectKeepsLaterChanges(t *testing.T) {
	c, o := newUser(t, "claude-code")
	connect(t, c, o)
	changed := strings.Replace(contents(t, c.path()), "{\n", "{\n  \"model\": \"x\",\n", 1)
	put(t, c.path(), strings.Replace(changed, `"hooks": [`, `"hooks": [{"command": "lint"},`, 1), 0o600)
	_, err := c.Disconnect(o.Home)
	must(t, err)
	const want = `{"model":"x","hooks":{"PreToolUse":[{"matcher":"*","hooks":[{"command":"lint"}]}]}}`
	if got := strings.Join(strings.Fields(contents(t, c.path())), ""); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAFileThatConnectMadeIsRemoved(t *testing.T) {
	for _, client := range Clients() {
		c, o := newUser(t, client.ID)
		connect(t, c, o)
		_, err := c.Disconnect(o.Home)
		must(t, err)
		if _, err := os.Stat(c.path()); err == nil {
			t.Errorf("%s is left", c.path())
		}
	}
}

func TestLinksAndMovedFolders(t *testing.T) {
	c, o := newUser(t, "claude-code")
	dir := t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", dir)
	put(t, filepath.Join(dir, "dotfiles/claude.json"), "{}", 0o600)
	must(t, os.Symlink("dotfiles/claude.json", filepath.Join(dir, "settings.json")))
	connect(t, c, o)
	if _, err := os.Readlink(c.path()); err != nil || !strings.Contains(contents(t, filepath.Join(dir, "dotfiles/claude.json")), "hook claude-code") {
		t.Errorf("the link was not followed (%v)", err)
	}
}

func TestUnusableSettingsAreLeftAlone(t *testing.T) {
	for original, cause := range map[string]string{
		"{\n\"a\": }":                 "line 2",
		"[]":                          "not a JSON object",
		`{"hooks":{},"hooks":{}}`:     "twice",
		`{"hooks":[]}`:                "not an object",
		`{"hooks":{"PreToolUse":{}}}`: "not a list",
		"\xff\xfe{\x00}\x00":          "UTF-8",
	} {
		c, o := newUser(t, "claude-code")
		put(t, c.path(), original, 0o600)
		if _, err := c.Connect(o); err == nil || !strings.Contains(err.Error(), cause) || contents(t, c.path()) != original {
			t.Errorf("%q: %v", original, err)
		}
	}
}

// settingsText draws a settings file with comments and commas wherever they can go.
func settingsText(t *rapid.T, ours string) string {
	comments := 0
	gap := func() string {
		comments++
		return strings.ReplaceAll(rapid.SampledFrom([]string{"", "", " ", "\n  ", " // cN\n", "/* cN */"}).Draw(t, "gap"), "N", fmt.Sprint(comments))
	}
	list := func(open, closing string, items ...string) string {
		items = slices.DeleteFunc(items, func(string) bool { return rapid.IntRange(0, 3).Draw(t, "omit") == 0 })
		for i := range items {
			items[i] = gap() + items[i] + gap()
		}
		if len(items) > 0 && rapid.Bool().Draw(t, "comma") {
			items = append(items, gap())
		}
		return open + strings.Join(items, ",") + closing
	}
	group := func() string {
		return `{"hooks":` + list("[", "]", `{"command":"lint"}`, ours, `{"command":"lint"}`) + "}"
	}
	return list("{", "}", `"a":1`, `"hooks":`+list("{", "}", `"PreToolUse":`+list("[", "]", group(), group()), `"Stop":[]`), `"z":2`)
}

func TestEditsKeepEverythingElse(t *testing.T) {
	c, _ := Find("claude-code")
	i := Invocation{Program: "/bin/airlock", Client: c.ID, Home: "/gate", Deadline: time.Hour}
	theirs := regexp.MustCompile(`c\d+|"lint"|"a"|"z"|"Stop"`)
	rapid.Check(t, func(t *rapid.T) {
		original := []byte(settingsText(t, `{"command":"airlock hook claude-code"}`))
		connected, err := c.with(original, i)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := c.with(connected, i); err != nil || !bytes.Equal(again, connected) {
			t.Fatalf("%s\nthen\n%s\n%v", connected, again, err)
		}
		stripped, hooks, err := c.without(connected)
		if err != nil || len(hooks) != 2 || bytes.Contains(stripped, []byte("airlock")) {
			t.Fatalf("%d hooks in %s\nthen\n%s\n%v", len(hooks), connected, stripped, err)
		}
		before, _ := parseDocument(original)
		_, hadCommas := extensions(&before.root)
		for _, text := range [][]byte{connected, stripped} {
			after, err := parseDocument(text)
			if err != nil {
				t.Fatalf("%s\n%v", text, err)
			}
			if _, commas := extensions(&after.root); commas && !hadCommas || !slices.Equal(theirs.FindAllString(string(text), -1), theirs.FindAllString(string(original), -1)) {
				t.Fatalf("%s\nbecame\n%s", original, text)
			}
		}
	})
}

func TestTheShellReadsTheLineAsMeant(t *testing.T) {
	c, _ := Find("codex")
	program := filepath.Join(t.TempDir(), `o'neil "$HOME" \ é;`, "airlock")
	put(t, program, "#!/bin/sh\nprintf '%s\\n' \"$@\"\n", 0o700)
	i := Invocation{Program: program, Client: c.ID, Agent: "~ *", Home: filepath.Dir(program), Deadline: 90 * time.Minute}
	output, err := exec.Command("sh", "-c", i.line(c, "linux")+guard).Output()
	must(t, err)
	if want := strings.Join([]string{"hook", "codex", "--agent", i.Agent, "--home", i.Home, "--deadline", "1h30m", ""}, "\n"); string(output) != want {
		t.Errorf("the hook got\n%s", output)
	}
	if read, ours, err := parseLine(i.line(c, "linux") + guard); read != i || !ours || err != nil {
		t.Errorf("read back as %+v (%v)", read, err)
	}
	i = Invocation{Program: `C:\Program Files\airlock.exe`, Client: c.ID, Home: `C:\gate`, Deadline: 10 * time.Second}
	if got := i.line(c, "windows"); got != `& 'C:/Program Files/airlock.exe' hook codex --home C:/gate --deadline 10s` {
		t.Errorf("for PowerShell: %s", got)
	}
}

func TestTheDesktopAppInstallsTheProgramBesideIt(t *testing.T) {
	_, o := newUser(t, "codex")
	if got, err := programFor(o.Program + "-desktop"); got != o.Program {
		t.Errorf("got %q (%v)", got, err)
	}
	if got, err := programFor(filepath.Join(t.TempDir(), "airlock-desktop")); err == nil {
		t.Errorf("got %q, which does not exist", got)
	}
}

func TestGeminisNearestTrustRuleCounts(t *testing.T) {
	c, _ := newUser(t, "gemini")
	here, _ := os.Getwd()
	for rules, problems := range map[string]int{
		`{%[1]q: "TRUST_FOLDER", %[2]q: "DO_NOT_TRUST"}`: 0,
		`{%[1]q: "DO_NOT_TRUST", %[2]q: "TRUST_FOLDER"}`: 1,
	} {
		put(t, filepath.Join(c.dir(), "trustedFolders.json"), fmt.Sprintf(rules, here, filepath.Dir(here)), 0o600)
		if got := geminiDistrust(c); len(got) != problems {
			t.Errorf("%s: %v", rules, got)
		}
	}
}

func TestProblems(t *testing.T) {
	for _, c := range []struct{ client, old, replacement, otherFile, otherText, want string }{
		{client: "claude-code"},
		{client: "gemini", old: "{\n", replacement: "{ // fine here\n"},
		{client: "copilot"},
		{client: "cursor"},
		{client: "codex", want: "until you trust it"},
		{client: "claude-code", old: "{\n", replacement: "{ // no\n", want: "has comments"},
		{client: "gemini", old: "{\n", replacement: "\ufeff{\n", want: "byte order mark"},
		{client: "gemini", old: "3660000", replacement: "3660", want: "timeout of 3.66s is too short"},
		{client: "copilot", old: " --deadline 1h", want: "needs both"},
		{client: "copilot", old: "--deadline", replacement: "--dedline", want: "command line is wrong"},
		{client: "cursor", old: "true", replacement: "false", want: "lacks"},
		{client: "gemini", old: "hook gemini", replacement: "hook codex", want: "may ignore"},
		{client: "claude-code", old: `"*"`, replacement: `"Bash"`, want: "only the tools"},
		{client: "claude-code", old: `"type"`, replacement: `"async": true, "type"`, want: "async"},
		{client: "claude-code", old: "/airlock hook", replacement: "/gone/airlock hook", want: "is missing or cannot be run"},
		{client: "claude-code", old: "PreToolUse", replacement: "PostToolUse", want: "nothing is gated"},
		{client: "claude-code", otherFile: ".claude/settings.local.json", otherText: `{"disableAllHooks":true}`, want: "disableAllHooks"},
		{client: "gemini", otherFile: ".gemini/settings.json", otherText: `{"hooksConfig":{"enabled":false}}`, want: "hooksConfig.enabled"},
		{client: "cursor", otherFile: ".cursor/hooks.json", otherText: `{"hooks":{"preToolUse":[{"command":"airlock hook cursor"}]}}`, want: "asked twice"},
	} {
		client, o := newUser(t, c.client)
		connect(t, client, o)
		put(t, client.path(), strings.Replace(contents(t, client.path()), c.old, c.replacement, 1), 0o600)
		if c.otherFile != "" {
			put(t, c.otherFile, c.otherText, 0o600)
		}
		if got := client.Problems(); (c.want == "") != (len(got) == 0) || !strings.Contains(fmt.Sprint(got), c.want) {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
