// Package agenttest has a scripted model, for testing an agent without a real one.
package agenttest

import (
	"context"
	"fmt"

	"github.com/airlock/airlock/gateway/agent"
)

// A Script is an [agent.Model] that gives its replies in order. It finds its
// place from the conversation, so one script serves any number of runs, in any
// number of processes.
type Script []Turn

// A Turn makes one reply.
type Turn func(agent.Prompt) agent.Message

// Reply implements [agent.Model]. It fails once the script has run out.
func (s Script) Reply(_ context.Context, prompt agent.Prompt) (agent.Message, error) {
	turn := 0
	for _, message := range prompt.Messages {
		if message.Role == agent.Assistant {
			turn++
		}
	}
	if turn >= len(s) {
		return agent.Message{}, fmt.Errorf("the script has no reply %d", turn+1)
	}
	reply := s[turn](prompt)
	for i := range reply.Calls {
		reply.Calls[i].ID = fmt.Sprintf("call_%d_%d", turn, i)
	}
	return reply, nil
}

// Say answers with text, which ends the run.
func Say(text string) Turn {
	return func(agent.Prompt) agent.Message { return agent.Message{Text: text} }
}

// Call uses one tool, with args as JSON.
func Call(tool, args string) Turn {
	return func(agent.Prompt) agent.Message {
		return agent.Message{Calls: []agent.ToolCall{{Name: tool, Args: args}}}
	}
}

// Together makes the tool calls of several turns in one.
func Together(turns ...Turn) Turn {
	return func(prompt agent.Prompt) (reply agent.Message) {
		for _, turn := range turns {
			reply.Calls = append(reply.Calls, turn(prompt).Calls...)
		}
		return reply
	}
}

// Echo answers with the results of the last turn's tool calls, one a line, so
// that a run's output shows what the model was told.
func Echo(prompt agent.Prompt) (reply agent.Message) {
	for i, call := range prompt.Messages[len(prompt.Messages)-1].Calls {
		if i > 0 {
			reply.Text += "\n"
		}
		reply.Text += call.Result.Text
	}
	return reply
}
