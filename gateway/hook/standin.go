package hook

import (
	"bytes"
	"context"
	"io"
	"sync/atomic"

	"github.com/airlock/airlock/gateway"
)

// StandIn runs a hook of this machine within the gate, and returns what it would
// print. It does not take a call that has to wait for a person, or whose input is
// bad or from another client: the hook must then run by itself, and nothing is recorded.
func (h *Handler) StandIn(ctx context.Context, c Command, input []byte) (output []byte, taken bool) {
	var declined atomic.Bool
	c.Connected = func(string) bool {
		declined.Store(true)
		return true
	}
	c.within = func(ctx context.Context, q question, t *translation) answer {
		t.call.Machine = []byte(q.Machine)
		if t.check() != nil {
			declined.Store(true)
			return answer{}
		}
		return h.begin(ctx, q, t, gateway.Unheld(func() { declined.Store(true) }))()
	}
	var stdout bytes.Buffer
	code := c.Run(ctx, bytes.NewReader(input), &stdout, io.Discard)
	return stdout.Bytes(), code == 0 && !declined.Load()
}
