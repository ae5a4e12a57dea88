package channel

import (
	"fmt"
	"strings"

	"github.com/airlock/airlock/gateway"
)

// maxLabel is how much of a choice a button has. The prompt has all of it.
const maxLabel = 28

// IsQuestion reports whether the agent asks for an answer, and not to run something.
func (p Prompt) IsQuestion() bool { return p.Request.Call.Tool == gateway.QuestionTool }

// Choices returns the only answers that a question takes, if there are such.
func (p Prompt) Choices() []string {
	question, _ := p.Request.Call.Question()
	return question.Choices
}

// Approvable reports whether a plain Approve may be offered. It would pick none of a question's choices.
func (p Prompt) Approvable() bool { return p.Whole && len(p.Choices()) == 0 }

// choiceName is a letter, since choices are often numbers themselves.
func choiceName(index int) string { return string(rune('A' + index)) }

// answerOf returns the answer that a person means by what they typed.
func (p Prompt) answerOf(typed string) (answer string, ok bool) {
	choices := p.Choices()
	for i, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(typed), choiceName(i)) {
			return choice, true
		}
	}
	return typed, len(choices) == 0
}

// writeWaysToAnswer is for a question that is shown whole.
func (p Prompt) writeWaysToAnswer(text *strings.Builder, replies Replies) {
	choices := p.Choices()
	if replies.Typed || replies.Form {
		for i, choice := range choices {
			fmt.Fprintf(text, "Choice %s: %s\n", choiceName(i), gateway.VisibleLine(choice))
		}
	}
	switch {
	case !replies.Typed:
	case len(choices) > 0:
		fmt.Fprintf(text, "To answer: %sanswer %s LETTER\n", replies.Prefix, p.Code)
	default:
		fmt.Fprintf(text, "To answer: %sanswer %s TEXT\nTo say yes: %[1]sapprove %[2]s\n", replies.Prefix, p.Code)
	}
}

func (p Prompt) choiceButtons() (buttons []Button) {
	for i, choice := range p.Choices() {
		name := choiceName(i)
		buttons = append(buttons, Button{name + ": " + Shorten(gateway.VisibleLine(choice), maxLabel), "answer " + p.Code + " " + name})
	}
	return buttons
}
