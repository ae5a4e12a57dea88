// Package callapi is the gate's HTTP API for agents in any language, and its Go
// client. With a [Client] as its back end, a library gate's requests are held on
// a server, and appear wherever that server's approvers are:
//
//	gate, err := gateway.New(ctx, gateway.Config{Backend: &callapi.Client{Token: token}})
package callapi

import (
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/toolcall"
)

const (
	keyHeader    = "Idempotency-Key"
	maxBodyBytes = gateway.MaxCallBytes + 1<<20
)

// A rawCall is a tool call as a model's API wrote it.
type rawCall struct {
	Format   toolcall.Format `json:"format,omitzero"`
	ToolCall jsontext.Value  `json:"toolCall,omitzero"`
}

type proposeBody struct {
	Tool string         `json:"tool,omitzero"`
	Args jsontext.Value `json:"args,omitzero"`
	rawCall

	Session  string         `json:"session,omitzero"`
	Dir      string         `json:"dir,omitzero"`
	Project  string         `json:"project,omitzero"`
	Reason   string         `json:"reason,omitzero"`
	Machine  jsontext.Value `json:"machine,omitzero"`
	Key      string         `json:"key,omitzero"`
	Escalate string         `json:"escalate,omitzero"`
}

type claimReply struct {
	ID      string           `json:"id"`
	Tool    string           `json:"tool"`
	Args    jsontext.Value   `json:"args,omitzero"`
	Edited  bool             `json:"edited"`
	By      gateway.Approver `json:"by,omitzero"`
	Session string           `json:"session,omitzero"`
	Dir     string           `json:"dir,omitzero"`
	Project string           `json:"project,omitzero"`
}

type reportBody struct {
	Outcome gateway.Outcome `json:"outcome"`
	Error   string          `json:"error,omitzero"`
}

type errorReply struct {
	Message    string         `json:"error"`
	Code       string         `json:"code"`
	ExpiresAt  time.Time      `json:"expiresAt,omitzero"`
	ToolResult jsontext.Value `json:"toolResult,omitzero"`
}

// A refusal is how one of the gate's errors travels.
type refusal struct {
	err    error
	code   string
	status int
	final  bool // the call will never run, so the model should be told
}

var refusals = []refusal{
	{gateway.ErrInvalid, "invalid", http.StatusBadRequest, true},
	{gateway.ErrBlocked, "blocked", http.StatusForbidden, true},
	{gateway.ErrDenied, "denied", http.StatusForbidden, true},
	{gateway.ErrExpired, "timeout", http.StatusGone, true},
	{gateway.ErrCancelled, "cancelled", http.StatusGone, true},
	{gateway.ErrNotFound, "not_found", http.StatusNotFound, false},
	{gateway.ErrPending, "pending", http.StatusConflict, false},
	{gateway.ErrSpent, "spent", http.StatusConflict, false},
	{gateway.ErrBusy, "busy", http.StatusTooManyRequests, false},
}

func refusalOf(err error) refusal {
	for _, r := range refusals {
		if errors.Is(err, r.err) {
			return r
		}
	}
	return refusal{code: "unavailable", status: http.StatusServiceUnavailable}
}

// encode adds args, if any, to body as they are: an encoder would respace them.
func encode(body any, args []byte) ([]byte, error) {
	encoded, err := json.Marshal(body, jsontext.AllowInvalidUTF8(true))
	if err != nil || len(args) == 0 {
		return encoded, err
	}
	return append(append(append(encoded[:len(encoded)-1], `,"args":`...), args...), '}'), nil
}
