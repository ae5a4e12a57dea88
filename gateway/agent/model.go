package agent

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/airlock/airlock/gateway/toolcall"
)

// A Model writes the next message of a conversation. It must be safe for
// concurrent use, and must not change the prompt.
type Model interface {
	Reply(context.Context, Prompt) (Message, error)
}

// Why a model's reply cannot be used. None of its tool calls run.
var (
	ErrTruncated = errors.New("the model's reply was cut off by a token limit")
	ErrRefused   = errors.New("the model refused to answer")
)

// A ModelFunc is a [Model] made of a function.
type ModelFunc func(context.Context, Prompt) (Message, error)

// Reply calls f.
func (f ModelFunc) Reply(ctx context.Context, prompt Prompt) (Message, error) { return f(ctx, prompt) }

// A Prompt is all that a model is given.
type Prompt struct {
	System   string
	Tools    []Tool
	Messages []Message
}

// A Role says who wrote a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is one turn of a conversation.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitzero"`
	// Calls are the tools that the assistant wants to use.
	Calls []ToolCall `json:"calls,omitzero"`
	// Unfinished says that the assistant paused, and is to be asked again.
	Unfinished bool `json:"unfinished,omitzero"`
	// Native is the message as the API named by Format wrote it. It goes back to
	// that API unchanged, with its signed thinking and whatever else it holds.
	Native json.RawMessage `json:"native,omitzero"`
	Format toolcall.Format `json:"format,omitzero"`
}

// A ToolCall is one use of a tool, with its result once it has one.
type ToolCall struct {
	// ID is the model's own name for the call.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is what the model wrote, which should be a JSON object.
	Args string `json:"args"`
	// Edit, unless it is empty, is what the approver put in their place.
	Edit   string  `json:"edit,omitzero"`
	Result *Result `json:"result,omitzero"`
}

// A Result is what the model is told of a tool call.
type Result struct {
	Text string `json:"text"`
	// Failed says that Text is an error, or the reason that the tool did not run.
	Failed bool `json:"failed,omitzero"`
}

func resultOf(output string, failure error) Result {
	if failure != nil {
		return Result{Text: failure.Error(), Failed: true}
	}
	return Result{Text: output}
}
