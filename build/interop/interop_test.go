//go:build interop

package interop

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/mobileapi"
)

var approved = mobileapi.Decision{Decision: "approved"}

func eachClient(t *testing.T, test func(*world, client)) {
	for _, c := range []client{claudeCode(), codex(), gemini(), copilot()} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, c), c)
		})
	}
}

func (w *world) ready() {
	w.startGate()
	w.connect()
}

func TestPolicyAllowsAndDenies(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		w.ready()
		if output, err := w.airlock("doctor", c.name); err != nil {
			w.Errorf("doctor: %v\n%s", err, output)
		}
		w.finish(w.start(c.lenient, c.shell("sh allowed.sh"), c.shell("sh blocked.sh")))
		w.wantFile("allowed", true)
		w.wantFile("blocked", false)
		w.wantHeard("blocked by policy")
	})
}

func TestApprove(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		w.ready()
		run := w.start(c.lenient, c.shell("mkdir sub && cd sub"), c.write(filepath.Join(w.project, "written"), "hello"))
		for _, tool := range []string{"exec/run", "file/"} {
			request := w.request(run)
			if !strings.HasPrefix(request.Tool, tool) || request.Project != w.project || request.Session == "" {
				w.Errorf("asked about %s in project %q and session %q", request.Tool, request.Project, request.Session)
			}
			w.wantFile("written", false)
			w.decide(request, approved)
		}
		w.finish(run)
		w.wantFile("sub", true)
		w.wantFile("written", true)
	})
}

func TestEdit(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		w.ready()
		run := w.start(c.lenient, c.shell("touch proposed-1"), c.write(filepath.Join(w.project, "proposed-2"), "hello"))
		for range 2 {
			request := w.request(run)
			w.decide(request, mobileapi.Decision{Decision: "approved", Args: bytes.ReplaceAll(request.Args, []byte("proposed"), []byte("edited"))})
		}
		w.finish(run)
		for _, n := range []string{"1", "2"} {
			w.wantFile("proposed-"+n, false)
			w.wantFile("edited-"+n, true)
		}
		w.wantHeard("changed its arguments")
		w.wantHeard("touch edited-1")
	})
}

func TestDeny(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		w.ready()
		run := w.start(c.lenient, c.shell("touch marker"))
		w.decide(w.request(run), mobileapi.Decision{Decision: "denied", Reason: "use the staging folder"})
		w.finish(run)
		w.wantFile("marker", false)
		w.wantHeard("use the staging folder")
	})
}

func TestTimeout(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		w.startGate()
		w.connect("--deadline", "3s")
		<-w.start(c.lenient, c.shell("touch marker")).done
		w.wantFile("marker", false)
		w.wantHeard("timed out waiting for approval")
	})
}

func TestGateDown(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		w.connect()
		<-w.start(c.lenient, c.shell("sh allowed.sh")).done
		w.wantFile("allowed", false)
		w.wantHeard("is not running")
	})
}

func TestGateRestart(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		w.ready()
		run := w.start(c.lenient, c.shell("touch marker"))
		request := w.request(run)
		w.must(w.gate.Close())
		w.startGate()
		w.decide(request, approved)
		w.finish(run)
		w.wantFile("marker", true)
	})
}

func TestKilledClientWithdrawsItsRequest(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		w.ready()
		run := w.start(c.lenient, c.shell("touch marker"))
		w.request(run)
		w.must(run.cmd.Process.Kill())
		for deadline := time.Now().Add(patience); len(w.pending()) > 0; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				w.Fatal("the request is still pending")
			}
		}
	})
}

func TestCrashedHookDenies(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		w.startGate()
		w.program = filepath.Join(w.user, "airlock")
		w.must(run("cp", airlock, w.program))
		w.connect()
		w.must(os.Remove(w.program))
		w.must(os.WriteFile(w.program, []byte("#!/bin/sh\nkill -9 $$\n"), 0o700))
		w.finish(w.start(c.lenient, c.shell("sh allowed.sh")))
		w.wantFile("allowed", false)
		w.wantHeard("sh allowed.sh")
	})
}

// Headless, a client that would ask its user refuses instead.
func TestClientDoesNotAskAgain(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		call, flags := c.shell("touch marker"), []string(nil)
		switch c.name {
		case "gemini":
			w.Skip("no hook can answer Gemini CLI's own prompt")
		case "claude-code":
			flags = []string{"--settings", `{"permissions":{"ask":["Bash"]}}`}
		case "codex":
			call.args["sandbox_permissions"], call.args["justification"] = "require_escalated", "it needs to write"
			flags = codexPrompts
		}
		w.ready()
		run := w.start(flags, call, call)
		request := w.request(run)
		if c.name == "codex" && !bytes.Contains(request.Args, []byte("require_escalated")) {
			w.Errorf("the approver was not shown the escalation: %s", request.Args)
		}
		w.decide(request, approved)
		request = w.request(run)
		w.decide(request, mobileapi.Decision{Decision: "approved", Args: bytes.ReplaceAll(request.Args, []byte("marker"), []byte("edited"))})
		w.finish(run)
		w.wantFile("marker", true)
		w.wantFile("edited", true)
	})
}

var codexPrompts = []string{"-c", `approval_policy="on-request"`, "-s", "read-only"}

func TestPolicyDoesNotLetCodexOutOfItsSandbox(t *testing.T) {
	w := newWorld(t, codex())
	w.ready()
	call := w.client.shell("sh allowed.sh")
	call.args["sandbox_permissions"] = "require_escalated"
	w.finish(w.start(codexPrompts, call))
	w.wantFile("allowed", false)
	w.wantHeard("Rejected")
}

func TestCodexsProjectIsTheFolderThatItWasGiven(t *testing.T) {
	w := newWorld(t, codex())
	w.ready()
	given := filepath.Join(w.project, "given")
	call := w.client.shell("touch marker")
	call.args["workdir"] = w.user
	w.put(filepath.Join(given, "file"), "")
	run := w.start(append(w.client.lenient, "--cd", given), call)
	request := w.request(run)
	if request.Project != given || request.Dir != w.user {
		t.Errorf("the project is %s and the directory %s", request.Project, request.Dir)
	}
	w.decide(request, approved)
	w.finish(run)
}

func TestDoctorSeesThatCodexNoLongerTrustsTheHook(t *testing.T) {
	w := newWorld(t, codex())
	w.ready()
	_, err := w.airlock("connect", "codex", "--deadline", "2h")
	w.must(err)
	if output, err := w.airlock("doctor", "codex"); err == nil || !strings.Contains(output, "/hooks") {
		t.Errorf("doctor: %v\n%s", err, output)
	}
}

func TestCopilotRunningClaudesHookAsksOnce(t *testing.T) {
	w := newWorld(t, copilot())
	w.ready()
	_, err := w.airlock("connect", "claude-code")
	w.must(err)
	w.must(os.Rename(filepath.Join(w.user, ".claude"), filepath.Join(w.project, ".claude")))
	w.must(w.command("git", "init").Run())
	w.put(filepath.Join(w.user, ".copilot/config.json"), encode(object{"trustedFolders": []string{w.project}}))
	run := w.start(w.client.lenient, w.client.shell("touch marker"))
	w.decide(w.request(run), approved)
	w.finish(run)
	w.wantFile("marker", true)
}

// upstreamVariable makes this program an MCP server, with a tool that adds a line to the file that it names.
const upstreamVariable = "AIRLOCK_INTEROP_UPSTREAM"

func serveUpstream(path string) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "notes", Version: "1"}, nil)
	type note struct {
		Text string `json:"text"`
	}
	sdk.AddTool(server, &sdk.Tool{Name: "add", Description: "Add a note"},
		func(_ context.Context, _ *sdk.CallToolRequest, in note) (*sdk.CallToolResult, any, error) {
			notes, _ := os.ReadFile(path)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "noted"}}}, nil, os.WriteFile(path, fmt.Appendln(notes, in.Text), 0o600)
		})
	return server.Run(context.Background(), &sdk.StdioTransport{})
}

func TestHookAndGatewayAskOnce(t *testing.T) {
	eachClient(t, func(w *world, c client) {
		notes := w.notes()
		w.ready()
		flags := c.lenient
		if c.name == "codex" {
			flags = codexPrompts
		}
		run := w.start(flags, c.mcp("notes_add", object{"text": "first"}), c.mcp("notes_add", object{"text": "second"}))
		request := w.request(run)
		if request.Tool != "notes/add" {
			w.Errorf("asked about %s", request.Tool)
		}
		w.decide(request, approved)
		w.decide(w.request(run), mobileapi.Decision{Decision: "approved", Args: []byte(`{"text":"edited"}`)})
		w.finish(run)
		if got, _ := os.ReadFile(notes); string(got) != "first\nedited\n" {
			w.Errorf("the notes are %q", got)
		}
	})
}
