//go:build dist

// This test does Airlock's main job with the airlock on PATH, on any system.
// test.sh runs it against each way to install.
package dist

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/app/home"
)

var (
	gateCommand = flag.String("gate", "airlock serve", "the command that runs the gate")
	commit      = flag.String("commit", "", "the commit that airlock must say it was built from")
)

func TestMain(m *testing.M) {
	if ledger := os.Getenv("LEDGER"); ledger != "" {
		serveNotes(ledger)
		return
	}
	m.Run()
}

type note struct {
	Text string `json:"text"`
}

// serveNotes is an MCP server whose one tool replaces the ledger's text.
func serveNotes(ledger string) {
	server := sdk.NewServer(&sdk.Implementation{Name: "notes", Version: "1"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "write"}, func(_ context.Context, _ *sdk.CallToolRequest, n note) (*sdk.CallToolResult, note, error) {
		return nil, n, os.WriteFile(ledger, []byte(n.Text), 0o600)
	})
	_ = server.Run(context.Background(), &sdk.StdioTransport{}) // it ends with the gate
}

func TestTheMainJob(t *testing.T) {
	user, project := t.TempDir(), t.TempDir()
	h, ledger := home.Home{Dir: filepath.Join(user, "airlock")}, filepath.Join(user, "ledger")
	for name, value := range map[string]string{"HOME": user, "USERPROFILE": user, "CLAUDE_CONFIG_DIR": user, "AIRLOCK_HOME": h.Dir, "CLAUDE_PROJECT_DIR": project} {
		t.Setenv(name, value)
	}
	t.Chdir(project)

	wantIn(t, airlock(t, "version"), "commit   "+*commit, "platform "+runtime.GOOS+"/"+runtime.GOARCH)
	airlock(t, "init")
	addNotes(t, h, ledger)
	wantIn(t, airlock(t, "check"), "claude-code", "writer")
	gate := startGate(t, h)
	agentToken := airlock(t, "token", "create", "--agent", "writer")
	admin := airlock(t, "token", "create", "--admin")

	// decide waits for a call that has not run, and answers it.
	decide := func(t *testing.T, verb, text string) {
		t.Setenv("AIRLOCK_ADMIN_TOKEN", admin)
		var pending string
		eventually(t, "the request", func() bool {
			pending = airlock(t, "pending")
			return strings.Contains(pending, text)
		})
		if ran, _ := os.ReadFile(ledger); string(ran) == text {
			t.Fatal("the call ran before its approval")
		}
		airlock(t, verb, strings.Fields(pending)[0])
	}
	wantRan := func(t *testing.T, text string) { wantIn(t, string(must(os.ReadFile(ledger))), text) }

	t.Run("hook", func(t *testing.T) {
		airlock(t, "connect", "claude-code")
		hook := installedHook(t, filepath.Join(user, "settings.json"))
		wantIn(t, airlock(t, "doctor", "claude-code"), "Claude Code: connected")
		wantIn(t, <-hook("Read", "file_path", filepath.Join(project, "notes.txt")), `"allow"`)
		answer := hook("Bash", "command", "git push")
		decide(t, "approve", "git push")
		wantIn(t, <-answer, `"allow"`)
		answer = hook("Read", "file_path", filepath.Join(user, "elsewhere.txt"))
		decide(t, "deny", "elsewhere.txt")
		wantIn(t, <-answer, `"deny"`)
	})
	t.Run("a hook whose client has gone", func(t *testing.T) {
		t.Setenv("AIRLOCK_ADMIN_TOKEN", admin)
		hook := exec.CommandContext(t.Context(), "airlock", "hook", "claude-code")
		hook.Stdin = event("Bash", "command", "git pull")
		answer := must(hook.StdoutPipe())
		if err := hook.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = hook.Wait() })
		eventually(t, "the request", func() bool { return strings.Contains(airlock(t, "pending"), "git pull") })
		answer.Close()
		eventually(t, "its withdrawal", func() bool { return !strings.Contains(airlock(t, "pending"), "git pull") })
	})
	t.Run("mcp", func(t *testing.T) {
		relay := &sdk.CommandTransport{Command: exec.Command("airlock", "mcp", "--agent", "writer")}
		session := must(sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), relay, nil))
		defer session.Close()
		tool := must(session.ListTools(t.Context(), nil)).Tools[0].Name
		answer := later(func() ([]byte, error) {
			result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: note{"over stdio"}})
			return must(json.Marshal(result)), err
		})
		decide(t, "approve", "over stdio")
		wantIn(t, <-answer, `"text":"over stdio"`)
		wantRan(t, "over stdio")
	})
	t.Run("rest", func(t *testing.T) {
		body := strings.NewReader(`{"tool": "notes/write", "args": {"text": "over REST"}}`)
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, gate.AgentURL+"/agents/writer/tools/invoke", body))
		request.Header.Set("Authorization", "Bearer "+agentToken)
		answer := later(func() ([]byte, error) { return fetch(request) })
		decide(t, "approve", "over REST")
		wantIn(t, <-answer, `"success":true`)
		wantRan(t, "over REST")
	})
	t.Run("dashboard", func(t *testing.T) {
		wantIn(t, string(must(fetch(must(http.NewRequest(http.MethodGet, gate.DashboardURL, nil))))), "<title>Airlock")
	})
	wantIn(t, airlock(t, "audit"), "git push", "over stdio", "over REST")
	wantIn(t, airlock(t, "audit", "verify"), "whole")
}

// addNotes gives the starter config free ports, the notes server and an agent for it.
func addNotes(t *testing.T, h home.Home, ledger string) {
	config := strings.NewReplacer(
		"\napprovals:\n", "\nserver: {port: 0, management_api: {port: 0}}\napprovals:\n  provider: {type: dashboard, port: 0}\n",
		"\nproviders:\n", fmt.Sprintf("\nproviders:\n  notes: {type: stdio, command: %q, env: {LEDGER: %q}}\n", must(os.Executable()), ledger),
		"\nagents:\n", "\nagents:\n  writer: {ask: [notes/write], expose_tools_api: true}\n",
	).Replace(string(must(os.ReadFile(h.Config()))))
	if err := os.WriteFile(h.Config(), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
}

func startGate(t *testing.T, h home.Home) (gate home.Gate) {
	words := strings.Fields(*gateCommand)
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Stderr, cmd.WaitDelay = t.Output(), 10*time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the context's end kills it
	eventually(t, "the gate", func() (running bool) {
		gate, running = h.Running()
		return running
	})
	return gate
}

// installedHook returns a function that runs the hook of a settings file, as Claude Code does.
func installedHook(t *testing.T, path string) func(tool, key, value string) <-chan string {
	var settings struct {
		Hooks struct {
			PreToolUse []struct{ Hooks []struct{ Command string } }
		}
	}
	if err := json.Unmarshal(must(os.ReadFile(path)), &settings); err != nil {
		t.Fatal(err)
	}
	line := settings.Hooks.PreToolUse[0].Hooks[0].Command
	wantIn(t, line, filepath.ToSlash(must(exec.LookPath("airlock"))))
	words := []string{"sh", "-c", line}
	if runtime.GOOS == "windows" { // which may have no bash
		words = []string{"airlock", "hook", "claude-code"}
	}
	return func(tool, key, value string) <-chan string {
		cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
		cmd.Stdin = event(tool, key, value)
		return later(func() ([]byte, error) { return cmd.CombinedOutput() })
	}
}

func event(tool, key, value string) io.Reader {
	return bytes.NewReader(must(json.Marshal(map[string]any{
		"hook_event_name": "PreToolUse", "cwd": must(os.Getwd()), "tool_name": tool, "tool_input": map[string]string{key: value},
	})))
}

func airlock(t *testing.T, args ...string) string {
	t.Helper()
	var problems strings.Builder
	cmd := exec.CommandContext(t.Context(), "airlock", args...)
	cmd.Stderr = &problems
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, &problems)
	}
	return strings.TrimSpace(string(output))
}

func fetch(request *http.Request) ([]byte, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// later gives the outcome of a call that waits for a person, as text.
func later(call func() ([]byte, error)) <-chan string {
	outcome := make(chan string, 1)
	go func() {
		answer, err := call()
		outcome <- fmt.Sprintf("%s (error: %v)", answer, err)
	}()
	return outcome
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is not in:\n%s", part, text)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
