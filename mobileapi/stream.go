package mobileapi

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
)

const (
	// PingInterval is the longest that a live stream stays silent.
	PingInterval = 25 * time.Second
	writeTimeout = 30 * time.Second
	// lull is how long any event but a new request waits. A decision's call then goes
	// ahead of the streams, and its several events share one write.
	lull = 20 * time.Millisecond
)

// A carrier takes a stream to its client: as server-sent events, or over a WebSocket.
type carrier interface {
	// send takes one message, as JSON in parts.
	send(parts ...[]byte) error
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
	out.to = to
	events := out.sendSnapshot()
	defer events.Close()
	ping := time.NewTicker(PingInterval)
	defer ping.Stop()
	var waiting []gateway.Event
	var due <-chan time.Time
	for out.ctx.Err() == nil && to.flush() == nil {
		select {
		case <-events.Ready():
			taken, live := events.Take()
			if !live {
				return
			}
			if waiting = append(waiting, taken...); slices.ContainsFunc(taken, isNewRequest) {
				out.relay(waiting)
				waiting, due = nil, nil
			} else if due == nil {
				due = time.After(lull)
			}
		case <-due:
			out.relay(waiting)
			waiting, due = nil, nil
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

func isNewRequest(event gateway.Event) bool { return event.Kind == gateway.EventHeld }

func (out *stream) sendSnapshot() *gateway.Subscription {
	pending, events := out.server.config.Gate.Subscribe()
	for _, req := range pending {
		out.sendNew(req, len(pending))
	}
	for _, event := range out.earlier {
		out.send(Message{Type: "activity", Event: &event})
	}
	out.send(Message{Type: "ready", Now: Time{time.Now()}, Pause: out.server.currentPause()})
	return events
}

func (out *stream) relay(events []gateway.Event) {
	historyChanged := false
	for _, event := range events {
		switch req := event.Request; event.Kind {
		case gateway.EventHeld:
			out.sendNew(req, event.Pending)
		case gateway.EventResolved:
			historyChanged = true
			out.send(Message{
				Type: "resolved", ID: req.ID, Code: req.Code, Action: string(req.Status), Result: string(req.Status),
				DecidedBy: req.Decision.By.Name, DecidedVia: req.Decision.By.Via, BadgeCount: new(event.Pending),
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

// An approvalKey has all that the JSON of a pending request depends on.
type approvalKey struct {
	id, secretKeys string
	argsAsText     bool
}

// sendNew sends the [Message] of type new, around bytes that all streams share.
func (out *stream) sendNew(req *gateway.Request, pending int) {
	if out.ctx.Err() != nil {
		return
	}
	key := approvalKey{req.ID, strings.Join(out.server.config.Gate.Redactor().Keys, "\n"), out.x.wantsArgsAsText()}
	approval, err := out.server.approvals.do(key, func() ([]byte, error) {
		return json.Marshal(out.server.pendingApproval(out.x, req), encoding)
	})
	if err != nil || out.to.send([]byte(`{"type":"new","badgeCount":`+strconv.Itoa(pending)+`,"request":`), approval, []byte("}")) != nil {
		out.cancel()
	}
}

func (out *stream) send(message Message) {
	upstreamKnows := message.Type == "resolved" || message.Type == "activity"
	if out.ctx.Err() == nil && (upstreamKnows || out.extended) && sendJSON(out.to, &message) != nil {
		out.cancel()
	}
}

func sendJSON(to carrier, message any) error {
	data, err := json.Marshal(message, encoding)
	if err != nil {
		return err
	}
	return to.send(data)
}
