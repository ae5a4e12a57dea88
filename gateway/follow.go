package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// followInterval is how long a lost nudge can delay a gate that shares its store.
const followInterval = time.Second

// A Watcher is a [Store] that can tell when another process has written to it.
type Watcher interface {
	// Watch calls nudge after other writers' commits, until ctx ends. It may miss some.
	Watch(ctx context.Context, nudge func(Nudge))
}

// A Nudge says what is worth reading again: the request with the id Key if Kind
// is [RequestKind], otherwise the items of that kind. Zero means anything.
type Nudge struct{ Kind, Key string }

// RequestKind is the kind of a [Nudge] about a request.
const RequestKind = "request"

// Nudges returns what other processes should be told of the change.
func (c Change) Nudges() (nudges []Nudge) {
	for _, item := range slices.Concat(c.Remove, c.Add, c.Put) {
		if nudge := (Nudge{Kind: item.Kind}); item.Kind != leaseKind && !slices.Contains(nudges, nudge) {
			nudges = append(nudges, nudge)
		}
	}
	if c.Request != nil {
		nudges = append(nudges, Nudge{Kind: RequestKind, Key: c.Request.ID})
	}
	return nudges
}

// follow keeps the gate in step with the others on its store.
func (g *Gate) follow() {
	if watcher, ok := g.store.(Watcher); ok {
		g.upkeep.Go(func() {
			// What fails here is tried again, and reported, by the loop below.
			watcher.Watch(g.closing, func(nudge Nudge) { _ = g.catchUp(g.closing, nudge) })
		})
	}
	failing := false
	g.every(followInterval, func() {
		err := g.catchUp(g.closing, Nudge{})
		if !failing {
			g.warn("read the store", err)
		}
		failing = err != nil
	})
}

func (g *Gate) catchUp(ctx context.Context, nudge Nudge) error {
	switch nudge.Kind {
	case pauseKind:
		return g.loadPause(ctx)
	case grantKind:
		return g.loadGrants(ctx)
	case RequestKind:
		held, req, err := g.find(ctx, nudge.Key)
		if err == nil && held == nil && req.InHistory() {
			g.queue.publish(Event{Kind: EventUpdated, Request: req})
		}
		return err
	case "":
		return errors.Join(g.loadPause(ctx), g.loadGrants(ctx), g.loadRequests(ctx))
	}
	return nil
}

func (g *Gate) loadRequests(ctx context.Context) error {
	known := g.queue.all()
	versions, err := g.store.OpenRequests(ctx)
	if err != nil {
		return err
	}
	for _, held := range known {
		if req := held.request(); req != nil && req.Version != versions[held.id] {
			held.mu.Lock()
			g.refresh(held)
			held.mu.Unlock()
		}
		delete(versions, held.id)
	}
	for id := range versions {
		if _, _, err := g.find(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// find returns a request as it stands, with its hold if it was open when found.
func (g *Gate) find(ctx context.Context, id string) (*hold, *Request, error) {
	for {
		if held := g.queue.get(id); held != nil {
			held.mu.Lock()
			if !g.sole {
				g.refresh(held)
			}
			g.expire(held)
			held.mu.Unlock()
			if req := held.request(); req != nil {
				return held, req, nil
			}
		}
		if err := g.saveOwedFor(id); err != nil {
			return nil, nil, fmt.Errorf("record the end of the request: %w", err)
		}
		req, err := g.store.Request(ctx, id)
		if err != nil || !req.Open() {
			return nil, &req, err
		}
		if held := newHold(&req); g.track(held, &req) {
			return held, held.request(), nil
		}
	}
}

// track takes up an open request from the store, unless the gate already has it.
func (g *Gate) track(held *hold, req *Request) bool {
	held.mu.Lock()
	defer held.mu.Unlock()
	if g.queue.enter(held, false) != nil {
		return false
	}
	g.apply(held, req)
	if req.Caller == g.instance {
		g.withdraw(held) // its caller left while the store was failing
	}
	if pause := g.paused.Load(); pause != nil {
		g.denyForPause(held, pause)
	}
	g.expire(held)
	return true
}
