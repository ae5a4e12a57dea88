package channel

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/gateway"
)

// Usage is the answer to a message that is nearly a reply.
const Usage = `Nothing was decided. The whole message must be "approve CODE", "approve CODE for 15m", "deny CODE [reason]" or, to a question, "answer CODE TEXT".`

const maxGrant = 365 * 24 * time.Hour

// A Reply is a person's answer to one prompt.
type Reply struct {
	Code    string
	Approve bool
	// For, with Approve, also makes the grant that the prompt showed.
	For time.Duration
	// Answer, with Approve, is for a question: words, or the letter of a choice.
	Answer string
	// Reason goes with a denial.
	Reason string
}

var grammar = sync.OnceValue(func() *regexp.Regexp {
	const code = `\[?([a-z0-9]{6,8})\]?`
	return regexp.MustCompile(`(?is)^(?:hitl\s+)?(?:` +
		`approve\s+` + code + `(?:\s+(?:for\s+)?(\d{1,8})\s?([smhd]?))?[.!]?|` +
		`deny\s+` + code + `[.!,:]?(?:\s+(.*))?|` +
		`answer\s+` + code + `[,:]?\s+(.+))$`)
})

// ParseReply reads "approve CODE [for 15m]", "deny CODE [reason]" or "answer CODE
// TEXT", in any letter case. It must be the whole of text.
func ParseReply(text string) (Reply, bool) {
	parts := grammar().FindStringSubmatch(strings.TrimSpace(strings.ReplaceAll(text, "\u00a0", " ")))
	if parts == nil {
		return Reply{}, false
	}
	reply := Reply{Approve: parts[4] == "", Code: strings.ToUpper(parts[1] + parts[4] + parts[6]), Reason: parts[5], Answer: parts[7]}
	if parts[2] == "" {
		return reply, true
	}
	unit := map[string]time.Duration{"s": time.Second, "": time.Minute, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}[strings.ToLower(parts[3])]
	count, _ := strconv.Atoi(parts[2])
	if count == 0 || unit == 0 || time.Duration(count) > maxGrant/unit {
		return Reply{}, false
	}
	reply.For = time.Duration(count) * unit
	return reply, true
}

// An Answer is what to tell the person who replied.
type Answer struct {
	Text string
	// Redundant reports that the message's update will say as much.
	Redundant bool
}

// Stranger is the answer to a reply from someone who may not decide.
func Stranger(id string) Answer {
	return Answer{Text: "Nothing was decided: your id, " + id + ", is not in this channel's allowed_users."}
}

// Hear acts on what a person who may decide has typed. It has no text for a
// message that does not start like a reply.
func (d *Desk) Hear(ctx context.Context, text, person string) Answer {
	if reply, ok := ParseReply(text); ok {
		return d.Decide(ctx, reply, person)
	}
	if words := strings.Fields(strings.ToLower(text)); len(words) > 0 && slices.Contains([]string{"approve", "deny", "answer", "hitl"}, words[0]) {
		return Answer{Text: Usage}
	}
	return Answer{}
}

// Decide acts on the reply of a person who may decide. It approves only what
// this channel shows whole.
func (d *Desk) Decide(ctx context.Context, reply Reply, person string) Answer {
	refuse := func(format string, args ...any) Answer {
		return Answer{Text: "[" + reply.Code + "] " + fmt.Sprintf(format, args...)}
	}
	late := func(request gateway.Request) Answer {
		return refuse("Too late, this request has ended. %s.", Prompt{Request: &request}.Ending())
	}
	request, err := d.find(ctx, reply.Code)
	switch {
	case errors.Is(err, gateway.ErrNotFound):
		return refuse("Unknown code: no request has it.")
	case err != nil:
		return refuse("Nothing was decided: %s", d.health.printable(err.Error()))
	case request.Status != gateway.Pending:
		return late(request)
	}

	decision := gateway.Decision{Approve: reply.Approve, Reason: reply.Reason, By: gateway.Approver{Name: person, Via: d.spec.Type}}
	var granted string
	if reply.Approve {
		prompt := d.Prompt(&request)
		var answered bool
		switch decision.Answer, answered = prompt.answerOf(reply.Answer); {
		case !prompt.Whole:
			return refuse("Not approved: the whole call cannot be shown here. %s", prompt.Review())
		case !answered:
			return refuse("Not answered: pick a choice by its letter, from A to %s.", choiceName(len(prompt.Choices())-1))
		case reply.For > 0 && prompt.Offer() == "":
			return refuse(`Not approved: a call like this needs a person every time, so leave out "for".`)
		case reply.For > 0:
			decision.Remember = &gateway.Remember{For: reply.For}
			granted = fmt.Sprintf(" Also allowed for %s: %s.", reply.For, prompt.Offer())
		}
	}
	result, err := d.Gate().Decide(ctx, request.ID, decision)
	switch {
	case errors.Is(err, gateway.ErrResolved):
		return late(result.Request)
	case err != nil:
		return refuse("Nothing was decided: %s", d.health.printable(err.Error()))
	}
	return Answer{Redundant: granted == "", Text: fmt.Sprintf("[%s] %s.%s", reply.Code, Prompt{Request: &result.Request}.Ending(), granted)}
}

func (d *Desk) find(ctx context.Context, code string) (gateway.Request, error) {
	for _, request := range d.Gate().Pending() {
		if request.Code == code {
			return request, nil
		}
	}
	for request, err := range d.Gate().Store().History(ctx, gateway.HistoryQuery{Text: code}) {
		if err != nil || request.Code == code {
			return request, err
		}
	}
	return gateway.Request{}, gateway.ErrNotFound
}

// A Button stands for typing a reply.
type Button struct{ Label, Reply string }

// Buttons returns the ways to answer a prompt. Unless it is alone in its
// message, the labels have its code, and choices must be typed.
func (p Prompt) Buttons(alone bool) []Button {
	code := " " + p.Code
	if alone {
		code = ""
	}
	var buttons []Button
	if p.Whole && alone {
		buttons = p.choiceButtons()
	}
	if p.Approvable() {
		buttons = append(buttons, Button{"Approve" + code, "approve " + p.Code})
	}
	if p.Whole && alone && p.Offer() != "" {
		buttons = append(buttons, Button{"Allow for 15m", "approve " + p.Code + " for 15m"})
	}
	return append(buttons, Button{"Deny" + code, "deny " + p.Code})
}
