package channeltest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"html"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// The secrets of a [Slack].
const (
	AppToken = "xapp-1-stand-in"
	HookPath = "/services/T1/B1/standInSecret"
)

// Slack stands in for an incoming webhook and for Socket Mode.
type Slack struct {
	Service
	envelopes chan object
	asides    Text
}

// NewSlack starts a stand-in. Its API is under /api.
func NewSlack() *Slack {
	s := &Slack{envelopes: make(chan object, 100)}
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+HookPath, s.hook)
	routes.HandleFunc("POST /api/apps.connections.open", s.open)
	routes.HandleFunc("GET /socket", s.socket)
	routes.HandleFunc("POST /respond", func(_ http.ResponseWriter, r *http.Request) {
		var message slackMessage
		if json.NewDecoder(r.Body).Decode(&message) == nil {
			s.setAside(message)
		}
	})
	s.start(routes)
	return s
}

type slackMessage struct {
	Text         string
	ResponseType string `json:"response_type"`
	Blocks       []struct {
		Text     struct{ Type, Text string }
		Elements []struct{ Value string }
	}
}

func (m slackMessage) read() (post Post, fault string) {
	var texts []string
	for _, block := range m.Blocks {
		for _, button := range block.Elements {
			post.Buttons = append(post.Buttons, button.Value)
		}
		if block.Elements != nil {
			continue
		}
		if size := characters(block.Text.Text); size == 0 || size > 3000 || block.Text.Type != "plain_text" {
			return post, "invalid_blocks"
		}
		texts = append(texts, block.Text.Text)
	}
	switch text := strings.Join(texts, "\n"); {
	case m.Text == "":
		return post, "no_text"
	case len(m.Blocks) > 50 || characters(m.Text) > 40_000:
		return post, "invalid_payload"
	case strings.ContainsAny(text+m.Text, "<>"):
		return post, "unescaped_markup"
	default:
		post.Text = html.UnescapeString(text)
		return post, ""
	}
}

func (s *Slack) hook(w http.ResponseWriter, r *http.Request) {
	var message slackMessage
	_ = json.NewDecoder(r.Body).Decode(&message) // then it has no text
	post, fault := message.read()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.tooSoon(time.Second):
		s.faults = append(s.faults, "rate_limited")
		w.Header().Set("Retry-After", "1")
		http.Error(w, "rate_limited", http.StatusTooManyRequests)
	case fault != "":
		s.faults = append(s.faults, fault)
		http.Error(w, fault, http.StatusBadRequest)
	default:
		s.posts = append(s.posts, post)
		_, _ = w.Write([]byte("ok"))
	}
}

func (s *Slack) open(w http.ResponseWriter, r *http.Request) {
	answer := object{"ok": true, "url": "ws://" + r.Host + "/socket"}
	if r.Header.Get("Authorization") != "Bearer "+AppToken {
		answer = object{"ok": false, "error": "invalid_auth"}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *Slack) socket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: []string{"api.slack.com"}})
	if err != nil {
		return
	}
	ctx, hangUp := context.WithCancel(r.Context())
	go func() {
		defer hangUp()
		for {
			var ack struct{ Payload slackMessage }
			if wsjson.Read(ctx, conn, &ack) != nil {
				return
			}
			s.setAside(ack.Payload)
		}
	}()
	pings := time.NewTicker(5 * time.Second)
	defer pings.Stop()
	for err = wsjson.Write(ctx, conn, object{"type": "hello"}); err == nil; {
		select {
		case <-ctx.Done():
			return
		case <-pings.C:
			err = conn.Ping(ctx)
		case envelope := <-s.envelopes:
			if err = wsjson.Write(ctx, conn, envelope); envelope["type"] == "disconnect" {
				<-ctx.Done()
				return
			}
		}
	}
}

func (s *Slack) setAside(message slackMessage) {
	if message.ResponseType == "ephemeral" {
		_, _ = s.asides.Write([]byte(message.Text + "\n"))
	}
}

// Asides returns what was said only to the person who acted.
func (s *Slack) Asides() string { return s.asides.String() }

// Click has a user press a button with some value.
func (s *Slack) Click(user, value string) {
	s.envelopes <- object{"type": "interactive", "envelope_id": rand.Text(), "payload": object{
		"type": "block_actions", "user": object{"id": user, "name": "ada"}, "response_url": s.URL + "/respond",
		"actions": []object{{"type": "button", "block_id": "b", "action_id": value, "value": value}},
	}}
}

// Command has a user type the slash command.
func (s *Slack) Command(user, text string) {
	s.envelopes <- object{"type": "slash_commands", "envelope_id": rand.Text(), "accepts_response_payload": true, "payload": object{
		"command": "/airlock", "text": text, "user_id": user, "user_name": "ada", "is_enterprise_install": "false",
	}}
}

// Refresh asks the client to connect anew, as Slack does every few hours.
func (s *Slack) Refresh() { s.envelopes <- object{"type": "disconnect", "reason": "refresh_requested"} }
