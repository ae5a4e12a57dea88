package mobileapi

import (
	"context"
	"slices"
	"time"

	"github.com/airlock/airlock/gateway"
)

const (
	// PingInterval is the longest that a live stream stays silent.
	PingInterval = 25 * time.Second
	writeTimeout = 30 * time.Second
)

// A carrier takes a stream to its client: as server-sent events, or over a WebSocket.
type carrier interface {
	send(message any) error
	ping() error
	flush() error
}

// A stream is one client's event stream.
type stream struct {
	tokenHash string
	notices   chan Message // what comes from the server and not from the gate
	cancel    context.CancelFunc

	ctx      context.Context
	server   *Server
	x        *exchange
	extended bool
	earlier  []Activity
	events   *gateway.Subscription
	to       carrier
}

// openStream returns a stream that ends when the caller's token is revoked.
func (s *Server) openStream(x *exchange) (*stream, error) {
	out := &stream{tokenHash: x.caller.Hash, notices: make(chan Message, maxActivity), server: s, x: x, extended: x.FormValue("extended") == "1"}
	out.ctx, out.cancel = context.WithCancel(x.Context())
	s.mu.Lock()
	s.streams[out], out.earlier = struct{}{}, slices.Clone(s.activity)
	s.mu.Unlock()
	// The token may have been revoked before the stream could be found.
	if err := s.identify(x); err != nil {
		out.close()
		return nil, err
	}
	return out, nil
}

func (out *stream) close() {
	out.cancel()
	out.server.mu.Lock()
	defer out.server.mu.Unlock()
	delete(out.server.streams, out)
}

// run sends the snapshot, and then events until the stream ends.
func (out *stream) run(to carrier) {
	pending, events := out.server.config.Gate.Subscribe()
	defer events.Close()
	out.to, out.events = to, events
	for _, req := range pending {
		out.send(out.newMessage(&req, len(pending)))
	}
	for _, event := range out.earlier {
		out.send(Message{Type: "activity", Event: &event})
	}
	out.send(Message{Type: "ready", Now: Time{time.Now()}, Pause: out.server.currentPause()})

	ping := time.NewTicker(PingInterval)
	defer ping.Stop()
	for out.ctx.Err() == nil && to.flush() == nil {
		select {
		case <-events.Ready():
			out.relay()
		case message := <-out.notices:
			out.send(message)
		case <-ping.C:
			if to.ping() != nil {
				return
			}
		case <-out.ctx.Done():
		}
	}
}

func (out *stream) newMessage(req *gateway.Request, pending int) Message {
	return Message{Type: "new", Request: new(out.server.pendingApproval(out.x, req)), BadgeCount: &pending}
}

func (out *stream) relay() {
	events, live := out.events.Take()
	if !live {
		out.cancel()
	}
	historyChanged := false
	for _, event := range events {
		switch req := event.Request; event.Kind {
		case gateway.EventHeld:
			out.send(out.newMessage(req, event.Pending))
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
			out.send(Message{Type: "pause", Pause: out.server.currentPause()})
		}
	}
	if historyChanged {
		out.send(Message{Type: "changed", Topic: "history"})
	}
}

func (out *stream) send(message Message) {
	upstreamKnows := message.Type == "new" || message.Type == "resolved" || message.Type == "activity"
	if out.ctx.Err() == nil && (upstreamKnows || out.extended) && out.to.send(message) != nil {
		out.cancel()
	}
}
