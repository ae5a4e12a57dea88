package channel

import (
	"errors"
	"sync"
)

// A State says whether a channel works.
type State string

// The states.
const (
	OK       State = "ok"
	Starting State = "starting"
	Down     State = "down"
)

// Health is how a channel is doing. It holds no secrets.
type Health struct {
	Name   string
	State  State
	Detail string
}

const maxDetail = 400

type health struct {
	secrets []string
	config  Config

	mu      sync.Mutex // guards the rest
	link    Health     // of listening, and of the channel as a whole
	failure string     // of the last delivery
}

func (h *health) start(name string, listens bool, secrets []string, config Config) {
	h.secrets, h.config, h.link = secrets, config, Health{Name: name, State: OK}
	if listens {
		h.link.State = Starting
	}
}

func (h *health) report() Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.current()
}

func (h *health) current() Health {
	if h.link.State != Down && h.failure != "" {
		return Health{Name: h.link.Name, State: Down, Detail: "the last delivery failed: " + h.failure}
	}
	return h.link
}

func (h *health) connection(state State, detail string) {
	h.change(func() { h.link.State, h.link.Detail = state, h.printable(detail) })
}

func (h *health) standBy() {
	h.change(func() { h.link.State, h.link.Detail, h.failure = OK, "another gate runs this channel", "" })
}

func (h *health) delivery(err error) {
	h.change(func() {
		if h.failure = ""; err != nil && !errors.Is(err, ErrMore) {
			h.failure = h.printable(err.Error())
		}
	})
}

func (h *health) change(apply func()) {
	h.mu.Lock()
	before := h.current()
	apply()
	after := h.current()
	h.mu.Unlock()
	if after == before {
		return
	}
	if after.State == Down {
		h.config.Logger.Warn("a channel is down", "channel", after.Name, "why", after.Detail)
	} else if before.State == Down && after.State == OK {
		h.config.Logger.Info("a channel is back", "channel", after.Name)
	}
	if h.config.OnHealth != nil {
		h.config.OnHealth()
	}
}

func (h *health) printable(text string) string {
	return Shorten(Printable(text, h.secrets...), maxDetail)
}
