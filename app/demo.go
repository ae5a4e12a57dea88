package app

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/airlock/airlock/mobileapi"
)

// demoInput is the input of any of the demo's tools, which are Claude Code's.
type demoInput struct {
	Path    string `json:"file_path,omitzero"`
	Content string `json:"content,omitzero"`
	Old     string `json:"old_string,omitzero"`
	New     string `json:"new_string,omitzero"`
	Command string `json:"command,omitzero"`
}

type demoStep struct {
	intent, tool string
	input        demoInput
}

func demoScript() []demoStep {
	return []demoStep{
		{"read the to-do list", "Read", demoInput{Path: "todo.md"}},
		{"write a greeting", "Write", demoInput{Path: "hello.txt", Content: "Hello from the demo agent."}},
		{"tick off the task", "Edit", demoInput{Path: "todo.md", Old: "[ ] Say hello", New: "[x] Say hello"}},
		{"back the list up", "Bash", demoInput{Command: "ls && cp todo.md todo.bak"}},
		{"become root", "Bash", demoInput{Command: "sudo -n whoami"}},
	}
}

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Have a scripted agent make real calls, in a scratch folder",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, _, err := runningGate()
			if err != nil {
				return err
			}
			dir, err := os.MkdirTemp("", "airlock-demo-")
			if err != nil {
				return err
			}
			agent := demoAgent{
				gate:    &mobileapi.Client{URL: "http://localhost", HTTP: &http.Client{Transport: h.AgentTransport()}},
				session: "demo-" + strings.ToLower(rand.Text()[:6]),
				dir:     dir,
			}
			if err := os.WriteFile(filepath.Join(dir, "todo.md"), []byte("[ ] Say hello\n"), 0o600); err != nil {
				return err
			}
			say(cmd, "The agent works in %s.", dir)
			say(cmd, "Approve, edit or deny its calls in the app, in the dashboard (airlock link), or with airlock pending.")
			for _, step := range demoScript() {
				say(cmd, "")
				say(cmd, "It wants to %s...", step.intent)
				if err := agent.attempt(cmd, step); err != nil {
					return err
				}
			}
			say(cmd, "")
			say(cmd, "That is all. See what it did in %s, and the record with: airlock audit --agent demo", dir)
			return nil
		},
	}
}

type demoAgent struct {
	gate         *mobileapi.Client
	session, dir string
}

// attempt asks the gate as a hook does, and carries out what it allows.
func (a demoAgent) attempt(cmd *cobra.Command, step demoStep) error {
	body, err := a.gate.Open(cmd.Context(), http.MethodPost, "/hook", map[string]any{
		"client": "claude-code", "agent": "demo", "session_id": a.session, "cwd": a.dir, "project": a.dir,
		"tool": step.tool, "input": step.input, "can_edit": true,
	})
	if err != nil {
		return err
	}
	defer body.Close()
	var answer struct {
		Decision string     `json:"decision"`
		Reason   string     `json:"reason"`
		Edit     *demoInput `json:"input"`
	}
	if err := json.UnmarshalRead(body, &answer); err != nil {
		return errors.New("the gate went away, so nothing ran")
	}
	if answer.Decision != "allow" {
		say(cmd, "  Not run: %s", answer.Reason)
		return nil
	}
	if answer.Edit != nil {
		say(cmd, "  You edited it.")
		step.input = *answer.Edit
	}
	result, err := a.perform(cmd.Context(), step)
	if err != nil {
		say(cmd, "  It failed: %v", err)
		return nil
	}
	say(cmd, "  Done: %s", strings.Join(strings.Fields(result), " "))
	return nil
}

func (a demoAgent) perform(ctx context.Context, step demoStep) (string, error) {
	in := step.input
	if step.tool == "Bash" {
		shell := exec.CommandContext(ctx, "sh", "-c", in.Command)
		shell.Dir, shell.Env = a.dir, []string{"PATH=" + os.Getenv("PATH")}
		output, err := shell.CombinedOutput()
		return string(output), err
	}
	// Not even an edit takes the demo's file tools out of its folder.
	folder, err := os.OpenRoot(a.dir)
	if err != nil {
		return "", err
	}
	defer folder.Close()
	if step.tool != "Write" {
		text, err := folder.ReadFile(in.Path)
		if err != nil || step.tool == "Read" {
			return string(text), err
		}
		in.Content = strings.Replace(string(text), in.Old, in.New, 1)
	}
	return in.Path + " now says: " + in.Content, folder.WriteFile(in.Path, []byte(in.Content), 0o600)
}
