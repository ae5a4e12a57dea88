// Package notify keeps the desktop's notifications in step with the queue.
package notify

import (
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/app/desktop/wording"
	"github.com/airlock/airlock/gateway"
)

// An Action is a notification's button.
type Action string

// The actions. Review is also what a click on the text does.
const (
	Approve Action = "approve"
	Deny    Action = "deny"
	Review  Action = "review"
)

// Label is the text on the button.
func (a Action) Label() string { return strings.ToUpper(string(a[:1])) + string(a[1:]) }

// A Notice is one notification, in plain text.
type Notice struct {
	// Key is a request's id, or names a notice of another kind.
	Key         string
	Title, Body string
	Actions     []Action
	// Left is the time to the deadline and Percent its share of the whole wait.
	// Left is zero if there is none.
	Left    time.Duration
	Percent int
}

// A Server is the OS's notification service.
type Server interface {
	// Show shows a notice, in place of the one with the same key if there is one.
	Show(Notice) error
	// Withdraw removes the notice with that key, if it can.
	Withdraw(key string)
}

// Traits say what a [Server] can do.
type Traits struct {
	Space wording.Space
	// Live reports that showing a notice again updates it in place, in silence.
	Live bool
}

func (t Traits) request(request *link.Request, now time.Time) Notice {
	text := wording.Describe(request, t.Space)
	// This line comes last because the call can be judged without it.
	last := wording.Deadline(request.Deadline, now)
	if t.Live {
		last = wording.Countdown(request.Deadline, now)
	}
	if why := wording.Why(request, 2*t.Space.Columns-len(last)); why != "" {
		last += " · " + why
	}
	notice := Notice{
		Key:     request.ID,
		Title:   text.Title,
		Body:    strings.Join(append(text.Lines, last), "\n"),
		Actions: []Action{Review, Deny},
	}
	if text.Whole {
		notice.Actions = []Action{Approve, Deny}
	}
	if wait := request.ExpiresAt.Sub(request.CreatedAt.Time); !request.Deadline.IsZero() && wait > 0 {
		notice.Left = max(request.Deadline.Sub(now), time.Second)
		notice.Percent = min(int(100*notice.Left.Seconds()/wait.Seconds()), 100)
	}
	return notice
}

// summary offers only Review: what it stands for changes while it is shown.
func (t Traits) summary(pending []*link.Request, now time.Time) Notice {
	notice := Notice{Key: summaryKey, Title: "Several requests are waiting", Body: "Open Airlock to answer them.", Actions: []Action{Review}}
	if !t.Live {
		return notice
	}
	var first time.Time
	var agents []string
	for _, request := range pending {
		if first.IsZero() || !request.Deadline.IsZero() && request.Deadline.Before(first) {
			first = request.Deadline
		}
		if !slices.Contains(agents, request.AgentID) {
			agents = append(agents, request.AgentID)
		}
	}
	notice.Title = wording.Waiting(len(pending))
	notice.Body = wording.Cut("From "+gateway.VisibleLine(strings.Join(agents, ", ")), 2*t.Space.Columns)
	if !first.IsZero() {
		notice.Body += "\n" + wording.Countdown(first, now) + " for the first"
	}
	return notice
}

// WithinCDATA makes text safe inside the CDATA section of a Windows toast,
// without changing what is shown.
func WithinCDATA(text string) string {
	return strings.ReplaceAll(text, "]]>", "]]]]><![CDATA[>")
}
