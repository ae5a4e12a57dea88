package hook

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/process"
)

// An event is what any of the clients writes to a hook's standard input.
type event struct {
	Name       string         `json:"hook_event_name"`
	Tool       string         `json:"tool_name"`
	Input      jsontext.Value `json:"tool_input"`
	ToolUseID  string         `json:"tool_use_id"`
	Session    string         `json:"session_id"`
	Dir        string         `json:"cwd"`
	Transcript string         `json:"transcript_path"`
	Mode       string         `json:"permission_mode"`
	Timestamp  jsontext.Value `json:"timestamp"`

	CodexRemote bool `json:"tool_target_is_remote"`

	GeminiMCP struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`

	CopilotTool    string         `json:"toolName"`
	CopilotInput   jsontext.Value `json:"toolArgs"`
	CopilotSession string         `json:"sessionId"`

	CursorVersion string   `json:"cursor_version"`
	CursorSession string   `json:"conversation_id"`
	CursorRoots   []string `json:"workspace_roots"`

	from process.Process // the hook that got it
}

func decodeEvent(data []byte) (*event, error) {
	if len(data) == 0 {
		return nil, errors.New("the hook got no input")
	}
	if err := gateway.CheckObject(data); err != nil {
		return nil, err
	}
	e := new(event)
	if err := json.Unmarshal(data, e); err != nil {
		return nil, fmt.Errorf("%w: %w", gateway.ErrInvalid, err)
	}
	return e, nil
}

// sender returns the client that wrote e. Cursor and Copilot also run the hooks
// in Claude Code's settings.
func (e *event) sender(named *client) *client {
	switch {
	case named.name != "claude-code":
		return named
	case e.CursorVersion != "":
		return clientNamed("cursor")
	case e.Timestamp != nil && e.Transcript == "" && e.Mode == "":
		return clientNamed("copilot")
	}
	return named
}

func (c *client) stageOf(e *event) (stage, error) {
	i := slices.IndexFunc(c.events, func(known eventName) bool { return known.name == e.Name })
	if i < 0 && e.Name != "" {
		return "", fmt.Errorf("the %s hook does not handle the event %.64q; run `airlock connect` for this client", c.name, e.Name)
	}
	return c.events[max(i, 0)].stage, nil
}

func (c *client) question(e *event, at stage) (question, error) {
	q := question{
		Client: c.name, Tool: e.Tool, Input: e.Input, Session: e.Session, ToolUseID: e.ToolUseID,
		Dir: e.Dir, Project: c.project(e), Stage: at, CanEdit: true,
	}
	if err := c.refine(e, &q); err != nil {
		return q, err
	}
	if q.Tool == "" {
		return q, fmt.Errorf("%w: the input names no tool, so it may not be from %s", gateway.ErrInvalid, c.name)
	}
	q.Dir = cmp.Or(q.Dir, q.Project)
	return q, nil
}

// fix adds a fact about the call that its input leaves out.
func (q *question) fix(key string, value jsontext.Value) {
	if q.Fixed == nil {
		q.Fixed = map[string]jsontext.Value{}
	}
	q.Fixed[key] = value
}

// systemShell notes that on Windows the client's shell tool runs PowerShell.
func (q *question) systemShell(shellTool string) {
	if runtime.GOOS == "windows" && q.Tool == shellTool {
		q.fix("shell", jsontext.Value(`"`+powerShell+`"`))
	}
}

// unquoteInput reads an input that came as a JSON string.
func (q *question) unquoteInput() {
	if text, err := jsontext.AppendUnquote(nil, q.Input); err == nil {
		q.Input = text
	}
}

func refineClaude(e *event, q *question) error {
	// What policy allows is no reason to act while the user has asked only for a plan.
	q.Planning = e.Mode == "plan"
	return nil
}

func refineGemini(e *event, q *question) error {
	q.systemShell("run_shell_command")
	if e.GeminiMCP.Server != "" {
		q.Server, q.Tool = e.GeminiMCP.Server, e.GeminiMCP.Tool
	}
	return nil
}

func refineCursor(e *event, q *question) error {
	q.Session = cmp.Or(e.CursorSession, q.Session)
	q.systemShell("Shell")
	q.unquoteInput()
	// Cursor does not say which server a tool is from.
	if tool, ok := strings.CutPrefix(q.Tool, "MCP:"); ok {
		q.Server, q.Tool = "mcp", tool
	}
	return nil
}
