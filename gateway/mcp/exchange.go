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
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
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
	res, err := c.post(ctx, line, message)
	if notListening(err) && c.StartGate != nil {
		if err := c.StartGate(ctx); err != nil {
			return err
		}
		res, err = c.post(ctx, line, message)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || failedTo(err, "read") {
		return errGateLost
	} else if err != nil {
		return fmt.Errorf("cannot reach the gate: %w", err)
	}
	defer res.Body.Close()
	if !isStream(res) {
		return c.relayBody(res, message.text("method"))
	}

	defer context.AfterFunc(c.inputEnded, func() { hangUp(errInputEnded) })()
	answered := false
	readEvents(res.Body, func(event []byte) {
		parsed, _ := parseLenient(event)
		answered = answered || parsed.find("method").value == nil
		c.write(event)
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
	if res.StatusCode != http.StatusOK || method != "tools/call" {
		response, _ := parseLenient(body)
		if response.find("jsonrpc").value == nil {
			why := cmp.Or(response.text("error"), strings.TrimSpace(string(body)))
			return fmt.Errorf("the gate answered %s: %.200s", res.Status, gateway.VisibleLine(why))
		}
		if agreed := response.find("result").members.text("protocolVersion"); method == "initialize" && agreed != "" {
			c.revision.Store(agreed)
		}
	}
	c.write(body)
	return nil
}

func (c *conversation) post(ctx context.Context, line []byte, message object) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(line))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if c.Project != "" {
		req.Header.Set(projectHeader, url.PathEscape(c.Project))
	}
	if stated := statedRevision(message); stated != "" {
		req.Header.Set(revisionHeader, stated)
		req.Header.Set(methodHeader, message.text("method"))
		req.Header.Set(nameHeader, message.find("params").members.text("name"))
	} else if agreed, ok := c.revision.Load().(string); ok {
		req.Header.Set(revisionHeader, agreed)
	}
	return c.Transport.RoundTrip(req)
}

func isStream(res *http.Response) bool {
	return strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream")
}

// readEvents reads a gateway's stream, which has one whole message on each data line.
func readEvents(stream io.Reader, onEvent func([]byte)) {
	for lines := newLineReader(stream); ; {
		line, err := readLine(lines)
		if err != nil {
			return
		}
		if event, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			onEvent(event)
		}
	}
}

const resubscribeDelay = 2 * time.Second

// watchTools subscribes to changes of the tool list for a client that began with
// initialize, and so cannot ask. It starts no gate: the user may have just quit it.
func (c *conversation) watchTools() {
	listen := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":0,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},"_meta":{%q:%q,%q:{}}}}`,
		sdk.MetaKeyProtocolVersion, statelessRevision, sdk.MetaKeyClientCapabilities)
	message, _ := parseLenient(listen)
	for missed := false; c.inputEnded.Err() == nil; missed = true {
		if res, err := c.post(c.inputEnded, listen, message); err == nil {
			readEvents(res.Body, func(event []byte) {
				const changed = "notifications/tools/list_changed"
				if parsed, _ := parseLenient(event); missed || parsed.text("method") == changed {
					missed = false
					c.write([]byte(`{"jsonrpc":"2.0","method":"` + changed + `"}`))
				}
			})
			res.Body.Close()
		}
		select {
		case <-c.inputEnded.Done():
		case <-time.After(resubscribeDelay):
		}
	}
}
