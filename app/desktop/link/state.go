package link

import (
	"slices"
	"time"

	"github.com/airlock/airlock/mobileapi"
)

// A State is what the app knows of its gate. It is never changed once published.
type State struct {
	// Remote is the gate's address, or empty for this computer's.
	Remote string
	// Embedded reports that the gate runs in this process, and ends with it.
	Embedded  bool
	Connected bool
	// Problem says why it is not connected. It is empty during a first attempt.
	Problem string
	Paused  bool
	// Pending is oldest first, and empty when not connected: nothing could be answered.
	Pending []*Request
}

// A Request is a pending request without its arguments, which may be large.
type Request struct {
	mobileapi.Approval
	// Deadline is ExpiresAt on this computer's clock. Zero means no limit.
	Deadline time.Time
}

// A mirror rebuilds a gate's queue from one connection's messages.
type mirror struct {
	ready   bool
	paused  bool
	skew    time.Duration // this computer's clock less the gate's
	pending []*Request
}

// apply reports whether the message was about the queue.
func (m *mirror) apply(message mobileapi.Message, now time.Time) bool {
	switch message.Type {
	case "new":
		if message.Request == nil || m.index(message.Request.ID) >= 0 {
			return false
		}
		request := &Request{Approval: *message.Request}
		request.Args, request.ArgsText, request.Causes = nil, "", nil
		m.setDeadline(request)
		m.pending = append(m.pending, request)
	case "resolved":
		if i := m.index(message.ID); i >= 0 {
			m.pending = slices.Concat(m.pending[:i], m.pending[i+1:])
		}
	case "ready":
		m.ready, m.paused, m.skew = true, message.Pause != nil, now.Sub(message.Now.Time)
		for _, request := range m.pending {
			m.setDeadline(request)
		}
	case "pause":
		m.paused = message.Pause != nil
	default:
		return false
	}
	return true
}

func (m *mirror) index(id string) int {
	return slices.IndexFunc(m.pending, func(request *Request) bool { return request.ID == id })
}

func (m *mirror) setDeadline(request *Request) {
	if !request.ExpiresAt.IsZero() {
		request.Deadline = request.ExpiresAt.Add(m.skew)
	}
}
