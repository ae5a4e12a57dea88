package mcp

import (
	"context"
	"net/http"
	"slices"
	"sync"
)

// A callKey is how a client names one of its calls.
type callKey struct {
	agent, client, id string
}

func newCallKey(r *http.Request, agent string, id []byte) callKey {
	return callKey{agent, clientOf(r), idKey(id)}
}

// idKey is the same for every spelling of a string id.
func idKey(id []byte) string {
	if kind(id) == '"' {
		return `"` + string(unquote(id))
	}
	return string(id)
}

// liveCalls are the held and running calls, which their clients may cancel.
type liveCalls struct {
	mu    sync.Mutex
	byKey map[callKey][]*context.CancelFunc
}

// track returns a context that ends when the call is cancelled. Call done when it is over.
func (l *liveCalls) track(parent context.Context, key callKey) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(parent)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byKey == nil {
		l.byKey = map[callKey][]*context.CancelFunc{}
	}
	l.byKey[key] = append(l.byKey[key], &cancel)
	return ctx, func() {
		cancel()
		l.mu.Lock()
		defer l.mu.Unlock()
		if others := slices.DeleteFunc(l.byKey[key], func(c *context.CancelFunc) bool { return c == &cancel }); len(others) > 0 {
			l.byKey[key] = others
		} else {
			delete(l.byKey, key)
		}
	}
}

// cancel ends the call that key names. If it could mean several, it ends none.
func (l *liveCalls) cancel(key callKey) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if calls := l.byKey[key]; len(calls) == 1 {
		(*calls[0])()
	}
}

func (l *liveCalls) cancelClient(agent, client string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, calls := range l.byKey {
		if key.agent == agent && key.client == client {
			for _, cancel := range calls {
				(*cancel)()
			}
		}
	}
}
