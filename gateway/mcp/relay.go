package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/airlock/airlock/gateway"
)

// A Relay carries one stdio client's messages to a [Gateway], each in a request
// of its own. It judges nothing, and never sends a message twice.
type Relay struct {
	// URL is the agent's MCP endpoint.
	URL string
	// Token, if any, is sent as the bearer token.
	Token     string
	Transport http.RoundTripper
	// Project is the folder that the client was launched in, if known.
	Project string
	// StartGate, if set, is called when nothing listens at URL. If it succeeds the
	// message, which cannot have arrived, is tried again.
	StartGate func(context.Context) error
}

// A conversation is one run of a relay.
type conversation struct {
	Relay
	id         string
	agreed     atomic.Pointer[agreement]
	calls      liveCalls
	inputEnded context.Context
	exchanges  sync.WaitGroup
	watching   sync.Once

	mu   sync.Mutex // guards out
	out  io.Writer
	fail context.CancelCauseFunc
}

// An agreement is what initialize settled.
type agreement struct{ revision, session string }

// Run relays until in ends, out fails or ctx ends. At the end of in it withdraws
// the held calls, and waits for the answers that come promptly. If it returns for
// another reason, a read from in may still be under way.
func (r Relay) Run(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	inputEnded, endInput := context.WithCancel(ctx)
	c := &conversation{Relay: r, id: rand.Text(), inputEnded: inputEnded, out: out, fail: fail}
	done := make(chan error, 1)
	go func() {
		err := c.read(ctx, in)
		endInput()
		c.exchanges.Wait()
		c.leave(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *conversation) read(ctx context.Context, in io.Reader) error {
	lines := newLineReader(in)
	for {
		line, err := readLine(lines)
		if errors.Is(err, errLongLine) {
			c.write(errorResponse(nil, fault(jsonrpc.CodeInvalidRequest, errTooLarge.Error())))
			for errors.Is(err, errLongLine) {
				_, err = readLine(lines)
			}
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			c.accept(ctx, line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// accept tracks a request before it returns, so a cancellation on the next line finds it.
func (c *conversation) accept(ctx context.Context, line []byte) {
	message, _ := parseLenient(line)
	id := message.find("id").value
	if len(line) > gateway.MaxCallBytes {
		c.write(errorResponse(id, fault(jsonrpc.CodeInvalidRequest, errTooLarge.Error())))
		return
	}
	switch message.text("method") {
	case "notifications/cancelled":
		// Hanging up cancels in every revision, and cannot overtake the call.
		c.calls.cancel(callKey{id: idKey(message.find("params").members.find("requestId").value)})
		return
	case "notifications/initialized":
		c.watching.Do(func() { c.exchanges.Go(c.watch) })
	}
	ctx, done := c.calls.track(ctx, callKey{id: idKey(id)})
	c.exchanges.Go(func() {
		defer done()
		c.exchange(ctx, line, message)
	})
}

// leave has the gateway forget the client's subscriptions.
func (c *conversation) leave(ctx context.Context) {
	if c.agreed.Load() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, exitGrace)
	defer cancel()
	if res, err := c.send(ctx, http.MethodDelete, nil, nil); err == nil {
		res.Body.Close()
	}
}

// write takes over message, and sends it to the client as one line.
func (c *conversation) write(message []byte) {
	line := append(oneLine(bytes.TrimSpace(message)), '\n')
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.out.Write(line); err != nil {
		c.fail(err)
	}
}
