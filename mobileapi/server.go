// Package mobileapi is all that approvers talk to: the HTTP API with its event
// stream, and a Go client of it. docs/api.md lists the routes.
package mobileapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
)

// Config is what a [Server] is made from.
type Config struct {
	Gate   *gateway.Gate
	Store  gateway.Store
	Tokens *token.Keyring
	// Health describes the program around the gate. Nil leaves those fields empty.
	Health func() Health
	// DashboardURL is where sign-in links lead. Empty means that there is no dashboard.
	DashboardURL string
	Setup        SetupHooks
	Phone        PhoneHooks
}

// SetupHooks do the work of the first-run routes. A nil one is a route with nothing to offer.
type SetupHooks struct {
	// Clients lists the coding agents that can be connected.
	Clients func(context.Context) []CodingAgent
	// Connect installs the hook in one of them.
	Connect func(ctx context.Context, id string) (Connection, error)
	// Test holds a request that runs nothing.
	Test func()
}

// A Server serves the API. Whoever mounts it on a TCP port checks Host and Origin first.
type Server struct {
	config      Config
	routes      *http.ServeMux
	started     time.Time
	tally       tally
	failures    failures
	approvals   sharedWork[approvalKey]
	resolutions sharedWork[string] // by request

	mu       sync.Mutex // guards the rest
	streams  map[*stream]struct{}
	activity []Activity // oldest first
}

// NewServer returns a server, which from now on announces changes to the tokens.
func NewServer(config Config) *Server {
	s := &Server{
		config:   config,
		routes:   http.NewServeMux(),
		started:  time.Now(),
		streams:  map[*stream]struct{}{},
		failures: failures{sources: map[string]*source{}},
	}
	for pattern, handle := range s.Routes() {
		s.routes.Handle(pattern, handle)
	}
	config.Tokens.OnChange(s.tokensChanged)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if _, pattern := s.routes.Handler(r); pattern == "" {
		WriteError(w, &Error{Status: http.StatusNotFound, Code: "not_found", Message: "no such route"})
		return
	}
	s.routes.ServeHTTP(w, r)
}

// An exchange is one HTTP request and who made it.
type exchange struct {
	*http.Request
	w      http.ResponseWriter
	caller token.Token
}

// A route returns the body to send, or nil if it has written its own.
type route func(*exchange) (any, error)

func (handle route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch body, err := handle(&exchange{Request: r, w: w}); {
	case err != nil:
		WriteError(w, err)
	case body != nil:
		writeJSON(w, http.StatusOK, body)
	}
}

// Arguments keep the escapes that they came with, and no stray byte fails a whole list.
var encoding = json.JoinOptions(jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true))

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body, encoding) // fails only when the client has gone
}

// WriteError answers with err as an [Error].
func WriteError(w http.ResponseWriter, err error) {
	failure := failureOf(err)
	switch failure.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", strconv.Itoa(int(failureInterval.Seconds())))
	}
	writeJSON(w, failure.Status, failure)
}

func failureOf(err error) *Error {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Message: err.Error()}
		switch {
		case errors.Is(err, gateway.ErrNotFound):
			failure.Status, failure.Code = http.StatusNotFound, "not_found"
		case errors.Is(err, gateway.ErrResolved):
			failure.Status, failure.Code = http.StatusConflict, "approval_resolved"
		case errors.Is(err, gateway.ErrBlocked):
			failure.Status, failure.Code = http.StatusUnprocessableEntity, "blocked"
		case errors.Is(err, gateway.ErrInvalid), errors.Is(err, gateway.ErrBadDecision):
			failure.Status, failure.Code = http.StatusBadRequest, "invalid"
		default:
			failure.Status, failure.Code = http.StatusServiceUnavailable, "unavailable"
		}
	}
	return failure
}

func invalid(format string, args ...any) error {
	return &Error{Status: http.StatusBadRequest, Code: "invalid", Message: fmt.Sprintf(format, args...)}
}

// Limits on bodies.
const (
	smallBody = 1 << 20
	editBody  = gateway.MaxCallBytes + smallBody
)

// decode reads a JSON body. It refuses unknown fields, so that a misspelt "args"
// cannot approve the call unedited.
func (x *exchange) decode(into any, limit int64) error {
	body, err := io.ReadAll(http.MaxBytesReader(x.w, x.Body, limit))
	if err != nil {
		return invalid("cannot read the body (the limit is %d KiB): %v", limit>>10, err)
	}
	return decodeStrictly(body, into)
}

func decodeStrictly(body []byte, into any) error {
	if err := json.Unmarshal(body, into, json.RejectUnknownMembers(true)); err != nil {
		return invalid("bad JSON body: %.300v", err)
	}
	return nil
}
