package hook

import (
	"slices"
	"time"
)

// A client is a coding agent's program.
type client struct {
	name   string
	events []eventName
	tools  []tool
	// quiet lists the tools that only manage the agent's own conversation.
	quiet []string
	// deadline is below the timeout that the client gives a hook that sets none.
	deadline time.Duration
	// projectVariable holds the folder that the client was launched in.
	projectVariable string
	// refine adds what only this client's input needs.
	refine func(*event, *question) error
	encode func(stage, answer) any
}

type eventName struct {
	name  string
	stage stage
}

var claudeEvents = []eventName{{"PreToolUse", beforeTool}, {"PermissionRequest", atPrompt}}

var clients = []client{
	{
		name: "claude-code", events: claudeEvents, tools: claudeTools, quiet: claudeQuiet,
		deadline: 590 * time.Second, projectVariable: "CLAUDE_PROJECT_DIR", refine: refineClaude, encode: encodeClaude,
	},
	{
		name: "codex", events: claudeEvents, tools: codexTools, quiet: codexQuiet,
		deadline: 590 * time.Second, refine: refineCodex, encode: encodeCodex,
	},
	{
		name: "gemini", events: []eventName{{"BeforeTool", beforeTool}, {"AfterTool", afterTool}}, tools: geminiTools, quiet: geminiQuiet,
		deadline: 55 * time.Second, projectVariable: "GEMINI_PROJECT_DIR", refine: refineGemini, encode: encodeGemini,
	},
	{
		name: "copilot", events: []eventName{{"preToolUse", beforeTool}, {"PreToolUse", beforeTool}}, tools: copilotTools, quiet: copilotQuiet,
		deadline: 25 * time.Second, projectVariable: "COPILOT_PROJECT_DIR", refine: refineCopilot, encode: encodeCopilot,
	},
	{
		name: "cursor", events: []eventName{{"preToolUse", beforeTool}, {"PreToolUse", beforeTool}}, tools: cursorTools, quiet: cursorQuiet,
		deadline: 25 * time.Second, projectVariable: "CURSOR_PROJECT_DIR", refine: refineCursor, encode: encodeCursor,
	},
}

// Clients returns the names of the programs that a [Command] can answer.
func Clients() []string {
	var names []string
	for _, c := range clients {
		names = append(names, c.name)
	}
	return names
}

func clientNamed(name string) *client {
	if i := slices.IndexFunc(clients, func(c client) bool { return c.name == name }); i >= 0 {
		return &clients[i]
	}
	return nil
}
