// Package connect installs Airlock's hook in a coding agent's settings, removes
// it, and finds what would keep it from working. It also moves a client's MCP
// servers behind the gate, and back.
package connect

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway/hook"
)

// A Client is a coding agent's program, as its settings file sees a hook.
type Client struct {
	// ID is its name on the command line, and Name the one for people.
	ID, Name string

	program string
	// folder is in the user's home, unless folderVariable names it or homeVariable its parent.
	folder, folderVariable, homeVariable string
	file                                 string

	// gateEvent comes before every tool call. helperEvent, if any, answers the
	// client's own prompt or tells the model of an edit.
	gateEvent, helperEvent string
	// nested entries sit in groups that have a matcher. Flat files have a version.
	nested      bool
	timeoutKey  string
	timeoutUnit time.Duration
	// failClosed makes the client deny when the hook fails.
	failClosed *setting
	// guarded clients run the tool after some crashes, or did before failClosed.
	guarded bool

	// The client ignores a settings file that has a comment or a byte order mark, unless these are set.
	readsComments, readsBOM bool
	// switchedOff finds the settings that stop the hook from running.
	switchedOff func(c Client, hooks []installed) []Problem
	note        string
}

type setting struct{ key, json string }

var onFailureBlock = &setting{"onFailure", `"block"`}

// Clients returns the programs that can be connected.
func Clients() []Client {
	return []Client{
		{
			ID: "claude-code", Name: "Claude Code", program: "claude",
			folder: ".claude", folderVariable: "CLAUDE_CONFIG_DIR", file: "settings.json",
			gateEvent: "PreToolUse", helperEvent: "PermissionRequest", nested: true,
			timeoutKey: "timeout", timeoutUnit: time.Second, failClosed: onFailureBlock, guarded: true,
			readsBOM: true, switchedOff: claudeSwitches,
		},
		{
			ID: "codex", Name: "Codex", program: "codex",
			folder: ".codex", folderVariable: "CODEX_HOME", file: "hooks.json",
			gateEvent: "PreToolUse", helperEvent: "PermissionRequest", nested: true,
			timeoutKey: "timeout", timeoutUnit: time.Second, failClosed: onFailureBlock, guarded: true,
			switchedOff: codexSwitches,
		},
		{
			ID: "gemini", Name: "Gemini CLI", program: "gemini",
			folder: ".gemini", homeVariable: "GEMINI_CLI_HOME", file: "settings.json",
			gateEvent: "BeforeTool", helperEvent: "AfterTool", nested: true,
			timeoutKey: "timeout", timeoutUnit: time.Millisecond, guarded: true,
			readsComments: true, switchedOff: geminiSwitches,
			note: "Gemini CLI runs hooks only in folders that you have told it to trust.",
		},
		{
			ID: "copilot", Name: "Copilot CLI", program: "copilot",
			folder: ".copilot", folderVariable: "COPILOT_HOME", file: "hooks/airlock.json",
			gateEvent: "preToolUse", timeoutKey: "timeoutSec", timeoutUnit: time.Second,
			switchedOff: copilotSwitches,
		},
		{
			ID: "cursor", Name: "Cursor", program: "cursor-agent",
			folder: ".cursor", file: "hooks.json",
			gateEvent: "preToolUse", timeoutKey: "timeout", timeoutUnit: time.Second, failClosed: &setting{"failClosed", "true"},
			switchedOff: cursorSwitches,
			note:        "Cursor's hook follows its documentation and has not been run against Cursor. Check that a call shows in Airlock.",
		},
	}
}

// Find returns the client with the given ID.
func Find(id string) (Client, error) {
	all := Clients()
	if i := slices.IndexFunc(all, func(c Client) bool { return c.ID == id }); i >= 0 {
		return all[i], nil
	}
	return Client{}, fmt.Errorf("unknown client %q: use one of %s", id, strings.Join(hook.Clients(), ", "))
}

// dir is the client's settings folder, or "" if the user has no home.
func (c Client) dir() string {
	dir := os.Getenv(c.folderVariable)
	if dir == "" {
		home := os.Getenv(c.homeVariable)
		if home == "" {
			home, _ = os.UserHomeDir()
		}
		if home == "" {
			return ""
		}
		dir = filepath.Join(home, c.folder)
	}
	dir, _ = filepath.Abs(dir)
	return dir
}

func (c Client) path() string { return filepath.Join(c.dir(), c.file) }

func (c Client) events() []string {
	if c.helperEvent == "" {
		return []string{c.gateEvent}
	}
	return []string{c.gateEvent, c.helperEvent}
}

// Installed reports whether the client seems to be on this machine.
func (c Client) Installed() bool {
	_, noFolder := os.Stat(c.dir())
	_, noProgram := exec.LookPath(c.program)
	return noFolder == nil || noProgram == nil
}

// Connected reports whether the client's settings have Airlock's hook.
func (c Client) Connected() bool {
	doc, err := c.load()
	return err == nil && slices.ContainsFunc(c.hooksIn(doc), func(h installed) bool { return h.event == c.gateEvent })
}
