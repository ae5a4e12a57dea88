package hook

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/process"
)

func TestEveryClientSpeaksOneVocabulary(t *testing.T) {
	t.Setenv("COPILOT_HOME", t.TempDir())
	if err := os.WriteFile(filepath.Join(os.Getenv("COPILOT_HOME"), "mcp-config.json"), []byte(`{"mcpServers":{"my":{},"my-wiki":{}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, always(gateway.Allow))
	for _, c := range []struct{ client, tool, input, more, wantTool, wantArgs string }{
		{"claude-code", "Bash", `{"command":"ls","timeout":1.50}`, "", "exec/run", `{"command":"ls","timeout":1.50}`},
		{"claude-code", "PowerShell", `{"command":"ls"}`, "", "exec/run", `{"command":"ls","shell":"powershell"}`},
		{"claude-code", "Monitor", `{"command":"ls"}`, "", "exec/run", ""},
		{"claude-code", "Monitor", `{"command":"ls","ws":{}}`, "", "claude-code/Monitor", ""},
		{"claude-code", "Write", `{"content":"\u00e9","file_path":"/a"}`, "", "file/write", `{"content":"\u00e9","path":"/a"}`},
		{"claude-code", "NotebookEdit", `{"notebook_path":"/a"}`, "", "notebook/edit", `{"path":"/a"}`},
		{"claude-code", "mcp__wiki__get__page", `{"id":12345678901234567890,"file_path":"a"}`, "", "wiki/get__page", ""},
		{"claude-code", "mcp__file__read", `{"path":"a"}`, "", "mcp-file/read", ""},
		{"claude-code", "Workflow", `{"script":"x"}`, "", "claude-code/Workflow", ""},
		{"codex", "apply_patch", `{"command":"*** Begin Patch"}`, "", "file/edit", `{"patch":"*** Begin Patch"}`},
		{"gemini", "run_shell_command", `{"command":"ls","dir_path":"sub"}`, "", "exec/run", `{"command":"ls","cwd":"sub"}`},
		{"gemini", "grep_search", `{"pattern":"x","dir_path":"a","include_pattern":"*.go"}`, "", "file/grep", `{"pattern":"x","path":"a","glob":"*.go"}`},
		{"gemini", "mcp_my_wiki_get", `{}`, `,"mcp_context":{"server_name":"my_wiki","tool_name":"get"}`, "my_wiki/get", ""},
		{"copilot", "edit", `{"path":"a","old_str":"b","new_str":"c"}`, "", "file/edit", `{"path":"a","old_string":"b","new_string":"c"}`},
		{"copilot", "create", `"{\"path\":\"a\",\"file_text\":\"b\"}"`, "", "file/write", `{"path":"a","content":"b"}`},
		{"copilot", "apply_patch", `"\n*** Begin Patch\n"`, "", "file/edit", `{"patch":"\n*** Begin Patch\n"}`},
		{"copilot", "my-wiki-get-page", `{}`, "", "my-wiki/get-page", ""},
		{"copilot", "other-get-page", `{}`, "", "other/get-page", ""},
		{"cursor", "Shell", `{"command":"ls","working_directory":"/a"}`, "", "exec/run", `{"command":"ls","cwd":"/a"}`},
		{"cursor", "MCP:search", `"{\"q\":1}"`, "", "mcp/search", `{"q":1}`},
	} {
		r.judged.Store(new(gateway.Call))
		ended := r.run(c.client, eventFor(c.client, c.tool, c.input, c.more))
		if c.wantArgs == "" {
			c.wantArgs = c.input
		}
		if got := r.judged.Load(); got.Tool != c.wantTool || string(got.Args) != c.wantArgs || got.Agent != c.client || got.Session != "s" || got.Dir != "/w" {
			t.Errorf("%s %s: judged %s %s for %q in %q and %q (%+v)", c.client, c.tool, got.Tool, got.Args, got.Agent, got.Session, got.Dir, ended)
		}
	}
}

func TestArgumentsThatTheToolWouldIgnoreCannotMisleadPolicy(t *testing.T) {
	r := newRig(t, always(gateway.Allow))
	for _, c := range []struct{ client, tool, input, cause string }{
		{"claude-code", "Read", `{"file_path":"/secret","path":"README"}`, "both stand for"},
		{"claude-code", "Bash", `{"command":"cat key","cwd":"/w"}`, "has no argument"},
		{"gemini", "grep_search", `{"pattern":"x","path":"docs"}`, "has no argument"},
		{"gemini", "run_shell_command", `{"command":"ls","CWD":"docs"}`, "has no argument"},
		{"copilot", "create", `{"path":"a","file_text":"real","content":"shown"}`, "both stand for"},
	} {
		r.run(c.client, eventFor(c.client, c.tool, c.input)).wantDenial(t, c.cause)
	}
}

func TestTranslatingBackGivesTheClientsOwnInput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := rapid.SampledFrom(clients).Draw(t, "client")
		known := rapid.SampledFrom(c.tools).Draw(t, "tool")
		keys := slices.Concat(placeKeys, []string{"command", "content", "Path", "other"})
		for _, key := range known.keys {
			keys = append(keys, key.native, key.name)
		}
		value := rapid.SampledFrom([]jsontext.Value{[]byte(`"a\u0041"`), []byte(`1e400`), []byte(`{"path":[null]}`)})
		input, err := json.Marshal(rapid.MapOf(rapid.SampledFrom(keys), value).Draw(t, "input"), jsontext.PreserveRawStrings(true), json.Deterministic(true))
		if err != nil {
			t.Fatal(err)
		}
		translated, err := translate(question{Client: c.name, Tool: known.native, Input: input})
		if err != nil {
			return
		}
		if err := translated.call.Check(); err != nil {
			t.Fatal(err)
		}
		if back, err := translated.native(translated.call.Args); err != nil || string(back) != string(input) {
			t.Fatalf("%s became %s, then %s (%v)", input, translated.call.Args, back, err)
		}
	})
}

func TestProjectIsWhereTheClientWasLaunched(t *testing.T) {
	home := filepath.Join(t.TempDir(), "user")
	project, link := filepath.Join(home, "project"), filepath.Join(t.TempDir(), "link")
	if err := os.MkdirAll(project, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(home, link); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("CURSOR_PROJECT_DIR", "")
	t.Chdir(project)
	for _, c := range []struct {
		client, variable string
		event            event
		want             string
	}{
		{"claude-code", "/launched", event{Dir: "/later"}, "/launched"},
		{"claude-code", "/", event{Dir: project}, ""},
		{"claude-code", home, event{Dir: project}, ""},
		{"claude-code", link, event{Dir: project}, ""},
		{"claude-code", filepath.Dir(home), event{Dir: project}, ""},
		{"codex", "/an-outer-client", event{Dir: "/later"}, project},
		{"cursor", "", event{Dir: "/b/sub", CursorRoots: []string{"/a", "/b"}}, "/b"},
		{"cursor", "", event{Dir: "/later", CursorRoots: []string{"/a", "/b"}}, "/a"},
		{"cursor", "", event{Dir: "/later"}, ""},
	} {
		t.Setenv("CLAUDE_PROJECT_DIR", c.variable)
		c.event.from = process.Self()
		if got := clientNamed(c.client).project(&c.event); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
