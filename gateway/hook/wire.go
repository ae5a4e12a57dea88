// Package hook gates the tools that a coding agent runs by itself.
//
// The agent's client starts a [Command] before each tool call. That reads the
// client's own JSON, asks a [Handler] on the gate, and answers in the form that
// the client obeys. In between, every client's tools go by one set of names.
package hook

import "github.com/go-json-experiment/json/jsontext"

// heldHeader carries the id of a held request, ahead of the answer.
const heldHeader = "Airlock-Request"

// A question is the body of POST /hook. Only Client and Tool are required.
type question struct {
	Client string `json:"client"`
	// Tool and Input are as the client spells them.
	Tool    string         `json:"tool"`
	Input   jsontext.Value `json:"input,omitzero"`
	Agent   string         `json:"agent,omitzero"`
	Session string         `json:"session_id,omitzero"`

	// Server is set for an MCP call, and Tool is then that server's own name for it.
	Server    string         `json:"server,omitzero"`
	ToolUseID string         `json:"tool_use_id,omitzero"`
	Dir       string         `json:"cwd,omitzero"`
	Project   string         `json:"project,omitzero"`
	Reason    string         `json:"reason,omitzero"`
	Machine   jsontext.Value `json:"machine,omitzero"`
	// Fixed has facts about the call that are not in Input. They are judged and
	// shown among the arguments, and no edit can change them.
	Fixed map[string]jsontext.Value `json:"fixed,omitzero"`
	// Partial says that the call may want more rights than the hook could see.
	Partial bool `json:"partial,omitzero"`
	// Planning says that the client is in a mode in which it should only read.
	Planning bool `json:"planning,omitzero"`

	Stage   stage `json:"stage,omitzero"`
	CanEdit bool  `json:"can_edit,omitzero"`
	WaitMS  int64 `json:"wait_ms,omitzero"`
	// Claim is the id of the request that this call was waiting on when the gate stopped.
	Claim string `json:"claim,omitzero"`
}

// A stage is a moment in a tool call at which a client runs the hook.
type stage string

const (
	beforeTool stage = ""
	atPrompt   stage = "prompt" // the client is about to ask its user
	afterTool  stage = "after"
	probe      stage = "probe" // no call: only a check that the gate would take one
)

// An answer is the reply to a question. Any decision but allow denies.
type answer struct {
	Decision string `json:"decision"`
	Tool     string `json:"tool"`
	Reason   string `json:"reason,omitzero"`

	// Input is the approver's edit, as the client spells it, and Note tells the model of it.
	Input jsontext.Value `json:"input,omitzero"`
	Note  string         `json:"note,omitzero"`
	// Vouched says that the client need not ask its own user.
	Vouched bool `json:"vouched,omitzero"`
	// Retry says that the gate is stopping and will keep the request.
	Retry bool `json:"retry,omitzero"`
}

const (
	allow = "allow"
	deny  = "deny"
)

func denial(err error) answer { return answer{Decision: deny, Reason: err.Error()} }
