// Package wording puts a request into the few lines that a notification or a
// menu has room for, and says whether the whole call is in them.
package wording

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/gateway"
)

// A Space is the room that a surface is sure to show: one line of title, and
// Rows lines below it.
type Space struct {
	Columns, Rows int
	// Wraps reports that a long line goes on in the next row, instead of being cut.
	Wraps bool
}

// A Text is a request in plain text, with hidden characters spelt out.
type Text struct {
	Title string
	// Lines has the call, and then where it was made.
	Lines []string
	// Whole reports that nothing is cut or masked. Without it, offer no Approve.
	Whole bool
}

// Describe fits request into space.
func Describe(request *link.Request, space Space) Text {
	agent, tool := gateway.VisibleLine(request.AgentID), gateway.VisibleLine(request.Tool)
	title := agent + " · " + tool
	var lines []string
	if width(title) > space.Columns {
		title, lines = agent, []string{tool}
	}
	for _, line := range request.Brief.Lines {
		lines = append(lines, gateway.VisibleLine(line))
	}

	// A long call must not push its project and session out of view.
	origin, rows, originWhole := space.fit([]string{origin(request)}, min(2, space.Rows-1))
	call, _, callWhole := space.fit(lines, space.Rows-rows)
	return Text{
		Title: Cut(title, space.Columns),
		Lines: append(call, origin...),
		Whole: request.Brief.Whole && callWhole && originWhole && width(title) <= space.Columns,
	}
}

// origin names the project and session.
func origin(request *link.Request) string {
	const sessionLength = 8
	// The gate may be on another OS, so either slash separates.
	project := request.Project[strings.LastIndexAny(request.Project, `/\`)+1:]
	session := "no session"
	if request.Session != "" {
		session = fmt.Sprintf("session %.*s", sessionLength, request.Session)
	}
	return gateway.VisibleLine(cmp.Or(project, "no project") + " · " + session)
}

// Why is the reason that policy held request, in at most columns. It may quote
// the call, and unlike the brief it comes with its secrets.
func Why(request *link.Request, columns int) string {
	why := request.Why
	if request.Brief.Masked { // a quotation lacks the name that gave the secret away
		why = "rule " + request.Rule
	}
	return Cut(gateway.VisibleLine(gateway.RedactText(why)), columns)
}

// Waiting is a sentence, without its full stop, for a queue of count requests.
func Waiting(count int) string {
	switch count {
	case 0:
		return "Nothing is waiting"
	case 1:
		return "1 request is waiting"
	default:
		return fmt.Sprintf("%d requests are waiting", count)
	}
}

// Countdown is the time to a deadline, as in "4:58 left".
func Countdown(deadline, now time.Time) string {
	seconds := int(max(deadline.Sub(now).Round(time.Second), 0).Seconds())
	switch {
	case deadline.IsZero():
		return "No time limit"
	case seconds >= 3600:
		return fmt.Sprintf("%d h %d min left", seconds/3600, seconds/60%60)
	default:
		return fmt.Sprintf("%d:%02d left", seconds/60, seconds%60)
	}
}

// RoughCountdown is [Countdown] in whole minutes until the last one, for a
// surface that is costly to redraw.
func RoughCountdown(deadline, now time.Time) string {
	if left := deadline.Sub(now); left >= time.Minute && left < time.Hour {
		return fmt.Sprintf("%d min left", left/time.Minute)
	}
	return Countdown(deadline, now)
}

// Deadline stands in for [Countdown] in text that cannot be updated.
func Deadline(deadline, now time.Time) string {
	switch {
	case deadline.IsZero():
		return Countdown(deadline, now)
	case deadline.Sub(now) > 12*time.Hour:
		return "Answer by " + deadline.In(now.Location()).Format("2 Jan 15:04")
	default:
		return "Answer by " + deadline.In(now.Location()).Format(time.TimeOnly)
	}
}
