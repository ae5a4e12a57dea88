package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
)

const (
	maxTitleChars = 200
	maxBodyChars  = 4000
	// Notices share a short list with the gate's own, which an agent must not flush.
	noticesPerMinute = 20
)

const questionSchema = `{"type":"object","additionalProperties":false,"required":["question"],"properties":{
"question":{"type":"string"},
"context":{"type":"string","description":"What the person needs to know to answer."},
"choices":{"type":"array","minItems":2,"maxItems":20,"uniqueItems":true,"items":{"type":"string","maxLength":200},"description":"The only answers. Without them the person writes one."}}}`

const noticeSchema = `{"type":"object","additionalProperties":false,"required":["title"],"properties":{
"title":{"type":"string","maxLength":200},
"body":{"type":"string","maxLength":4000},
"severity":{"type":"string","enum":["info","success","warning","error"]}}}`

const statusSchema = `{"type":"object","additionalProperties":false,"properties":{
"provider":{"type":"string","description":"Report on this provider alone."}}}`

// A Notice is something that an agent tells its person.
type Notice struct {
	Agent string `json:"-"`
	// Kind is notification, which interrupts, or log.
	Kind     string `json:"-"`
	Title    string `json:"title"`
	Body     string `json:"body"`
	Severity string `json:"severity"`
}

// A Desk runs the airlock/* tools. Keep one across reloads, since it counts notices.
type Desk struct {
	Gate *gateway.Gate
	MCP  *mcp.Gateway
	// Lists is as in [mcp.Config].
	Lists func(agent, tool string) bool
	// Announce shows approvers a notice, whose secrets have been masked.
	Announce func(Notice) (id string, at time.Time)

	mu   sync.Mutex
	sent map[string][]time.Time // by agent, in the last minute
}

// Tools returns airlock/ask_user, notify_user, log and status.
func (d *Desk) Tools() []mcp.LocalTool {
	return []mcp.LocalTool{
		newTool(gateway.QuestionTool, "Ask the user a question, and wait for the answer. With no answer in the result, they said yes and nothing more.", questionSchema, answer),
		newTool("airlock/notify_user", "Send the user a notification. It interrupts them and has no reply.", noticeSchema, d.announcer("notification")),
		newTool("airlock/log", "Add an entry to the user's activity list, without interrupting them.", noticeSchema, d.announcer("log")),
		newTool("airlock/status", "Report which of your tool providers are up, and how many of your calls wait for approval.", statusSchema, d.status),
	}
}

func answer(ctx context.Context, _ gateway.Call, _ jsontext.Value) (any, error) {
	decision := gateway.DecisionOf(ctx)
	if !decision.Approve {
		return nil, errors.New("nobody was asked")
	}
	return struct {
		Status   gateway.Status `json:"status"`
		Approved bool           `json:"approved"`
		Answer   string         `json:"answer,omitzero"`
	}{gateway.Approved, true, decision.Answer}, nil
}

func (d *Desk) announcer(kind string) func(context.Context, gateway.Call, Notice) (any, error) {
	return func(_ context.Context, call gateway.Call, notice Notice) (any, error) {
		notice.Agent, notice.Kind, notice.Severity = call.Agent, kind, cmp.Or(notice.Severity, "info")
		switch {
		case strings.TrimSpace(notice.Title) == "" || utf8.RuneCountInString(notice.Title) > maxTitleChars || utf8.RuneCountInString(notice.Body) > maxBodyChars:
			return nil, fmt.Errorf("it needs a title of at most %d characters, and may have a body of at most %d", maxTitleChars, maxBodyChars)
		case !slices.Contains([]string{"info", "success", "warning", "error"}, notice.Severity):
			return nil, errors.New("severity must be info, success, warning or error")
		case !d.admit(call.Agent):
			return nil, fmt.Errorf("an agent may send %d notices a minute; wait, and say more in one", noticesPerMinute)
		}
		// The name keeps a notice from passing for one of the gate's, on any surface.
		notice.Title = gateway.VisibleLine(call.Agent + ": " + gateway.RedactText(notice.Title))
		notice.Body = gateway.Visible(gateway.RedactText(notice.Body))
		id, at := d.Announce(notice)
		return map[string]any{"ok": true, "kind": kind, "id": id, "createdAt": at.UTC()}, nil
	}
}

func (d *Desk) admit(agent string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sent == nil {
		d.sent = map[string][]time.Time{}
	}
	d.sent[agent] = slices.DeleteFunc(d.sent[agent], func(at time.Time) bool { return time.Since(at) >= time.Minute })
	if len(d.sent[agent]) >= noticesPerMinute {
		return false
	}
	d.sent[agent] = append(d.sent[agent], time.Now())
	return true
}
