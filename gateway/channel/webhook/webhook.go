// Package webhook posts requests, and how they ended, to an address of the user's.
package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/net/http/httpguts"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
)

// room keeps a body, which has each call twice, near the megabyte that most servers take.
const room = 400 << 10

// Settings are the channel's keys.
type Settings struct {
	URL     string            `yaml:"url" need:"the address to post to"`
	Headers map[string]string `yaml:"headers"`
	// Secret signs each post as Standard Webhooks does.
	Secret string `yaml:"secret"`
}

// Check implements [channel.Settings].
func (s *Settings) Check() error {
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return channel.Wrong("headers", "the header %q cannot be sent: its name must be one word, and its value one line", name)
		}
	}
	if _, err := standard.NewWebhook(s.Secret); s.Secret != "" && err != nil {
		return channel.Wrong("secret", `secret must be base64, with or without "whsec_" before it: make one with "openssl rand -base64 32"`)
	}
	return channel.CheckURL("url", s.URL, "https", "http")
}

// Needs implements [channel.Exclusive].
func (s *Settings) Needs() (what, key string) { return "this address", s.URL }

// Open implements [channel.Opener].
func (s *Settings) Open(*channel.Desk) channel.Channel { return webhook{s} }

type webhook struct{ *Settings }

func (w webhook) Traits() channel.Traits {
	return channel.Traits{
		Destination: w.URL,
		Room:        room,
		Batch:       100,
		Fit:         func(prompts []channel.Prompt) int { return channel.FitBytes(prompts, room) },
		Secrets:     append(slices.Collect(maps.Values(w.Headers)), w.URL, w.Secret),
	}
}

type body struct {
	Requests []request `json:"requests"`
	Resolved []ending  `json:"resolved,omitempty"`
	Text     string    `json:"text"`
}

// A request has the names of the approver API's Approval.
type request struct {
	ID        string          `json:"id"`
	Code      string          `json:"code"`
	AgentID   string          `json:"agentId"`
	Tool      string          `json:"tool"`
	Args      json.RawMessage `json:"args"`
	Kind      string          `json:"kind"`
	Whole     bool            `json:"whole"`
	CreatedAt time.Time       `json:"createdAt"`
	TimeoutMs int64           `json:"timeoutMs"`
	ExpiresAt time.Time       `json:"expiresAt,omitzero"`
	Context   struct {
		Reason string `json:"reason,omitzero"`
	} `json:"context,omitzero"`
	Session   string `json:"session,omitzero"`
	Dir       string `json:"dir,omitzero"`
	Project   string `json:"project,omitzero"`
	Rule      string `json:"rule"`
	Escalated bool   `json:"escalated,omitzero"`
	Link      string `json:"link,omitzero"`
}

type ending struct {
	ID         string         `json:"id"`
	Code       string         `json:"code"`
	Status     gateway.Status `json:"status"`
	DecidedBy  string         `json:"decidedBy,omitzero"`
	DecidedVia string         `json:"decidedVia,omitzero"`
}

func (w webhook) Send(ctx context.Context, message *channel.Message) error {
	b, redact := body{Text: channel.Join(message.Prompts)}, gateway.RedactText
	for _, p := range message.Prompts {
		call := p.Request.Call
		r := request{
			ID: p.ID, Code: p.Code, AgentID: redact(call.Agent), Tool: redact(call.Tool), Args: p.Args, Kind: "call", Whole: p.Whole,
			CreatedAt: p.CreatedAt, ExpiresAt: p.ExpiresAt, TimeoutMs: max(p.ExpiresAt.Sub(p.CreatedAt).Milliseconds(), 0),
			Session: redact(call.Session), Dir: redact(call.Dir), Project: redact(call.Project),
			Rule: redact(p.Verdict.Rule), Escalated: p.Verdict.Escalated(), Link: p.Link,
		}
		if r.Context.Reason = p.Reason; p.IsQuestion() {
			r.Kind = "question"
		}
		b.Requests = append(b.Requests, r)
	}
	return w.post(ctx, message.ID, b)
}

func (w webhook) Update(ctx context.Context, message *channel.Message) error {
	b := body{Text: channel.Summaries(message.Ended)}
	for _, p := range message.Ended {
		b.Resolved = append(b.Resolved, ending{ID: p.ID, Code: p.Code, Status: p.Status, DecidedBy: p.Decision.By.Name, DecidedVia: p.Decision.By.Via})
	}
	// A receiver drops an id that it has seen, so the id changes with what is new.
	return w.post(ctx, fmt.Sprintf("%s-%s-%d", message.ID, message.Ended[0].Code, len(message.Ended)), b)
}

func (w webhook) post(ctx context.Context, id string, b body) error {
	payload, err := jsonv2.Marshal(b)
	if err != nil {
		return channel.Permanent(err)
	}
	header := channel.JSONHeader()
	for name, value := range w.Headers {
		header.Set(name, value)
	}
	header.Set(standard.HeaderWebhookID, id)
	if w.Secret != "" {
		signer, err := standard.NewWebhook(w.Secret)
		if err != nil {
			return channel.Permanent(err)
		}
		now := time.Now()
		signature, err := signer.Sign(id, now, payload)
		if err != nil {
			return channel.Permanent(err)
		}
		header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
		header.Set(standard.HeaderWebhookSignature, signature)
	}
	_, err = channel.Post(ctx, w.URL, header, payload)
	return err
}
