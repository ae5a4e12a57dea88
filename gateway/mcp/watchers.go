package mcp

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	maxWatchers      = 10_000
	maxSubscriptions = 1000
	// forgetAfter is how long what a client with a session has set outlasts its last stream.
	forgetAfter = 24 * time.Hour
	endedFor    = 10 * time.Minute
)

type clientKey struct{ agent, client string }

type resource struct{ provider, uri string }

// A notice is a notification that belongs to no call.
type notice struct{ method, uri string }

// A watcher is what one client wants to hear of between its calls. The fields are guarded by the watchers' lock.
type watcher struct {
	key       clientKey
	lists     []string            // the list changes, by method
	resources map[resource]string // with the URI that the client knows
	logLevel  string
	streams   int
	touched   time.Time

	unsent []notice // each at most once, so a slow client costs little
	wake   chan struct{}
}

type watchers struct {
	ended sync.Map // has the clientKey of each session that its client has lately ended

	mu    sync.Mutex
	byKey map[clientKey]*watcher
}

// change makes the client's watcher if need be, and forgets it once it is of no use.
func (ws *watchers) change(key clientKey, change func(*watcher) error) error {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w := ws.byKey[key]
	if w == nil {
		maps.DeleteFunc(ws.byKey, func(_ clientKey, w *watcher) bool { return w.streams == 0 && time.Since(w.touched) > forgetAfter })
		if len(ws.byKey) >= maxWatchers {
			return errors.New("too many clients are connected")
		}
		w = &watcher{key: key, resources: map[resource]string{}, wake: make(chan struct{}, 1)}
		ws.byKey[key] = w
	}
	w.touched = time.Now()
	err := change(w)
	ws.tidy(w)
	return err
}

func (ws *watchers) leave(w *watcher) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w.streams, w.touched = w.streams-1, time.Now()
	ws.tidy(w)
}

func (ws *watchers) tidy(w *watcher) {
	if w.streams == 0 && len(w.resources) == 0 && w.logLevel == "" && ws.byKey[w.key] == w {
		delete(ws.byKey, w.key)
	}
}

func (ws *watchers) end(key clientKey) {
	ws.ended.Store(key, nil)
	time.AfterFunc(endedFor, func() { ws.ended.Delete(key) })
}

func (ws *watchers) hasEnded(key clientKey) bool {
	_, ended := ws.ended.Load(key)
	return ended
}

// forget returns the resources that the client was subscribed to.
func (ws *watchers) forget(key clientKey) []resource {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w := ws.byKey[key]
	if w == nil {
		return nil
	}
	delete(ws.byKey, key)
	return slices.Collect(maps.Keys(w.resources))
}

func (ws *watchers) logLevel(key clientKey) string {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w := ws.byKey[key]; w != nil {
		return w.logLevel
	}
	return ""
}

// subscribed returns the URIs of one upstream that anybody is subscribed to.
func (ws *watchers) subscribed(provider string) []string {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	uris := map[string]bool{}
	for _, w := range ws.byKey {
		for r := range w.resources {
			if r.provider == provider {
				uris[r.uri] = true
			}
		}
	}
	return slices.Collect(maps.Keys(uris))
}

func everyone(string) bool { return true }

func (ws *watchers) announce(method string, concerns func(agent string) bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range ws.byKey {
		if slices.Contains(w.lists, method) && concerns(w.key.agent) {
			w.add(notice{method: method})
		}
	}
}

func (ws *watchers) updated(r resource, concerns func(agent string) bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range ws.byKey {
		if uri, ok := w.resources[r]; ok && concerns(w.key.agent) {
			w.add(notice{resourceUpdated, uri})
		}
	}
}

func (w *watcher) add(n notice) {
	if !slices.Contains(w.unsent, n) {
		w.unsent = append(w.unsent, n)
	}
	nudge(w.wake)
}

func (ws *watchers) take(w *watcher) []notice {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	unsent := w.unsent
	w.unsent = nil
	return unsent
}
