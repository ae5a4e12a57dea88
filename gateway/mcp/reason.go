package mcp

import (
	"bytes"
	"fmt"
	"slices"
)

const (
	// ownKey is the argument in which an agent may explain a call to the approver,
	// and the member of a structured result that tells the agent of an edit.
	ownKey         = "_airlock"
	maxReasonRunes = 500
)

// CutReason returns args without its `_airlock` member, and the reason that this
// gave. Every other byte stays as it was. Arguments that are no JSON object come
// back unchanged, for the gate to refuse.
func CutReason(args []byte) (rest []byte, reason string) {
	if kind(args) != '{' || !bytes.Contains(args, []byte(ownKey)) {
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
		if string(m.name) != ownKey {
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
