package connect

import (
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/gateway/mcp"
)

const (
	ownConfig = "# mine\nproviders: # servers\n    own: {type: stdio, command: x} # keep\n\nagents:\n    codex: {default: ask}\n    claude-code: {default: ask}\n"

	claudeServers = `{
  "numStartups": 12345678901234567890,
  "mcpServers": {
    "github": {"type": "stdio", "command": "npx", "args": ["-y", "gh", "--api-key", "hush1"], "env": {"TOKEN": "hush2 $x 'q'"}},
    "wiki": {"type": "http", "url": "https://wiki.example/mcp", "headers": {"Authorization": "Bearer ${WIKI_KEY}"}},
    "here": {"command": "serve", "args": ["."]},
    "signed": {"type": "http", "url": "https://signed.example/mcp"},
    "ruled": {"command": "x"},
    "own": {"command": "y"},
    "unset": {"command": "x", "env": {"A": "${AIRLOCK_TEST_UNSET}"}}
  },
  "projects": {"/shop": {"mcpServers": {"local": {"command": "x"}}}}
}
`
	codexServers = `model = "m" # mine

# about github
[mcp_servers.github]
command = "npx" # pinned
args = ["-y", "gh", "--api-key", "hush1"]
tool_timeout_sec = 5

[mcp_servers.github.env]
TOKEN = "hush2 $x 'q'"

# about few
[mcp_servers.few]
command = "x"
enabled_tools = ["a"]

[mcp_servers]
inline = {command = "x"}
`
)

type mover struct {
	MCPClient
	t *testing.T
	o Options
}

func newMover(t *testing.T, o Options, id, servers string) mover {
	m, err := FindMCP(id)
	must(t, err)
	put(t, m.path, servers, 0o600)
	return mover{m, t, o}
}

func newMovingUser(t *testing.T) Options {
	_, o := newUser(t, "codex")
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("AppData", t.TempDir())
	t.Setenv("WIKI_KEY", "hush3")
	put(t, o.Home.Config(), ownConfig, 0o600)
	return o
}

func (m mover) move() Change {
	change, err := m.Move(m.o, m.o.Home.Config())
	must(m.t, err)
	return change
}

func (m mover) restore() Change {
	change, err := m.Restore(m.o.Home)
	must(m.t, err)
	return change
}

func (m mover) servers() map[string]entry {
	servers, err := m.format.list([]byte(contents(m.t, m.path)))
	must(m.t, err)
	return servers
}

func (m mover) config() *config.Config {
	loaded, err := config.Load("", m.o.Home)
	must(m.t, err)
	return loaded
}

func TestServersMoveFaithfullyOrStayAndComeBackByteForByte(t *testing.T) {
	o := newMovingUser(t)
	put(t, os.Getenv("HOME")+"/.claude/settings.json", `{"permissions": {"deny": ["mcp__ruled__drop"], "allow": ["mcp__github"]}}`, 0o600)
	claude, codex := newMover(t, o, "claude-code", claudeServers), newMover(t, o, "codex", codexServers)
	for _, c := range []struct {
		mover
		stay    []string
		timeout any
	}{{claude, []string{"here", "own", "ruled", "signed", "unset"}, 3660000.0}, {codex, []string{"few", "inline"}, int64(3660)}} {
		change, left := c.move(), c.servers()
		if got := slices.Sorted(maps.Keys(left)); !slices.Equal(got[1:], c.stay) || left[relayName][c.timeoutKey] != c.timeout {
			t.Errorf("%s has %v", c.ID, left)
		}
		for _, name := range c.stay {
			if !strings.Contains(strings.Join(change.Notes, ""), `"`+name+`" stays`) {
				t.Errorf("nothing is said of %s in %q", name, change.Notes)
			}
		}
		if shown := change.Diff + contents(t, o.Home.Config()) + contents(t, c.path); strings.Contains(shown, "hush") {
			t.Errorf("a secret is in:\n%s", shown)
		}
		if again := c.move(); again.Diff != "" {
			t.Errorf("a second move changed:\n%s", again.Diff)
		}
	}
	os.Unsetenv("WIKI_KEY")
	github := mcp.Upstream{Command: "npx", Args: []string{"-y", "gh", "--api-key", "hush1"}, Env: map[string]string{"TOKEN": "hush2 $x 'q'"}}
	loaded := claude.config()
	if !reflect.DeepEqual(loaded.Upstreams["github"], github) || loaded.Upstreams["wiki"].Headers["Authorization"] != "Bearer hush3" || loaded.Policy.Lists("codex", "wiki/read") {
		t.Errorf("the gate has %+v", loaded.Upstreams)
	}
	claude.restore()
	if loaded = claude.config(); !reflect.DeepEqual(loaded.Upstreams["github"], github) || loaded.Policy.Lists("claude-code", "github/x") {
		t.Errorf("with one client left, the gate has %+v", loaded.Upstreams)
	}
	codex.restore()
	for path, want := range map[string]string{claude.path: claudeServers, codex.path: codexServers, o.Home.Config(): ownConfig, o.Home.Secrets(): ""} {
		if got := contents(t, path); got != want {
			t.Errorf("%s is now:\n%s", path, got)
		}
	}
}

func TestDisconnectKeepsWhatChangedMeanwhile(t *testing.T) {
	for id, c := range map[string][3]string{"claude-code": {claudeServers, "12345678901234567890", "7777777"}, "codex": {codexServers, `"m"`, `"other"`}} {
		m := newMover(t, newMovingUser(t), id, c[0])
		before := m.servers()
		m.move()
		put(t, m.path, strings.Replace(contents(t, m.path), c[1], c[2], 1), 0o600)
		put(t, m.o.Home.Config(), strings.Replace(contents(t, m.o.Home.Config()), "command: npx\n", "command: bunx\n", 1), 0o600)
		notes := strings.Join(m.restore().Notes, " ")
		text := contents(t, m.path)
		if !reflect.DeepEqual(m.servers(), before) || !strings.Contains(text, c[2]) || strings.Count(text, "#") != strings.Count(c[0], "#") {
			t.Errorf("%s is now:\n%s", id, text)
		}
		if m.config().Upstreams["github"].Command != "bunx" || !strings.Contains(notes, "has been edited") {
			t.Errorf("the edited provider was lost, with the notes %q", notes)
		}
	}
}

func TestAnyValueReachesTheServerOrTheServerStays(t *testing.T) {
	o := newMovingUser(t)
	moved := 0
	put(t, o.Home.Config(), ownConfig, 0o600)
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a1 '\"\\$#{}:=\n\té-")))
		want := mcp.Upstream{Command: "x", Args: []string{text.Draw(r, "arg")}, Env: map[string]string{"K": text.Draw(r, "value")}}
		servers, _ := json.Marshal(entry{"mcpServers": entry{"s": entry{"command": "x", "args": want.Args, "env": want.Env}}})
		m := newMover(t, o, ClaudeDesktop, string(servers))
		if m.move(); m.servers()["s"] == nil {
			if moved++; !reflect.DeepEqual(m.config().Upstreams["s"], want) {
				r.Fatalf("the gate has %+v", m.config().Upstreams["s"])
			}
		}
		if m.restore(); contents(t, m.path) != string(servers) || len(m.config().Upstreams) > 1 {
			r.Fatalf("it came back as %s", contents(t, m.path))
		}
	})
	if moved < 50 {
		t.Errorf("only %d moved", moved)
	}
}

func TestAGateIsNotMovedBehindItself(t *testing.T) {
	m := newMover(t, newMovingUser(t), "claude-code", `{"mcpServers": {
  "relay": {"command": "/opt/airlock", "args": ["--agent", "claude-code"]},
  "direct": {"type": "http", "url": "http://127.0.0.1:4111/agents/claude-code/mcp"}}}`)
	if change := m.move(); change.Diff != "" || strings.Count(strings.Join(change.Notes, " "), "gate itself") != 2 {
		t.Errorf("got %+v", change)
	}
}

func TestVariablesAndHeadersAmongArgumentsAreSecretToo(t *testing.T) {
	m := newMover(t, newMovingUser(t), "claude-code", `{"mcpServers": {"db": {"command": "docker", "args": ["-e", "DB=hush1", "--header", "X-Team:hush2"]}}}`)
	if shown := m.move().Diff + contents(t, m.o.Home.Config()); strings.Contains(shown, "hush") {
		t.Errorf("a secret is in:\n%s", shown)
	}
	if args := m.config().Upstreams["db"].Args; !slices.Equal(args, []string{"-e", "DB=hush1", "--header", "X-Team:hush2"}) {
		t.Errorf("the server gets %q", args)
	}
}

func TestCodexsConfigMayHaveAByteOrderMark(t *testing.T) {
	c, _ := newUser(t, "codex")
	put(t, c.dir()+"/config.toml", bom+"[features]\nhooks = false\n", 0o600)
	if problems := codexSwitches(c, nil); len(problems) != 1 || !strings.Contains(problems[0].What, "features.hooks") {
		t.Errorf("got %v", problems)
	}
}
