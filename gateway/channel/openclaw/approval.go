package openclaw

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/airlock/airlock/gateway/channel"
)

// OpenClaw's limits, in characters, and its longest wait.
const (
	maxDescription = 512
	maxDetail      = 16384
	maxWait        = 10 * time.Minute
)

const (
	pluginID    = "airlock"
	allow, deny = "allow-once", "deny"
	fence       = "```"
)

// An approval is a request as OpenClaw keeps and shows it.
type approval struct {
	ID        string `json:"id"`
	ExpiresMs int64  `json:"expiresAtMs"`
	Request   struct {
		PluginID    string   `json:"pluginId"`
		RequestID   string   `json:"toolCallId"`
		Description string   `json:"description"`
		Decisions   []string `json:"allowedDecisions"`
	} `json:"request"`
	Decision   string `json:"decision"`
	ResolvedBy string `json:"resolvedBy"`
}

func (a approval) allows() bool { return slices.Contains(a.Request.Decisions, allow) }

// shows reports whether people see the whole call. OpenClaw masks text by rules
// of its own, which may hide more than a secret.
func (a approval) shows(prompt channel.Prompt) bool {
	return prompt.Approvable() && strings.Contains(a.Request.Description, fenced(prompt.Call))
}

// fenced keeps a chat from reading markup into a call.
func fenced(call string) string { return "\n" + fence + "\n" + call + fence }

// proposal is the call that raises an approval. Only the description reaches a
// chat, so a call that it cannot hold can only be denied.
func (c *claw) proposal(prompt channel.Prompt, denyOnly bool) params {
	fits := func(text string) bool { return utf8.RuneCountInString(text) <= maxDescription }
	ask, lack := "Run this?", "The whole call cannot be shown here, so it cannot be approved here.\n"
	if prompt.IsQuestion() {
		ask, lack = "Allow says yes to this question.", "This question cannot be answered here.\n"
	}
	description, decisions := ask+fenced(prompt.Call), []string{allow, deny}
	if denyOnly || !prompt.Approvable() || !fits(description) || strings.Contains(prompt.Call, fence) {
		description, decisions = lack+prompt.Review(), []string{deny}
		outline := strings.TrimSuffix(channel.Shorten(strings.ReplaceAll(prompt.Call, "`", "'"), maxDescription/2), "\n") + "\n"
		if with := description + fenced(outline); fits(with) && !denyOnly {
			description = with
		}
	}
	wait := maxWait
	if !prompt.ExpiresAt.IsZero() {
		wait = min(max(time.Until(prompt.ExpiresAt), 0)+5*time.Second, maxWait) // so that it is Airlock that ends it
	}
	return params{
		"pluginId": pluginID, "toolCallId": prompt.ID, "sessionKey": cmp.Or(c.SessionKey, "main"),
		"title": "Airlock: " + strings.ToLower(prompt.Heading()) + " [" + prompt.Code + "]", "description": description, "detail": prompt.Text,
		"allowedDecisions": decisions, "timeoutMs": wait.Milliseconds(), "twoPhase": true,
	}
}
