package mcp

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/airlock/airlock/gateway"
)

// Limits bound one agent's running calls. The wait for a person does not count.
// Zero is no limit.
type Limits struct {
	// Concurrent is how many run at once. The others wait their turn.
	Concurrent int
	Timeout    time.Duration
}

// turns counts each agent's running calls.
type turns struct {
	mu      sync.Mutex
	byAgent map[string]chan struct{}
}

func (g *Gateway) limitsOf(call gateway.Call) Limits {
	if g.config.Limits == nil || call.Tool == awaitTool {
		return Limits{}
	}
	return g.config.Limits(call.Agent)
}

// take waits for the agent's turn, or for ctx to end.
func (t *turns) take(ctx context.Context, agent string, limit int) (done func()) {
	if limit == 0 {
		return func() {}
	}
	t.mu.Lock()
	if t.byAgent == nil {
		t.byAgent = map[string]chan struct{}{}
	}
	if cap(t.byAgent[agent]) != limit {
		t.byAgent[agent] = make(chan struct{}, limit)
	}
	running := t.byAgent[agent]
	t.mu.Unlock()
	select {
	case running <- struct{}{}:
		return func() { <-running }
	case <-ctx.Done():
		return func() {}
	}
}

// within gives run the time that the limits allow.
func (l Limits) within(ctx context.Context, run func(context.Context) (answer, error)) (answer, error) {
	if l.Timeout == 0 {
		return run(ctx)
	}
	limited, cancel := context.WithTimeout(ctx, l.Timeout)
	defer cancel()
	result, err := run(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("the call was stopped at its limit of %s, and may have taken effect", l.Timeout)
	}
	return result, err
}
