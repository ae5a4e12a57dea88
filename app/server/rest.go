package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/detach"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/mobileapi"
)

// mountToolsAPI adds the REST routes to the tools, for agents that speak no MCP.
func (s *Server) mountToolsAPI(routes *http.ServeMux, admit func(http.ResponseWriter, *http.Request, string) (string, bool)) {
	for pattern, serve := range map[string]func(http.ResponseWriter, *http.Request, string){
		"GET /agents/{agent}/tools":         s.listTools,
		"POST /agents/{agent}/tools/invoke": s.invokeTool,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			agent, ok := admit(w, r, r.PathValue("agent"))
			if !ok {
				return
			}
			if !s.config.Load().ToolsAPI[agent] {
				mobileapi.WriteError(w, &mobileapi.Error{Status: http.StatusNotFound, Code: "not_found", Message: "these routes are off for this agent; give it expose_tools_api: true"})
				return
			}
			serve(w, r, agent)
		})
	}
}

func writeAnswer(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, answer, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true)) // the caller has gone
}

func (s *Server) listTools(w http.ResponseWriter, r *http.Request, agent string) {
	var tools []jsontext.Value
	for _, listed := range s.mcp.Tools(r.Context(), agent) {
		tools = append(tools, jsontext.Value(listed.JSON))
	}
	writeAnswer(w, http.StatusOK, map[string]any{"tools": tools})
}

type invocation struct {
	Success  bool           `json:"success"`
	Data     jsontext.Value `json:"data,omitzero"`
	Error    string         `json:"error,omitzero"`
	Metadata struct {
		DurationMs int64 `json:"duration_ms"`
		Truncated  bool  `json:"truncated"`
	} `json:"metadata"`
}

func (s *Server) invokeTool(w http.ResponseWriter, r *http.Request, agent string) {
	started := time.Now()
	call, err := readInvocation(w, r)
	respond := func(result []byte, err error) {
		answer := invocation{Error: fmt.Sprint(err)}
		if pending, ok := errors.AsType[*gateway.PendingError](err); ok {
			answer.Data, answer.Error = result, "the call has not run: it waits for approval, as request "+pending.ID+"; send it again to go on"
		} else if err == nil {
			answer = invocationOf(result, s.isBuiltin(call.Tool))
		}
		answer.Metadata.DurationMs = time.Since(started).Milliseconds()
		writeAnswer(w, statusOf(err), answer)
	}
	if call.Agent = agent; err != nil {
		respond(nil, err)
	} else if finish, held := s.mcp.Begin(r.Context(), call); held {
		detach.Finish(w, func() { respond(finish()) })
	} else {
		respond(finish())
	}
}

func readInvocation(w http.ResponseWriter, r *http.Request) (call gateway.Call, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, gateway.MaxCallBytes))
	if _, tooBig := errors.AsType[*http.MaxBytesError](err); tooBig {
		return call, fmt.Errorf("%w: it is over the limit of %d MiB", err, gateway.MaxCallBytes>>20)
	} else if err != nil {
		return call, err
	}
	if err := gateway.CheckObject(body); err != nil {
		return call, err
	}
	var request struct {
		Tool    string         `json:"tool"`
		Args    jsontext.Value `json:"args"`
		Session string         `json:"session_id"`
	}
	if json.Unmarshal(body, &request, json.RejectUnknownMembers(true)) != nil || request.Tool == "" {
		return call, fmt.Errorf(`%w: send {"tool": "provider/name", "args": {}}, and "session_id" if you like`, gateway.ErrInvalid)
	}
	if request.Args.Kind() == 'n' {
		request.Args = nil
	}
	return gateway.Call{Tool: request.Tool, Args: []byte(request.Args), Session: cmp.Or(request.Session, r.Header.Get("X-Airlock-Session-Id"))}, nil
}

func (s *Server) isBuiltin(name string) bool {
	loaded := s.config.Load()
	tool, _ := s.mcp.Resolve(name)
	provider, _, _ := strings.Cut(cmp.Or(loaded.Policy.Aliases()[tool], tool), "/")
	return slices.Contains(loaded.Builtins, provider)
}

// invocationOf gives a built-in tool's data bare, and an upstream's result whole.
func invocationOf(result []byte, isBuiltin bool) (answer invocation) {
	var parts struct {
		IsError bool           `json:"isError"`
		Data    jsontext.Value `json:"structuredContent"`
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	// What an upstream's result lacks stays zero.
	_ = json.Unmarshal(result, &parts, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	answer.Data = result
	switch {
	case parts.IsError:
		if answer.Error = "the tool reported an error"; len(parts.Content) > 0 {
			answer.Error = cmp.Or(parts.Content[0].Text, answer.Error)
		}
		return answer
	case isBuiltin:
		var data struct {
			Truncated bool `json:"truncated"`
		}
		_ = json.Unmarshal(parts.Data, &data) // most have no such member
		answer.Data, answer.Metadata.Truncated = parts.Data, data.Truncated
	}
	answer.Success = true
	return answer
}

func statusOf(err error) int {
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	switch _, tooBig := errors.AsType[*http.MaxBytesError](err); {
	case err == nil:
		return http.StatusOK
	case is(gateway.ErrPending):
		return http.StatusAccepted
	case tooBig:
		return http.StatusRequestEntityTooLarge
	case is(gateway.ErrInvalid):
		return http.StatusBadRequest
	case is(mcp.ErrUnknownTool):
		return http.StatusNotFound
	case is(gateway.ErrBlocked, gateway.ErrDenied, gateway.ErrExpired, gateway.ErrCancelled):
		return http.StatusForbidden
	case is(gateway.ErrBusy):
		return http.StatusTooManyRequests
	case is(gateway.ErrClosed):
		return http.StatusServiceUnavailable
	}
	return http.StatusBadGateway
}
