// Package mcp puts the gate between MCP clients and MCP servers.
//
// A [Gateway] serves Streamable HTTP in front of stdio upstreams, and a [Relay]
// carries a stdio client to it. The MCP SDK handles lifecycle and lists. A
// tools/call never reaches the SDK: it is judged, then relayed as raw JSON.
package mcp

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
)

// Config is what a gateway is made from.
type Config struct {
	Gate *gateway.Gate
	// Lists reports whether an agent is shown a tool, named "provider/tool".
	// Nil shows all. Calls are judged by the gate either way.
	Lists func(agent, tool string) bool
	// Logger nil means [slog.Default].
	Logger *slog.Logger
	// Version is the gateway's own, as told to clients and upstreams.
	Version string
	// OnHealth, if set, is called after [Gateway.Health] changes. It must not block.
	OnHealth func()
}

// A Gateway serves the tools of its upstreams to agents. It is safe for concurrent use.
type Gateway struct {
	config    Config
	identity  *sdk.Implementation
	server    *sdk.Server
	lifecycle http.Handler // the SDK's: everything but tools/call
	catalog   atomic.Pointer[catalog]
	calls     liveCalls
	handovers handovers

	draining    context.Context
	drain       context.CancelFunc
	closing     context.Context
	stop        context.CancelFunc
	supervisors sync.WaitGroup

	mu        sync.Mutex // guards the rest, and is held to replace the catalog
	providers map[string]*provider
	locals    []LocalTool
}

// New returns a gateway with no upstreams.
func New(config Config) *Gateway {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	g := &Gateway{
		config:    config,
		identity:  &sdk.Implementation{Name: "airlock", Version: cmp.Or(config.Version, "dev")},
		providers: map[string]*provider{},
	}
	g.closing, g.stop = context.WithCancel(context.Background())
	g.draining, g.drain = context.WithCancel(g.closing)
	g.catalog.Store(newCatalog(nil, nil))
	g.server, g.lifecycle = g.newLifecycle()
	return g
}

// SetUpstreams starts, restarts and stops servers to match upstreams, by provider
// name, and leaves the unchanged ones running. It does not wait for any of them.
// Call it after a change of policy too, so that clients list the tools again.
func (g *Gateway) SetUpstreams(upstreams map[string]Upstream) {
	defer g.refresh()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closing.Err() != nil {
		return
	}
	before := g.providers
	g.providers = make(map[string]*provider, len(upstreams))
	for name, upstream := range upstreams {
		if kept := before[name]; kept != nil && kept.upstream.equal(upstream) {
			g.providers[name] = kept
			continue
		}
		g.providers[name] = g.startProvider(name, upstream, before[name])
	}
	for name, old := range before {
		if g.providers[name] != old {
			old.stop()
		}
	}
}

// refresh publishes a change in the providers, their tools or their health.
func (g *Gateway) refresh() {
	g.mu.Lock()
	g.catalog.Store(newCatalog(slices.Collect(maps.Values(g.providers)), g.locals))
	g.mu.Unlock()
	g.announceTools()
	g.announceHealth()
}

func (g *Gateway) announceHealth() {
	if g.config.OnHealth != nil {
		g.config.OnHealth()
	}
}

// Health reports on each upstream, in order of name.
func (g *Gateway) Health() []Health {
	providers := g.catalog.Load().providers
	health := make([]Health, len(providers))
	for i, p := range providers {
		health[i] = p.health()
	}
	return health
}

// Resolve returns the "provider/tool" that clients know as exposedName.
func (g *Gateway) Resolve(exposedName string) (tool string, ok bool) {
	found := g.catalog.Load().byName[exposedName]
	if found == nil {
		return "", false
	}
	return found.fullName, true
}

// Drain ends clients' subscriptions, which a listener that shuts down would wait
// for in vain. Running calls go on.
func (g *Gateway) Drain() { g.drain() }

// Close stops the upstreams and waits for them to exit. Running calls fail. Held
// calls are left to the gate, so that closing it keeps their requests pending.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.stop()
	g.mu.Unlock()
	g.handovers.close()
	g.supervisors.Wait()
}
