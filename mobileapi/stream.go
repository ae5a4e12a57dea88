package mobileapi

import (
	"context"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
)

const (
	// PingInterval is the longest that a live stream stays silent.
	PingInterval = 25 * time.Second
	writeTimeout = 30 * time.Second
)

// A stream is one client's event stream.
type stream struct {
	tokenHash string
	notices   chan Message // what comes from the server and not from the gate
	cancel    context.CancelFunc

	ctx      context.Context
	w        http.ResponseWriter
	extended bool
}

func (s *Server) stream(x *exchange) (any, error) {
	out := &stream{tokenHash: x.caller.Hash, notices: make(chan Message, maxActivity), w: x.w, extended: x.FormValue("extended") == "1"}
	out.ctx, out.cancel = context.WithCancel(x.Context())
	defer out.cancel()
	activity := s.join(out)
	defer s.leave(out)
	// The token may have been revoked before the stream could be found.
	if err := s.identify(x); err != nil {
		return nil, err
	}
	pending, events := s.config.Gate.Subscribe()
	defer events.Close()

	header := x.w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-cache, no-transform")
	header.Set("Connection", "keep-alive")
	header.Set("X-Accel-Buffering", "no")
	out.write(": connected\n\n")
	for _, req := range pending {
		out.send(s.newMessage(x, &req, len(pending)))
	}
	for _, event := range activity {
		out.send(Message{Type: "activity", Event: &event})
	}
	out.send(Message{Type: "ready", Now: Time{time.Now()}, Pause: s.currentPause()})

	ping := time.NewTicker(PingInterval)
	defer ping.Stop()
	for out.flush() {
		select {
		case <-events.Ready():
			s.relay(x, out, events)
		case message := <-out.notices:
			out.send(message)
		case <-ping.C:
			out.write(": ping\n\n")
		case <-out.ctx.Done():
		}
	}
	return nil, nil
}

// join adds a stream and returns the activity before it.
func (s *Server) join(out *stream) []Activity {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams[out] = struct{}{}
	return slices.Clone(s.activity)
}

func (s *Server) leave(out *stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.streams, out)
}

func (s *Server) newMessage(x *exchange, req *gateway.Request, pending int) Message {
	return Message{Type: "new", Request: new(s.pendingApproval(x, req)), BadgeCount: &pending}
}

func (s *Server) relay(x *exchange, out *stream, subscription *gateway.Subscription) {
	events, live := subscription.Take()
	if !live {
		out.cancel()
	}
	historyChanged := false
	for _, event := range events {
		switch req := event.Request; event.Kind {
		case gateway.EventHeld:
			out.send(s.newMessage(x, req, event.Pending))
		case gateway.EventResolved:
			historyChanged = true
			out.send(Message{
				Type: "resolved", ID: req.ID, Code: req.Code, Action: string(req.Status), Result: string(req.Status),
				DecidedBy: req.Decision.By.Name, DecidedVia: req.Decision.By.Via, BadgeCount: &event.Pending,
			})
		case gateway.EventUpdated:
			historyChanged = true
		case gateway.EventGrants:
			out.send(Message{Type: "changed", Topic: "grants"})
		case gateway.EventPause:
			out.send(Message{Type: "pause", Pause: s.currentPause()})
		}
	}
	if historyChanged {
		out.send(Message{Type: "changed", Topic: "history"})
	}
}

func (out *stream) send(message Message) {
	upstreamKnows := message.Type == "new" || message.Type == "resolved" || message.Type == "activity"
	if out.ctx.Err() != nil || !upstreamKnows && !out.extended {
		return
	}
	out.write("data: ")
	if err := json.MarshalWrite(out.w, message, encoding); err != nil {
		out.cancel()
	}
	out.write("\n\n")
}

func (out *stream) write(text string) {
	_ = http.NewResponseController(out.w).SetWriteDeadline(time.Now().Add(writeTimeout)) // a writer without deadlines is in memory
	if _, err := io.WriteString(out.w, text); err != nil {
		out.cancel()
	}
}

// flush reports whether the stream goes on.
func (out *stream) flush() bool {
	return out.ctx.Err() == nil && http.NewResponseController(out.w).Flush() == nil
}
