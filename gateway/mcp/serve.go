package mcp

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
)

const (
	// clientHeader tells one client's request ids from another's. The gateway
	// hands out its value and keeps no record of it, so it outlasts a restart.
	clientHeader   = "Mcp-Session-Id"
	revisionHeader = "Mcp-Protocol-Version"
	methodHeader   = "Mcp-Method"
	nameHeader     = "Mcp-Name"

	// statelessRevision is the first in which each request stands alone.
	statelessRevision = "2026-07-28"
	sessionRevision   = "2025-11-25"
)

var errTooLarge = fmt.Errorf("the message is over the limit of %d MiB", gateway.MaxCallBytes>>20)

// Serve answers one Streamable HTTP request. The caller has checked its Host and
// Origin, and that it comes from agent.
func (g *Gateway) Serve(w http.ResponseWriter, r *http.Request, agent string) {
	if client := r.Header.Get(clientHeader); r.Method == http.MethodDelete && client != "" {
		g.calls.cancelClient(agent, client)
		w.WriteHeader(http.StatusNoContent)
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, nil, jsonrpc.CodeInvalidRequest, "send MCP messages with POST")
		return
	}
	if mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";"); !strings.EqualFold(strings.TrimSpace(mediaType), "application/json") {
		refuse(w, http.StatusUnsupportedMediaType, nil, jsonrpc.CodeInvalidRequest, "Content-Type must be application/json")
		return
	}
	body, err := readBody(w, r)
	if err != nil {
		status := http.StatusBadRequest
		if errors.Is(err, errTooLarge) {
			status = http.StatusRequestEntityTooLarge
		}
		refuse(w, status, nil, jsonrpc.CodeInvalidRequest, err.Error())
		return
	}
	message, err := parseStrict(body)
	if err != nil {
		refuseMalformed(w, body, err)
		return
	}
	switch message.text("method") {
	case "tools/call":
		g.serveCall(w, r, agent, message)
	case "notifications/cancelled":
		g.serveCancel(w, r, agent, message)
	case "initialize":
		w.Header().Set(clientHeader, rand.Text())
		fallthrough
	default:
		g.serveLifecycle(w, r, agent, body)
	}
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > gateway.MaxCallBytes {
		return nil, errTooLarge
	}
	body, err := readAll(http.MaxBytesReader(w, r.Body, gateway.MaxCallBytes), r.ContentLength)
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
	return message.find("params").members.find("_meta").members.text(sdk.MetaKeyProtocolVersion)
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
	if key.client != "" || r.Header.Get(revisionHeader) < statelessRevision {
		g.calls.cancel(key)
	}
	w.WriteHeader(http.StatusAccepted)
}

// checkCall returns why a tools/call breaks the protocol, or nil.
// The SDK does the same for other methods.
func checkCall(header http.Header, message object) *jsonrpc.Error {
	params := message.find("params").members
	revision, stated := header.Get(revisionHeader), statedRevision(message)
	stateless, supported := revision >= statelessRevision, sdk.SupportedProtocolVersions()
	switch {
	case message.text("jsonrpc") != "2.0":
		return fault(jsonrpc.CodeInvalidRequest, `"jsonrpc" must be "2.0"`)
	case !isID(message.find("id").value):
		return fault(jsonrpc.CodeInvalidRequest, "tools/call needs an id that is a string or a number")
	case params.text("name") == "":
		return fault(jsonrpc.CodeInvalidParams, "tools/call needs the name of a tool")
	case revision != "" && !slices.Contains(supported, revision):
		data, _ := json.Marshal(sdk.UnsupportedProtocolVersionData{Supported: supported, Requested: revision})
		return &jsonrpc.Error{Code: sdk.CodeUnsupportedProtocolVersion, Message: "unsupported protocol version", Data: data}
	case stateless && stated == "":
		return fault(jsonrpc.CodeInvalidParams, fmt.Sprintf("_meta needs %q", sdk.MetaKeyProtocolVersion))
	case stated != "" && stated != revision:
		return fault(sdk.CodeHeaderMismatch, fmt.Sprintf("the %s header must match the version in _meta", revisionHeader))
	case stateless && (header.Get(methodHeader) != "tools/call" || header.Get(nameHeader) != params.text("name")):
		return fault(sdk.CodeHeaderMismatch, fmt.Sprintf("the %s and %s headers must match the body", methodHeader, nameHeader))
	}
	return nil
}
