package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/internal/wait"
)

var (
	errGateLost = errors.New("the connection to the gate was lost before it answered. If the call was waiting for approval, " +
		"make the same call again to go on waiting. If it was running, it may or may not have taken effect")
	errInputEnded = errors.New("the call was cancelled because the client closed its input")
)

// exchange sends one message. A request gets exactly one response, unless the client cancels it.
func (c *conversation) exchange(ctx context.Context, line []byte, message object) {
	id, method := message.find("id").value, message.text("method")
	err := c.relay(ctx, line, message)
	switch {
	case err == nil || ctx.Err() != nil || !isID(id) || method == "":
	case method == "tools/call":
		c.write(failure(err).response(id, statedRevision(message) >= statelessRevision))
	default:
		c.write(errorResponse(id, fault(jsonrpc.CodeInternalError, "Airlock: "+err.Error())))
	}
}

// relay returns nil if the client has the gate's response, or none is due.
func (c *conversation) relay(ctx context.Context, line []byte, message object) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	res, err := c.send(ctx, http.MethodPost, line, message)
	if notListening(err) && c.StartGate != nil {
		if err := c.StartGate(ctx); err != nil {
			return err
		}
		res, err = c.send(ctx, http.MethodPost, line, message)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || failedTo(err, "read") {
		return errGateLost
	} else if err != nil {
		return fmt.Errorf("cannot reach the gate: %w", err)
	}
	defer res.Body.Close()
	if !isStream(res.Header) {
		return c.relayBody(res, message.text("method"))
	}

	defer context.AfterFunc(c.inputEnded, func() { hangUp(errInputEnded) })()
	answered := false
	_ = readEvents(res.Body, func(e event) bool { // what matters is whether the answer came
		parsed, _ := parseLenient(e.data)
		answered = answered || e.isMessage() && parsed.find("method").value == nil
		return c.relayEvent(e)
	})
	if answered {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errGateLost
}

func notListening(err error) bool { return failedTo(err, "dial") }

func failedTo(err error, op string) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == op
}

func (c *conversation) relayBody(res *http.Response, method string) error {
	body, err := readAll(res.Body, min(res.ContentLength, maxLineBytes))
	if err != nil {
		return errGateLost
	}
	if res.StatusCode == http.StatusAccepted {
		return nil
	}
	if res.StatusCode != http.StatusOK || method != "tools/call" {
		response, _ := parseLenient(body)
		if response.find("jsonrpc").value == nil {
			why := cmp.Or(response.text("error"), strings.TrimSpace(string(body)))
			return fmt.Errorf("the gate answered %s: %.200s", res.Status, gateway.VisibleLine(why))
		}
		if agreed := response.find("result").members.text("protocolVersion"); method == "initialize" && agreed != "" {
			c.agreed.Store(&agreement{agreed, res.Header.Get(clientHeader)})
		}
	}
	c.write(body)
	return nil
}

func (c *conversation) send(ctx context.Context, method string, line []byte, message object) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.URL, bytes.NewReader(line))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	req.Header.Set(relayHeader, c.id)
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if c.Project != "" {
		req.Header.Set(projectHeader, url.PathEscape(c.Project))
	}
	if statedRevision(message) != "" {
		stateInHeaders(req.Header, message)
	} else if agreed := c.agreed.Load(); agreed != nil {
		req.Header.Set(revisionHeader, agreed.revision)
		req.Header.Set(clientHeader, agreed.session)
	}
	return c.Transport.RoundTrip(req)
}

const resubscribeDelay = 2 * time.Second

// watch passes on the gateway's notices to a client that began with initialize.
// It starts no gate: the user may have just quit it.
func (c *conversation) watch() {
	for missed := false; c.inputEnded.Err() == nil; missed = true {
		if res, err := c.send(c.inputEnded, http.MethodGet, nil, nil); err == nil {
			if missed && isStream(res.Header) {
				for _, method := range allLists {
					c.write(notification(method, []byte("{}")))
				}
			}
			_ = readEvents(res.Body, c.relayEvent) // it is opened again whatever ended it
			res.Body.Close()
		}
		wait.Sleep(c.inputEnded, resubscribeDelay)
	}
}

func (c *conversation) relayEvent(e event) bool {
	if e.isMessage() {
		c.write(e.data)
	}
	return true
}
