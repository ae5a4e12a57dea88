package callapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/toolcall"
)

const longestWait = time.Hour

// A Server is the API of one gate.
type Server struct {
	Gate *gateway.Gate
	// Authorize returns the agent that sent r; named is the one in its path, if
	// any. To refuse r, it writes the response and returns false.
	Authorize func(w http.ResponseWriter, r *http.Request, named string) (agent string, ok bool)
	// Machine returns a call's [gateway.Call.Machine], given what the caller
	// reported, which may be nothing. Nil passes the report on.
	Machine func(reported []byte) []byte
}

// Mount adds the API to mux, at /calls and at /agents/{agent}/calls.
func (s *Server) Mount(mux *http.ServeMux) {
	for _, root := range []string{"/calls", "/agents/{agent}/calls"} {
		mux.Handle("POST "+root, s.route((*exchange).propose))
		mux.Handle("GET "+root+"/{id}", s.route((*exchange).status))
		mux.Handle("DELETE "+root+"/{id}", s.route((*exchange).withdraw))
		mux.Handle("POST "+root+"/{id}/claim", s.route((*exchange).claim))
		mux.Handle("POST "+root+"/{id}/report", s.route((*exchange).report))
	}
}

// An exchange is one request from a known agent.
type exchange struct {
	*Server
	w         http.ResponseWriter
	r         *http.Request
	agent, id string
	use       toolcall.ToolCall // set if the body had a raw tool call
}

func (s *Server) route(handle func(*exchange, context.Context) ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		agent, ok := s.Authorize(w, r, r.PathValue("agent"))
		if !ok {
			return
		}
		x := &exchange{Server: s, w: w, r: r, agent: agent, id: r.PathValue("id")}
		body, err := handle(x, r.Context())
		status := http.StatusOK
		if err != nil {
			status, body = x.refuse(err)
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.WriteHeader(status)
		_, _ = w.Write(body) // fails only when the caller has gone
	}
}

func (x *exchange) refuse(err error) (status int, body []byte) {
	refusal := refusalOf(err)
	reply := errorReply{Message: err.Error(), Code: refusal.code}
	if pending, ok := errors.AsType[*gateway.PendingError](err); ok {
		reply.ExpiresAt = pending.ExpiresAt
	}
	if refusal.final && (x.use.ID != "" || x.use.Format == toolcall.MCP) {
		reply.ToolResult = []byte(x.use.Failure(err))
	}
	body, _ = encode(reply, nil)
	return refusal.status, body
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %.300s", gateway.ErrInvalid, fmt.Sprintf(format, args...))
}

// read takes an empty body as {}. It refuses unknown fields, since a misspelt
// "args" would otherwise have a call judged without them.
func (x *exchange) read(into any) error {
	body, err := io.ReadAll(http.MaxBytesReader(x.w, x.r.Body, maxBodyBytes))
	if _, tooBig := errors.AsType[*http.MaxBytesError](err); tooBig {
		return invalid("the body is over the limit of %d MiB", gateway.MaxCallBytes>>20)
	} else if err != nil || len(body) == 0 {
		return err
	}
	body = bytes.TrimPrefix(body, []byte("\uFEFF")) // as in a file that PowerShell saved
	err = json.Unmarshal(body, into, json.RejectUnknownMembers(true))
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(err, json.ErrUnknownName) {
			return invalid("unknown field %q", mismatch.JSONPointer.LastToken())
		} else if mismatch.JSONPointer != "" {
			return invalid("%q must be a string", mismatch.JSONPointer.LastToken())
		}
	}
	if err != nil {
		return invalid("the body must be one JSON object: %v", err)
	}
	return nil
}

func (x *exchange) propose(ctx context.Context) ([]byte, error) {
	var body proposeBody
	if err := x.read(&body); err != nil {
		return nil, err
	}
	call := gateway.Call{Agent: x.agent, Tool: body.Tool, Args: []byte(body.Args)}
	if body.Format != "" || body.ToolCall != nil {
		if body.Tool != "" || body.Args != nil {
			return nil, invalid("give either tool and args, or format and toolCall")
		}
		var err error
		if x.use, err = toolcall.Parse(body.Format, body.ToolCall); err != nil {
			return nil, err
		}
		call = x.use.Call(x.agent)
	}
	call.Session, call.Dir, call.Project, call.Reason = body.Session, body.Dir, body.Project, body.Reason
	if call.Machine = []byte(body.Machine); x.Machine != nil {
		call.Machine = x.Machine(body.Machine)
	}
	opts := []gateway.Option{gateway.Key(cmp.Or(body.Key, x.r.Header.Get(keyHeader)))}
	if body.Escalate != "" {
		opts = append(opts, gateway.Escalate(body.Escalate))
	}
	proposal, err := x.Gate.Propose(ctx, call, opts...)
	if err != nil {
		return nil, err
	}
	return encode(proposal, nil)
}

// await returns the proposal once it is not pending, or the request's wait is over.
func (x *exchange) await(ctx context.Context) (gateway.Proposal, error) {
	seconds, err := strconv.ParseFloat(cmp.Or(x.r.URL.Query().Get("wait"), "0"), 64)
	if err != nil || seconds < 0 || math.IsNaN(seconds) {
		return gateway.Proposal{}, invalid("wait must be a number of seconds")
	}
	if seconds > 0 {
		waiting, cancel := context.WithTimeout(ctx, time.Duration(min(seconds, longestWait.Seconds())*float64(time.Second)))
		defer cancel()
		if proposal, err := x.Gate.Wait(waiting, x.agent, x.id); waiting.Err() == nil {
			return proposal, err
		}
	}
	return x.Gate.Proposal(ctx, x.agent, x.id)
}

func (x *exchange) status(ctx context.Context) ([]byte, error) {
	proposal, err := x.await(ctx)
	if err != nil {
		return nil, err
	}
	return encode(proposal, nil)
}

func (x *exchange) claim(ctx context.Context) ([]byte, error) {
	var body rawCall
	if err := x.read(&body); err != nil {
		return nil, err
	}
	proposal, err := x.await(ctx)
	if err != nil {
		return nil, err
	}
	if proposal.Status == gateway.Pending {
		return nil, &gateway.PendingError{ID: x.id, ExpiresAt: proposal.ExpiresAt}
	}
	// The raw call only shapes a refusal, and has no say in what is released.
	x.use, _ = toolcall.Parse(body.Format, body.ToolCall)
	cmd, err := x.Gate.Claim(context.WithoutCancel(ctx), x.agent, x.id)
	if err != nil {
		return nil, err
	}
	call, err := cmd.Release(ctx)
	if err != nil {
		return nil, err
	}
	by, _ := cmd.Approver()
	return encode(claimReply{
		ID: x.id, Tool: call.Tool, Edited: cmd.Edited(), By: by, Session: call.Session, Dir: call.Dir, Project: call.Project,
	}, call.Args)
}

func (x *exchange) withdraw(ctx context.Context) ([]byte, error) {
	if err := x.Gate.Withdraw(ctx, x.agent, x.id); err != nil {
		return nil, err
	}
	return x.status(ctx)
}

func (x *exchange) report(ctx context.Context) ([]byte, error) {
	var body reportBody
	if err := x.read(&body); err != nil {
		return nil, err
	}
	var failure error
	if body.Outcome == gateway.Failed {
		failure = errors.New(body.Error)
	} else if body.Outcome != gateway.Succeeded || body.Error != "" {
		return nil, invalid(`the outcome must be "success", or "error" with an error`)
	}
	if err := x.Gate.Report(ctx, x.agent, x.id, failure); err != nil {
		return nil, err
	}
	return x.status(ctx)
}
