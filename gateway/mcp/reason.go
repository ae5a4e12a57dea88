package mcp

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// reasonKey is the argument in which an agent may explain a call to the approver.
	reasonKey      = "_airlock"
	maxReasonRunes = 500
)

// CutReason returns args without its `_airlock` member, and the reason that this
// gave. Every other byte stays as it was. Arguments that are no JSON object come
// back unchanged, for the gate to refuse.
func CutReason(args []byte) (rest []byte, reason string) {
	if kind(args) != '{' || !bytes.Contains(args, []byte(reasonKey)) {
		return args, ""
	}
	p := newParser(args)
	defer p.release()
	_, _ = p.dec.ReadToken()
	for first := true; p.dec.PeekKind() == '"'; first = false {
		start := p.offset()
		m, err := p.member(false)
		if err != nil {
			break
		}
		if string(m.name) != reasonKey {
			continue
		}
		after := args[p.offset():]
		if first {
			after = bytes.TrimPrefix(bytes.TrimLeft(after, " \t\r\n"), []byte{','})
		}
		return slices.Concat(args[:start], after), reasonIn(m.value)
	}
	return args, ""
}

func reasonIn(value []byte) string {
	fields, _ := parseLenient(value)
	reason := fmt.Sprintf("%.*s", maxReasonRunes, fields.text("reason"))
	if note := fields.text("note"); note != "" {
		reason += fmt.Sprintf("\n%.*s", maxReasonRunes, note)
	}
	return reason
}

// withReason returns a copy of tool whose schema offers the `_airlock` argument.
func withReason(tool sdk.Tool) *sdk.Tool {
	schema, ok := tool.InputSchema.(map[string]any)
	if !ok {
		return &tool
	}
	properties := map[string]any{}
	if own, ok := schema["properties"].(map[string]any); ok {
		maps.Copy(properties, own)
	}
	properties[reasonKey] = map[string]any{
		"type":        "object",
		"description": "Optional. A person approves this call before it runs.",
		"properties": map[string]any{
			"reason": map[string]any{"type": "string", "description": "Why the call is needed, in one sentence."},
		},
	}
	schema = maps.Clone(schema)
	schema["properties"] = properties
	tool.InputSchema = schema
	return &tool
}
