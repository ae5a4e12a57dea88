package mobileapi

import (
	"context"
	"math/rand/v2"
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
	// lull is the least that any event but a new request waits. A decision's call then goes
	// ahead of the streams, and its several events share one write.
	lull = 20 * time.Millisecond
	// crowd is the number of pending requests from which new ones wait too.
	crowd = 100
)

var changedHistory, closingBrace = []byte(`{"type":"changed","topic":"history"}`), []byte("}")

// A carrier takes a stream to its client: as server-sent events, or over a WebSocket.
type carrier interface {
	// send takes one message, whose JSON is the three parts together.
	send(head, body, tail []byte) error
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
	head     []byte // reused by each new request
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
	var waiting []*gateway.Event
	var due <-chan time.Time
	ready := events.Ready()
	for out.ctx.Err() == nil && to.flush() == nil {
		select {
		case <-ready:
			taken, live := events.Take()
			if !live {
				return
			}
			if waiting == nil {
				waiting = taken
			} else {
				waiting = append(waiting, taken...)
			}
			if slices.ContainsFunc(taken, isCrowded) {
				ready = nil // a burst must not wake every stream for each event
			} else if slices.ContainsFunc(taken, isNewRequest) {
				out.relay(waiting)
				waiting, due = nil, nil
			}
			if len(waiting) > 0 && due == nil {
				due = time.After(lull + rand.N(lull)) // so that the streams do not all write at once
			}
		case <-due:
			out.relay(waiting)
			waiting, due, ready = nil, nil, events.Ready()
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

func isCrowded(event *gateway.Event) bool { return event.Pending >= crowd }

func isNewRequest(event *gateway.Event) bool { return event.Kind == gateway.EventHeld }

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

func (out *stream) relay(events []*gateway.Event) {
	historyChanged := false
	for _, event := range events {
		switch req := event.Request; event.Kind {
		case gateway.EventHeld:
			out.sendNew(req, event.Pending)
		case gateway.EventResolved:
			historyChanged = true
			out.sendResolved(req, event.Pending)
		case gateway.EventUpdated:
			historyChanged = true
		case gateway.EventGrants:
			out.send(Message{Type: "changed", Topic: "grants"})
		case gateway.EventPause:
			out.send(Message{Type: "pause", Pause: out.server.currentPause()})
		}
	}
	if historyChanged && out.extended {
		out.write(nil, changedHistory, nil)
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
	out.head = append(strconv.AppendInt(append(out.head[:0], `{"type":"new","badgeCount":`...), int64(pending), 10), `,"request":`...)
	if err != nil {
		out.cancel()
	}
	out.write(out.head, approval, closingBrace)
}

func (out *stream) sendResolved(req *gateway.Request, pending int) {
	message, err := out.server.resolutions.do(req.ID, func() ([]byte, error) {
		return json.Marshal(Message{
			Type: "resolved", ID: req.ID, Code: req.Code, Action: string(req.Status), Result: string(req.Status),
			DecidedBy: req.Decision.By.Name, DecidedVia: req.Decision.By.Via, BadgeCount: new(pending),
		}, encoding)
	})
	if err != nil {
		out.cancel()
	}
	out.write(nil, message, nil)
}

func (out *stream) write(head, body, tail []byte) {
	if out.ctx.Err() == nil && out.to.send(head, body, tail) != nil {
		out.cancel()
	}
}

// send leaves out what upstream's apps do not know, unless the client asked for it.
func (out *stream) send(message Message) {
	if out.ctx.Err() == nil && (out.extended || message.Type == "activity") && sendJSON(out.to, &message) != nil {
		out.cancel()
	}
}

func sendJSON(to carrier, message any) error {
	data, err := json.Marshal(message, encoding)
	if err != nil {
		return err
	}
	return to.send(nil, data, nil)
}
