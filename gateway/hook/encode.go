package hook

// Each encoder returns what its client obeys, or nil for no opinion, which leaves
// the call to the client's own rules. After beforeTool they get only allows.

type object = map[string]any

func specific(event string, fields object) object {
	fields["hookEventName"] = event
	return object{"hookSpecificOutput": fields}
}

func encodeClaude(at stage, a answer) any {
	switch {
	case at == atPrompt && a.Vouched:
		return specific("PermissionRequest", object{"decision": object{"behavior": allow}})
	case a.Decision != allow:
		return specific("PreToolUse", object{"permissionDecision": deny, "permissionDecisionReason": a.Reason})
	case a.Input != nil:
		return specific("PreToolUse", object{"permissionDecision": allow, "updatedInput": a.Input, "additionalContext": a.Note})
	case a.Vouched:
		return specific("PreToolUse", object{"permissionDecision": allow})
	}
	return nil
}

func encodeCodex(at stage, a answer) any {
	if at == beforeTool {
		a.Vouched = false // Codex takes a plain allow for a failed hook
	}
	return encodeClaude(at, a)
}

func encodeGemini(at stage, a answer) any {
	switch {
	case at == afterTool && a.Note != "":
		return specific("AfterTool", object{"additionalContext": a.Note})
	case a.Decision != allow:
		return object{"decision": deny, "reason": a.Reason}
	case a.Input != nil:
		out := specific("BeforeTool", object{"tool_input": a.Input})
		out["decision"] = allow
		return out
	case at == beforeTool && a.Vouched:
		return object{"decision": allow}
	}
	return nil
}

func encodeCopilot(_ stage, a answer) any {
	switch {
	case a.Decision != allow:
		return object{"permissionDecision": deny, "permissionDecisionReason": a.Reason}
	case a.Input != nil:
		return object{"permissionDecision": allow, "modifiedArgs": a.Input, "additionalContext": a.Note}
	case a.Vouched:
		return object{"permissionDecision": allow}
	}
	return nil
}

func encodeCursor(_ stage, a answer) any {
	switch {
	case a.Decision != allow:
		return object{"permission": deny, "user_message": a.Reason, "agent_message": a.Reason}
	case a.Input != nil:
		return object{"permission": allow, "updated_input": a.Input, "user_message": a.Note, "agent_message": a.Note}
	case a.Vouched:
		return object{"permission": allow}
	}
	return object{} // with failClosed, no output at all may count as a failure
}
