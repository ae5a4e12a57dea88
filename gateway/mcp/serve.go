package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
)

const (
	// clientHeader tells one client from another. The gateway hands out its value
	// and needs no record of it, so it outlasts a restart.
	clientHeader = "Mcp-Session-Id"
	// relayHeader does the same for a client that does not speak Streamable HTTP itself.
	relayHeader = "X-Airlock-Client"

	// statelessRevision is the first in which each request stands alone.
	statelessRevision = "2026-07-28"
	sessionRevision   = "2025-11-25"
)

var errTooLarge = fmt.Errorf("the message is over the limit of %d MiB", gateway.MaxCallBytes>>20)

// Serve answers one Streamable HTTP request. The caller has checked its Host and
// Origin, and that it comes from agent.
func (g *Gateway) Serve(w http.ResponseWriter, r *http.Request, agent string) {
	switch key := (clientKey{agent, clientOf(r)}); {
	case g.watchers.hasEnded(key):
		refuse(w, http.StatusNotFound, nil, jsonrpc.CodeInvalidRequest, "this session was ended: initialize again")
	case r.Method == http.MethodPost:
		if body, ok := readPost(w, r); ok {
			g.serveMessage(w, r, agent, body)
		}
	case r.Method == http.MethodDelete && key.client != "":
		g.endSession(key)
		g.watchers.end(key)
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodGet && key.client != "" && !isStateless(r):
		g.serveNotices(r.Context(), newReply(w, nil, nil, false), key, keepAlive)
	default:
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, nil, jsonrpc.CodeInvalidRequest, "send MCP messages with POST")
	}
}

func (g *Gateway) endSession(key clientKey) {
	g.calls.cancelClient(key.agent, key.client)
	g.release(g.watchers.forget(key))
}

// serveNotices is the stream on which a client with a session hears of changes.
func (g *Gateway) serveNotices(ctx context.Context, stream *reply, key clientKey, greeting string) {
	if err := g.watch(ctx, key, allLists, nil, stream.send, func() { stream.write(greeting) }); err != nil {
		stream.finish(http.StatusServiceUnavailable, errorResponse(nil, fault(jsonrpc.CodeInternalError, err.Error())))
	} else {
		stream.drop()
	}
}

// readPost has refused the request if it returns false.
func readPost(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	if mediaType, _, _ := strings.Cut(headerOf(r, "Content-Type"), ";"); !strings.EqualFold(strings.TrimSpace(mediaType), "application/json") {
		refuse(w, http.StatusUnsupportedMediaType, nil, jsonrpc.CodeInvalidRequest, "Content-Type must be application/json")
		return nil, false
	}
	body, err := readBody(w, r)
	if err != nil {
		status := http.StatusBadRequest
		if errors.Is(err, errTooLarge) {
			status = http.StatusRequestEntityTooLarge
		}
		refuse(w, status, nil, jsonrpc.CodeInvalidRequest, err.Error())
	}
	return body, err == nil
}

func (g *Gateway) serveMessage(w http.ResponseWriter, r *http.Request, agent string, body []byte) {
	message, err := parseStrict(body)
	if err != nil {
		refuseMalformed(w, body, err)
		return
	}
	method := message.text("method")
	switch handle := handlerFor(method, isStateless(r)); {
	case handle != nil:
		g.serveRequest(w, r, agent, message, handle)
	case method == methodCancelled:
		g.serveCancel(w, r, agent, message)
	case message.find("method").value == nil && isID(message.find("id").value):
		g.serveResponse(w, agent, message)
	case method == methodInitialize && !isStateless(r):
		w.Header().Set(clientHeader, newSessionID(r, message))
		fallthrough
	default:
		g.serveLifecycle(w, r, agent, body)
	}
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > gateway.MaxCallBytes {
		return nil, errTooLarge
	}
	if r.ContentLength >= 0 {
		body := make([]byte, r.ContentLength)
		_, err := io.ReadFull(r.Body, body)
		return body, err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, gateway.MaxCallBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, errTooLarge
	}
	return body, err
}

// readAll allocates once if it is told the size, which is negative if unknown.
func readAll(r io.Reader, size int64) ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, max(size, 0)+bytes.MinRead))
	_, err := data.ReadFrom(r)
	return data.Bytes(), err
}

// statedRevision is empty unless the message is a stateless client's request.
func statedRevision(message object) string {
	return metaOf(message).text(sdk.MetaKeyProtocolVersion)
}

// refuseMalformed looks for the id once more, so that the client can tell which request failed.
func refuseMalformed(w http.ResponseWriter, body []byte, why error) {
	message, err := parseLenient(body)
	code := int64(jsonrpc.CodeInvalidRequest)
	if err != nil && kind(body) != '[' {
		code = jsonrpc.CodeParseError
	}
	refuse(w, http.StatusBadRequest, message.find("id").value, code, "invalid message: "+why.Error())
}

func refuse(w http.ResponseWriter, status int, id []byte, code int64, why string) {
	writeJSON(w, status, errorResponse(id, fault(code, why)))
}

func (g *Gateway) serveCancel(w http.ResponseWriter, r *http.Request, agent string, message object) {
	key := newCallKey(r, agent, message.find("params").members.find("requestId").value)
	// Stateless clients cannot be told apart, and cancel by closing their connection.
	if key.client != "" || !isStateless(r) {
		g.calls.cancel(key)
	}
	w.WriteHeader(http.StatusAccepted)
}
