package push

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/mobileapi"
)

// What upstream's iOS app shows of a call. The lengths are in bytes, of text as JSON escapes it.
const (
	maxRows  = 5
	maxKey   = 40
	maxValue = 160
	maxName  = 80
	maxTitle = 120
	maxBody  = 900
)

// Up to this many requests at once get a notification each, or a few together. More get one summary.
const flood = 10

// A card is a call as a notification shows it: redacted, with nothing hidden, and short.
type card struct {
	agent, tool, reason string
	question            string
	why                 string // only if more than the tool's name held the call
	rows                []row
	more                int // rows left out
	// whole reports that nothing was cut or masked. Without it, offer no Approve.
	whole bool
}

type row struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func cardOf(p channel.Prompt) card {
	call := p.Request.Call
	call.Args = p.Args
	c := card{whole: p.Approvable()}
	show := func(text string, limit int) string {
		shown, cut := shorten(text, limit)
		c.whole = c.whole && !cut
		return shown
	}
	c.agent, c.tool = show(call.Agent, maxName), show(call.Tool, maxName)
	c.reason, _ = shorten(p.Reason, maxValue)
	if question, ok := call.Question(); ok {
		c.question, _ = shorten(question.Text, maxTitle)
	}

	if p.Verdict.Escalated() {
		c.why = "\nHeld because: " + p.Why
	}

	room := maxRows
	if c.reason != "" {
		room--
	}
	if place := placeOf(call); place != "" {
		c.rows = append(c.rows, row{"(in)", show(place, maxValue)})
	}
	for key, value := range mobileapi.Arguments(p.Args) {
		if len(c.rows) == room {
			c.more, c.whole = c.more+1, false
			continue
		}
		// The app's expanded view hides the first three, and the last would pass for our own row.
		if slices.Contains([]string{"code", "reason", "note", "(in)"}, strings.ToLower(key)) {
			c.whole = false
		}
		c.rows = append(c.rows, row{show(key, maxKey), show(value, maxValue)})
	}
	slices.SortStableFunc(c.rows, func(a, b row) int { return cmp.Compare(a.Key, b.Key) })
	c.whole = c.whole && jsonLength(c.lines()) <= maxBody
	return c
}

// placeOf is a call's project, directory and session.
func placeOf(call gateway.Call) string {
	var parts []string
	if call.Project != "" {
		parts = append(parts, call.Project)
	}
	if call.Dir != "" && call.Dir != call.Project {
		parts = append(parts, "from "+call.Dir)
	}
	if call.Session != "" {
		parts = append(parts, "session "+call.Session)
	}
	return strings.Join(parts, ", ")
}

func (c card) title() string { return c.agent + ": " + cmp.Or(c.question, c.tool) }

func (c card) lines() string {
	var lines []string
	for _, r := range c.rows {
		lines = append(lines, r.Key+": "+r.Value)
	}
	if c.more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", c.more))
	}
	if c.reason != "" {
		lines = append(lines, "The agent says: "+c.reason)
	}
	return strings.Join(lines, "\n")
}

func (c card) body() string { return cutTo(strings.TrimPrefix(c.lines()+c.why, "\n"), maxBody) }

// shorten makes text fit for one line of a push, and reports whether any of it was lost.
func shorten(text string, limit int) (shown string, lost bool) {
	redacted := gateway.RedactText(text)
	visible := gateway.VisibleLine(channel.Shorten(redacted, 2*limit))
	shown = cutTo(visible, limit)
	return shown, redacted != text || shown != visible
}

// cutTo counts what JSON will make of the text, so that a push's size has a fixed bound.
func cutTo(text string, limit int) string {
	if jsonLength(text) <= limit {
		return text
	}
	room := limit - len("…")
	for i, r := range text {
		if room -= jsonLength(string(r)); room < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

func jsonLength(text string) int {
	return len(text) + strings.Count(text, `"`) + strings.Count(text, `\`) + strings.Count(text, "\n")
}

// An alert is a notification's text.
type alert struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// summaryOf stands for requests whose calls are not shown.
func summaryOf(prompts []channel.Prompt, preview bool) alert {
	summary := alert{Title: "Airlock", Body: "A request is waiting for you."}
	if len(prompts) > 1 {
		summary.Body = fmt.Sprintf("%d requests are waiting for you.", len(prompts))
	}
	if preview {
		summary.Title = strings.TrimSuffix(summary.Body, " for you.")
		var titles []string
		for _, prompt := range prompts[:min(len(prompts), maxRows)] {
			titles = append(titles, cardOf(prompt).title())
		}
		summary.Body = strings.Join(titles, "\n")
	}
	return summary
}

func alertOf(activity mobileapi.Activity, preview bool) alert {
	if !preview {
		return alert{Title: "Airlock", Body: "Something needs your attention."}
	}
	title, _ := shorten(activity.Title, maxTitle)
	body, _ := shorten(strings.ReplaceAll(activity.Body, "\n", " "), maxBody)
	return alert{Title: title, Body: body}
}
