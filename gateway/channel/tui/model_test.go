package tui

import (
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
)

func TestQuestionTakesATypedAnswer(t *testing.T) {
	var replies []channel.Reply
	m := &model{
		prompts: []channel.Prompt{{Request: &gateway.Request{Code: "CODE", Call: gateway.Call{Tool: gateway.QuestionTool}}, Text: "Which?"}},
		decide:  func(reply channel.Reply) string { replies = append(replies, reply); return "" },
	}
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	for _, typed := range []string{"adev", "rno"} {
		for _, key := range typed {
			m.Update(tea.KeyPressMsg{Code: key, Text: string(key)})
		}
		m.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	}
	if len(replies) != 2 || replies[0] != (channel.Reply{Code: "CODE", Approve: true, Answer: "dev"}) || replies[1] != (channel.Reply{Code: "CODE", Reason: "no"}) {
		t.Errorf("the replies are %+v", replies)
	}
}
