package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/process"
)

// inputWait is how long a client has to write its input and close it.
const inputWait = 10 * time.Second

var (
	errTooBig  = fmt.Errorf("%w: it is over the limit of %d MiB", gateway.ErrInvalid, gateway.MaxCallBytes>>20)
	errNoInput = errors.New("the client did not finish writing the hook's input")
)

// A Command is one run of the hook, on the agent's machine.
type Command struct {
	// Client is one of [Clients].
	Client string
	// Agent is the name to ask under. Empty leaves it to the gate.
	Agent string
	// Deadline is when to give up and deny. It must be below the client's timeout,
	// after which most clients run the tool. Zero suits the client's default.
	Deadline time.Duration
	// Spent is how much of the deadline has already passed.
	Spent   time.Duration
	Process process.Process

	// URL is the gate's agent listener, and Token the agent's token if it needs one.
	URL, Token string
	Transport  http.RoundTripper
	// Survey returns what the gate's policy needs to know of this machine. It may be nil.
	Survey func(gateway.Call) []byte
	// Connected reports whether a client has a hook of its own, so that one written
	// for another client can leave the call to it. It may be nil.
	Connected func(client string) bool

	// within takes the place of URL when the gate runs the command itself.
	within func(context.Context, question, *translation) answer
}

// Run reads one event, asks the gate, answers, and returns the exit code. If ctx
// ends or anything goes wrong, it denies the call and gives the cause.
func (c Command) Run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (code int) {
	defer func() {
		if failure := recover(); failure != nil {
			code = Refuse(stderr, fmt.Errorf("the hook failed: %v", failure))
		}
	}()
	output, err := c.run(ctx, stdin)
	if err == nil && output != nil {
		err = json.MarshalEncode(jsontext.NewEncoder(stdout, jsontext.PreserveRawStrings(true)), output, json.Deterministic(true))
	}
	if err != nil {
		return Refuse(stderr, err)
	}
	return 0
}

// Refuse denies a call in the one way that every client obeys, and returns the exit code for it.
func Refuse(stderr io.Writer, cause error) int {
	fmt.Fprintln(stderr, gateway.Visible(deniedBecause(cause.Error())))
	return 2
}

func deniedBecause(cause string) string {
	return "Airlock did not let this call run: " + strings.ToValidUTF8(cause, "?")
}

func (c Command) run(ctx context.Context, stdin io.Reader) (output any, err error) {
	named := clientNamed(c.Client)
	if named == nil {
		return nil, fmt.Errorf("unknown client %q: use one of %s", c.Client, strings.Join(Clients(), ", "))
	}
	deadline := cmp.Or(c.Deadline, named.deadline)
	ctx, cancel := context.WithTimeoutCause(ctx, deadline-c.Spent, fmt.Errorf("%w: the hook's deadline of %s passed", gateway.ErrExpired, deadline))
	defer cancel()

	e, err := readEvent(ctx, stdin)
	if err != nil {
		return nil, err
	}
	e.from = c.Process
	sender := e.sender(named)
	if sender != named && c.Connected != nil && c.Connected(sender.name) {
		return sender.encode(beforeTool, answer{Decision: allow}), nil
	}
	at, err := sender.stageOf(e)
	if err != nil {
		return nil, err
	}
	// Files on a dead network drive can hang past the deadline.
	a, err := before(ctx, func() (answer, error) { return c.consult(ctx, sender, e, at) })
	if err != nil {
		a = denial(err)
	}
	if a.Decision != allow && at != beforeTool {
		return nil, nil // the client's own prompt stands
	}
	if a.Decision != allow {
		a.Reason = deniedBecause(a.Reason)
	}
	return sender.encode(at, a), nil
}

func (c Command) consult(ctx context.Context, sender *client, e *event, at stage) (answer, error) {
	q, err := sender.question(e, at)
	if err != nil {
		return answer{}, err
	}
	q.Agent = c.Agent
	if sender.name != c.Client && c.Token == "" {
		q.Agent = cmp.Or(c.Agent, c.Client) // the agent is the one that was connected
	}
	t, err := translate(q)
	if err != nil {
		return answer{}, err
	}
	if t.quiet {
		return answer{Decision: allow}, nil
	}
	if c.Survey != nil && at == beforeTool {
		q.Machine = c.Survey(t.call)
	}
	if c.within != nil {
		return c.within(ctx, q, t), nil
	}
	return c.ask(ctx, q)
}

func readEvent(ctx context.Context, stdin io.Reader) (*event, error) {
	reading, cancel := context.WithTimeout(ctx, inputWait)
	defer cancel()
	data, err := before(reading, func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)), gateway.MaxCallBytes+1))
	})
	switch {
	case err != nil && errors.Is(reading.Err(), context.DeadlineExceeded):
		return nil, errNoInput
	case err != nil:
		return nil, err
	case len(data) > gateway.MaxCallBytes:
		return nil, errTooBig
	}
	return decodeEvent(data)
}

// before returns what work does, unless ctx ends first. Work that cannot be
// interrupted is left to end with the process.
func before[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		defer func() {
			if failure := recover(); failure != nil {
				r.err = fmt.Errorf("the hook failed: %v", failure)
			}
			done <- r
		}()
		r.value, r.err = work()
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return *new(T), context.Cause(ctx)
	}
}
