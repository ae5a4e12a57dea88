package mcp

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// shelfPatience is how long a list waits for one upstream's latest, when it has an earlier one to give.
const shelfPatience = time.Second

// A shelf is one upstream's last known prompts, resources or resource templates.
// It is filled when a client wants it, since many servers announce no changes.
type shelf struct {
	method, key string

	mu      sync.Mutex // guards the rest
	entries []object
	filled  bool
	expired bool
	filling chan struct{} // closed when the fetch under way is over
}

func newShelves() map[string]*shelf {
	shelves := map[string]*shelf{}
	for method, key := range map[string]string{methodListPrompts: "prompts", methodListResources: "resources", methodListTemplates: "resourceTemplates"} {
		shelves[method] = &shelf{method: method, key: key, expired: true}
	}
	return shelves
}

func (s *shelf) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expired = true
}

// listed returns a shelf's entries, fetched anew if fresh is set or they are known to have changed.
func (p *provider) listed(ctx context.Context, method string, fresh bool) []object {
	s := p.shelves[method]
	s.mu.Lock()
	if (fresh || s.expired) && s.filling == nil {
		s.filling, s.expired = make(chan struct{}), false
		go p.fill(s)
	}
	filling, patience := s.filling, listPatience
	if s.filled {
		patience = shelfPatience
	}
	s.mu.Unlock()
	if filling != nil {
		select {
		case <-filling:
		case <-time.After(patience):
		case <-ctx.Done():
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries
}

func (p *provider) fill(s *shelf) {
	entries, err := p.fetch(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.filled = true; err == nil {
		s.entries = entries
	}
	close(s.filling)
	s.filling = nil
}

func (p *provider) fetch(s *shelf) ([]object, error) {
	p.awaitStart(p.running)
	link := p.current().link
	if link == nil {
		return nil, errNotSent
	}
	if s.method == methodListPrompts && link.offers.Prompts == nil || s.method != methodListPrompts && link.offers.Resources == nil {
		return nil, nil
	}
	items, err := link.list(p.running, s.method, s.key)
	if refused, ok := errors.AsType[*jsonrpc.Error](err); err != nil && (!ok || refused.Code != jsonrpc.CodeMethodNotFound) {
		p.gateway.config.Logger.Warn("upstream could not answer "+s.method, "provider", p.name, "error", p.output.redact(err.Error()))
	}
	var entries []object
	for _, item := range items {
		if entry, err := parseLenient(item); err == nil {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// listedBy asks the upstreams side by side.
func listedBy(ctx context.Context, providers []*provider, method string, fresh bool) [][]object {
	lists := make([][]object, len(providers))
	var fetches sync.WaitGroup
	for i, p := range providers {
		fetches.Go(func() { lists[i] = p.listed(ctx, method, fresh) })
	}
	fetches.Wait()
	return lists
}

// usable returns the providers for which an agent's policy does not deny a method.
func usable(providers []*provider, agent, method string) (kept []*provider) {
	for _, p := range providers {
		if p.allows(method)(agent) {
			kept = append(kept, p)
		}
	}
	return kept
}
