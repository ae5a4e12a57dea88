// Package model has [agent.Model]s for the Anthropic and OpenAI APIs.
//
// They retry as the vendors' own SDKs do: after a failed connection or a status
// of 408, 409, 429 or 5xx, waiting as long as the API asks or else from half a
// second up to eight.
package model

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/internal/wait"
)

const (
	attemptTimeout = 10 * time.Minute
	longestPause   = 2 * time.Minute
	maxReplyBytes  = 64 << 20
)

// Config says which model to use, and how to reach it.
type Config struct {
	APIKey string
	// Model is the vendor's name for the model.
	Model string
	// MaxTokens limits one reply. Zero means 16,000 for Anthropic, which needs a
	// limit, and the model's own for OpenAI.
	MaxTokens int
	// Extra adds fields to each request, such as "thinking" or "temperature".
	Extra map[string]any
	// BaseURL replaces the vendor's, in the form that its SDK takes: with /v1
	// for OpenAI, and without for Anthropic.
	BaseURL string
	// HTTP makes the requests. Nil means [http.DefaultClient].
	HTTP *http.Client
	// Attempts is how often a request is tried in all. Zero means 3.
	Attempts int
}

// An Error is an API's refusal of a request.
type Error struct {
	// Status is the HTTP status, which is 200 for an OpenAI response that failed.
	Status int
	// Type and Code are the API's own, such as "overloaded_error".
	Type      string `json:"type"`
	Code      any    `json:"code"`
	Message   string `json:"message"`
	RequestID string
}

func (e *Error) Error() string {
	text := fmt.Sprintf("the model's API answered %d", e.Status)
	if e.Type != "" {
		text += " " + e.Type
	}
	if e.RequestID != "" {
		text += " (request " + e.RequestID + ")"
	}
	return text + ": " + gateway.VisibleLine(gateway.RedactText(e.Message))
}

type object = map[string]any

// What a model wrote goes back to it as it was. The agent refuses the arguments
// that could be read two ways.
var verbatim = jsonv2.JoinOptions(jsonv2.Deterministic(true),
	jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func (c Config) url(defaultBase, path string) string {
	return strings.TrimSuffix(cmp.Or(c.BaseURL, defaultBase), "/") + path
}

func (c Config) post(ctx context.Context, url string, header http.Header, request object, reply any) error {
	request["model"] = c.Model
	maps.Copy(request, c.Extra)
	body, err := jsonv2.Marshal(request, verbatim)
	if err != nil {
		return err
	}
	header.Set("Content-Type", "application/json")
	for attempt := 1; ; attempt++ {
		res, err := c.send(ctx, url, header, body)
		if err == nil && res.status == http.StatusOK {
			if err := jsonv2.Unmarshal(res.body, reply, verbatim); err != nil {
				return fmt.Errorf("read the model's reply: %w", err)
			}
			return nil
		}
		if err == nil {
			err = res.refusal()
		}
		pause := pauseAfter(attempt, res.header)
		if attempt >= cmp.Or(c.Attempts, 3) || !worthRetrying(res.header, err) || pause > longestPause {
			return err
		}
		if !wait.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// A response has arrived whole.
type response struct {
	status int
	header http.Header
	body   []byte
}

func (c Config) send(ctx context.Context, url string, header http.Header, body []byte) (response, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return response{}, err
	}
	req.Header = header.Clone()
	client := *cmp.Or(c.HTTP, http.DefaultClient)
	// A redirect would take the key and the conversation to another host.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	res, err := client.Do(req)
	if err != nil {
		return response{}, err
	}
	defer res.Body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, res.Body, maxReplyBytes))
	if err != nil {
		return response{}, fmt.Errorf("read the model's reply: %w", err)
	}
	return response{res.StatusCode, res.Header, data}, nil
}

func (res response) refusal() error {
	var body struct {
		Error Error `json:"error"`
	}
	if jsonv2.Unmarshal(res.body, &body, verbatim) != nil || body.Error.Message == "" {
		body.Error.Message = fmt.Sprintf("%.200s", res.body)
	}
	body.Error.Status = res.status
	body.Error.RequestID = cmp.Or(res.header.Get("Request-Id"), res.header.Get("X-Request-Id"))
	return &body.Error
}

func worthRetrying(header http.Header, err error) bool {
	refused, ok := errors.AsType[*Error](err)
	if !ok {
		return true
	}
	if advice, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil {
		return advice
	}
	switch refused.Status {
	case http.StatusTooManyRequests:
		return refused.Code != "insufficient_quota" // waiting does not pay the bill
	case http.StatusRequestTimeout, http.StatusConflict:
		return true
	}
	return refused.Status >= http.StatusInternalServerError
}

func pauseAfter(attempt int, header http.Header) time.Duration {
	if pause, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return pause
	}
	if pause, asked := wait.Asked(header); asked {
		return pause
	}
	return wait.BackOff(attempt-1, 8*time.Second)
}
