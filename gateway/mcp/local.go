package mcp

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/airlock/airlock/gateway"
)

// A LocalTool runs in the gate's own process. It is listed and judged like an upstream's.
type LocalTool struct {
	// Name is "provider/tool". It hides an upstream's tool of the same name.
	Name        string
	Description string
	// InputSchema is a JSON Schema, which the arguments are checked against.
	InputSchema json.RawMessage
	// Dir, if set, is where a call that brings no folder is judged to start.
	Dir string
	// Check, if set, says why Run is sure to refuse a call, so that nobody is asked about it.
	Check func(gateway.Call) error
	// Run gets an allowed or approved call, and returns an MCP tool result, as
	// [TextResult] and [DataResult] make. An error becomes a result with isError.
	// ctx ends when the caller leaves.
	Run func(ctx context.Context, call gateway.Call) (json.RawMessage, error)
}

// SetLocalTools replaces the tools that were set before.
func (g *Gateway) SetLocalTools(tools []LocalTool) {
	g.mu.Lock()
	g.locals = slices.Clone(tools)
	g.mu.Unlock()
	g.refresh()
}

// TextResult returns a tool result that holds text.
func TextResult(text string) json.RawMessage {
	return append(appendTextBlock([]byte(`{"content":[`), text), "]}"...)
}

// DataResult returns a tool result that holds a JSON object, both structured and as text.
func DataResult(object json.RawMessage) json.RawMessage {
	return slices.Concat(appendTextBlock([]byte(`{"content":[`), string(object)), []byte(`],"structuredContent":`), object, []byte("}"))
}

func (t *LocalTool) definition(name string) definition {
	entry := appendMember([]byte{'{'}, "description", t.Description)
	if len(t.InputSchema) > 0 {
		entry = append(append(entry, `"inputSchema":`...), t.InputSchema...)
	}
	return definition{Name: name, JSON: closeObject(entry)}
}

func (t *LocalTool) run(ctx context.Context, call gateway.Call) (answer, error) {
	result, err := t.Run(ctx, call)
	return newAnswer("result", result), err
}
