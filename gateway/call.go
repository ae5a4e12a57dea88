package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

// Limits on one call.
const (
	MaxCallBytes = 16 << 20
	MaxDepth     = 200 // nested objects and arrays, counting the arguments object

	maxNameBytes = 256
	maxTextBytes = 4096
)

// A Call is what an agent proposes.
type Call struct {
	Agent string `json:"agent"`
	// Tool is "provider/name" or a bare name.
	Tool string `json:"tool"`
	// Args is a JSON object. Empty means {}. The gate never encodes it again.
	Args json.RawMessage `json:"args,omitzero"`

	// Session names the agent's conversation, where known.
	Session string `json:"session,omitzero"`
	// Dir is the directory that relative paths in Args start from, where known.
	Dir string `json:"dir,omitzero"`
	// Project is the workspace that the session was launched in, where known.
	Project string `json:"project,omitzero"`
	// Reason is the agent's own explanation. It is shown and has no effect.
	Reason string `json:"reason,omitzero"`
	// Machine is what the agent's computer reported for the policy, such as
	// where its paths lead. The gate carries it unread.
	Machine json.RawMessage `json:"machine,omitzero"`
}

func (c Call) clone() Call {
	c.Args, c.Machine = bytes.Clone(c.Args), bytes.Clone(c.Machine)
	return c
}

func (c Call) withArgs(args json.RawMessage) Call {
	c.Args = args
	return c
}

// Check reports why the gate would refuse c unjudged. Its errors wrap [ErrInvalid].
func (c Call) Check() error {
	if c.Agent == "" || c.Tool == "" {
		return fmt.Errorf("%w: it needs an agent and a tool", ErrInvalid)
	}
	for _, field := range []struct {
		name, text string
		limit      int
	}{
		{"agent", c.Agent, maxNameBytes},
		{"tool", c.Tool, maxNameBytes},
		{"session", c.Session, maxNameBytes},
		{"directory", c.Dir, maxTextBytes},
		{"project", c.Project, maxTextBytes},
		{"reason", c.Reason, maxTextBytes},
	} {
		if len(field.text) > field.limit || !utf8.ValidString(field.text) {
			return fmt.Errorf("%w: the %s must be UTF-8 of at most %d bytes", ErrInvalid, field.name, field.limit)
		}
	}
	if len(c.Args) == 0 {
		return nil
	}
	return CheckObject(c.Args)
}
