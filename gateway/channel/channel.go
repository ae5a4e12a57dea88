// Package channel takes requests to people where they are, and their answers
// back to the gate.
//
// A [Channel] only talks to its service. The [Runner] decides what to send and
// when: it delays, gathers, paces and retries messages, remembers them across
// restarts, and sees to it that of several gates on one store only one sends.
package channel

import (
	"context"
	"errors"
	"time"
)

// A Channel is one way to reach approvers. Each call gets half a minute. One that
// fails is made again, unless its error is [Permanent].
type Channel interface {
	Traits() Traits
	// Send announces pending requests. It is tried until they have all ended, each
	// time without those that have.
	Send(context.Context, *Message) error
	// Update is called when requests of a message have ended, if its Send
	// succeeded or set a Ref.
	Update(context.Context, *Message) error
}

// A Listener is a channel that also takes answers.
type Listener interface {
	// Listen calls [Desk.Ready] and works until ctx ends. If it fails it is called
	// again; a [Permanent] failure switches the whole channel off.
	Listen(context.Context) error
}

// Traits tell the runner how to treat a channel.
type Traits struct {
	// Destination tells apart channels of one type: what was sent to one
	// destination is not sent to it again. Only its hash is kept.
	Destination string
	// Local means that the channel is on this gate's own screen, so every gate runs its own.
	Local bool
	// Forgetful means that the channel is sent all that is pending each time it starts.
	Forgetful bool
	// Private means that nothing leaves the machine, so nothing is masked.
	Private bool
	// Room is the most bytes of a [Prompt]'s text. A call that needs more is cut,
	// and cannot be approved here. Zero means that the channel uses no text.
	Room int
	// Lines, if set, limits the lines of a call in the same way.
	Lines int
	// Replies says what people can type here. The prompts tell them.
	Replies Replies
	// Batch is the most requests in a message. Zero means one.
	Batch int
	// Fit, if set, says how many of a batch's prompts go in the next message.
	Fit func([]Prompt) int
	// Interval is the rest after each call.
	Interval time.Duration
	// Parallel is how many messages may be on their way at once. Zero means one:
	// messages keep their order, and a [RetryAfter] holds back all of them.
	Parallel int
	// Secrets are masked in the channel's errors.
	Secrets []string
}

// Replies says how people answer in a channel.
type Replies struct {
	// Typed means that the channel reads "approve CODE", after Prefix.
	Typed  bool
	Prefix string
	// Form means that the channel has its own way to enter the answer to a question.
	Form bool
}

// A Message is one notification, about one request or several.
type Message struct {
	// ID stays the same from one try to the next.
	ID string
	// Prompts are the message's requests as they stand now, oldest first.
	Prompts []Prompt
	// Ended, for an update, are those of them that ended since the last one.
	Ended []Prompt
	// Pending is how many requests wait at the gate.
	Pending int
	// Ref is the channel's own note, such as the service's id for the message, or
	// how far a try got. It is kept between calls, and across restarts once sent.
	Ref string
}

// ErrMore is what Send returns, with a new Ref, to be called for the message's next part.
var ErrMore = errors.New("the message has more parts")

// ErrNoUpdate is what Update returns if it sent nothing, so that the channel's health stays as it is.
var ErrNoUpdate = Permanent(errMoot)

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Permanent marks a failure that another try would not mend.
func Permanent(err error) error { return permanentError{err} }

func isPermanent(err error) bool {
	_, permanent := errors.AsType[permanentError](err)
	return permanent
}

type retryError struct {
	error
	after time.Duration
}

func (e retryError) Unwrap() error { return e.error }

// RetryAfter marks a failure with the time that the service asked to be left alone.
func RetryAfter(after time.Duration, err error) error { return retryError{err, after} }

func retryAfter(err error) time.Duration {
	retry, _ := errors.AsType[retryError](err)
	return retry.after
}
