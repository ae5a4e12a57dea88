package model_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/agent/model"
)

// A standIn is an API, in memory: it refuses a request that breaks the API's
// rules, and answers the others in order.
type standIn struct {
	api     api
	answers []answer
	bodies  []string
	times   []time.Time
}

type answer struct {
	status       int // zero drops the connection
	body, header string
}

func (s *standIn) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	s.bodies, s.times = append(s.bodies, string(body)), append(s.times, time.Now())
	next := s.answers[min(len(s.bodies), len(s.answers))-1]
	var req request
	dec := json.NewDecoder(strings.NewReader(string(body)))
	dec.DisallowUnknownFields()
	if err := errors.Join(dec.Decode(&req),
		require(r.Method == http.MethodPost && r.URL.String() == s.api.url, "wrong URL"),
		require(r.Header.Get("Content-Type") == "application/json" && req.Model != "", "no content type or model"),
		s.api.check(r.Header, req),
	); err != nil {
		next = answer{status: 400, body: fmt.Sprintf(`{"error":{"type":"invalid_request_error","message":%q}}`, err)}
	}
	if next.status == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	w := httptest.NewRecorder()
	if name, value, ok := strings.Cut(next.header, ": "); ok {
		w.Header().Set(name, value)
	}
	w.WriteHeader(next.status)
	_, _ = w.WriteString(next.body)
	return w.Result(), nil
}

func (s *standIn) model() agent.Model {
	return s.api.model(model.Config{APIKey: "key", Model: "m", HTTP: &http.Client{Transport: s}})
}

func require(ok bool, complaint string) error {
	if ok {
		return nil
	}
	return errors.New(complaint)
}

// A request has the fields of all three APIs.
type request struct {
	Model, System, Instructions string
	MaxTokens                   int `json:"max_tokens"`
	Store                       *bool
	Messages, Input, Tools      []part
}

type part map[string]any

func (p part) text(key string) string { text, _ := p[key].(string); return text }

func (p part) object(key string) part { object, _ := p[key].(map[string]any); return object }

func (p part) list(key string) (parts []part) {
	list, _ := p[key].([]any)
	for _, element := range list {
		parts = append(parts, element.(map[string]any))
	}
	return parts
}

type api struct {
	url   string
	model func(model.Config) agent.Model
	check func(http.Header, request) error
}

var anthropic = api{
	"https://api.anthropic.com/v1/messages",
	func(c model.Config) agent.Model { return model.Anthropic(c) },
	func(header http.Header, req request) error {
		errs := []error{
			require(header.Get("X-Api-Key") == "key" && header.Get("Anthropic-Version") == "2023-06-01", "bad headers"),
			require(req.MaxTokens > 0 && req.Input == nil && req.Instructions == "", "max_tokens is required"),
		}
		for _, tool := range req.Tools {
			errs = append(errs, require(tool.text("name") != "" && tool.object("input_schema").text("type") == "object", "bad tool"))
		}
		var open []string
		for _, message := range req.Messages {
			blocks, role := message.list("content"), message.text("role")
			errs = append(errs, require(len(blocks) > 0 && (role == "user" || role == "assistant"), "bad role, or no content"))
			for ; len(blocks) > 0 && blocks[0].text("type") == "tool_result" && role == "user"; blocks = blocks[1:] {
				errs = append(errs, answerCall(&open, blocks[0].text("tool_use_id")),
					require(blocks[0]["is_error"] != true || blocks[0].text("content") != "", "an error needs content"))
			}
			errs = append(errs, require(len(open) == 0, "each tool_use needs a tool_result at the start of the next message"))
			for _, block := range blocks {
				kind := block.text("type")
				if kind == "tool_use" {
					open = append(open, block.text("id"))
				}
				errs = append(errs, require(kind != "tool_result" && (kind != "text" || block.text("text") != "") &&
					(kind != "tool_use" || block.object("input") != nil) && (kind != "thinking" || block.text("signature") != ""), "bad "+kind))
			}
		}
		return errors.Join(append(errs, require(len(open) == 0, "a tool_use has no result"))...)
	},
}

var responses = api{
	"https://api.openai.com/v1/responses",
	func(c model.Config) agent.Model { return model.OpenAI(c) },
	func(header http.Header, req request) error {
		errs := []error{require(header.Get("Authorization") == "Bearer key" && req.Messages == nil && req.System == "" && req.MaxTokens == 0, "bad request")}
		for _, tool := range req.Tools {
			errs = append(errs, require(tool.text("type") == "function" && tool.text("name") != "" && tool.object("parameters") != nil && tool["strict"] != nil, "bad tool"))
		}
		var open []string
		for _, item := range req.Input {
			switch item.text("type") {
			case "function_call":
				open = append(open, item.text("call_id"))
			case "function_call_output":
				errs = append(errs, answerCall(&open, item.text("call_id")))
			case "reasoning":
				errs = append(errs, require(item.text("encrypted_content") != "" || req.Store == nil || *req.Store, "that reasoning was not stored"))
			}
		}
		return errors.Join(append(errs, require(len(open) == 0, "a function call has no output"))...)
	},
}

var chat = api{
	"https://api.openai.com/v1/chat/completions",
	func(c model.Config) agent.Model { return model.OpenAIChat(c) },
	func(header http.Header, req request) error {
		errs := []error{require(header.Get("Authorization") == "Bearer key" && req.Input == nil && req.System == "", "bad request")}
		for _, tool := range req.Tools {
			errs = append(errs, require(tool.text("type") == "function" && tool.object("function").text("name") != "", "bad tool"))
		}
		var open []string
		for _, message := range req.Messages {
			if message.text("role") == "tool" {
				errs = append(errs, answerCall(&open, message.text("tool_call_id")))
				continue
			}
			calls := message.list("tool_calls")
			errs = append(errs, require(len(open) == 0, "tool messages must follow their calls"),
				require(len(calls) > 0 || message["tool_calls"] == nil && message["content"] != nil, "a message needs content or calls"))
			for _, call := range calls {
				open = append(open, call.text("id"))
			}
		}
		return errors.Join(append(errs, require(len(open) == 0, "a tool call has no answer"))...)
	},
}

func answerCall(open *[]string, id string) error {
	i := slices.Index(*open, id)
	if i < 0 {
		return fmt.Errorf("no call has the id %q", id)
	}
	*open = slices.Delete(*open, i, i+1)
	return nil
}
