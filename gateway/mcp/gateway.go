// Package mcp puts the gate between MCP clients and MCP servers.
//
// A [Gateway] serves HTTP clients in front of its upstreams, and a [Relay] carries
// a stdio client to it. The MCP SDK handles the handshakes. Calls and lists never
// reach it: they are judged, then relayed as raw JSON.
package mcp

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp/signin"
)

// Config is what a gateway is made from.
type Config struct {
	Gate *gateway.Gate
	// Lists reports whether an agent is shown a tool, named "provider/tool".
	// Nil shows all. Calls are judged by the gate either way.
	Lists func(agent, tool string) bool
	// Describe returns what rewords a tool's description for an agent. Either may be nil.
	Describe func(agent, tool string) func(own string) string
	// Limits nil means none.
	Limits func(agent string) Limits
	// Patience says how long an agent's tool call is held before it is told that the
	// request is pending. Nil, or false, holds it to the end.
	Patience func(agent string) (time.Duration, bool)
	// Vault nil keeps upstreams' sign-ins in memory only.
	Vault signin.Vault
	// OnSignIn, if set, is given the link at which a person must sign in to an upstream.
	OnSignIn func(provider, link string)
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
	lifecycle http.Handler // the SDK's
	catalog   atomic.Pointer[catalog]
	calls     liveCalls
	handovers handovers
	turns     turns
	questions questions
	parked    parked
	told      told
	watchers  watchers
	streams   legacyStreams

	rebuilds atomic.Int64 // asked for

	draining    context.Context
	drain       context.CancelFunc
	closing     context.Context
	stop        context.CancelFunc
	supervisors sync.WaitGroup

	mu        sync.Mutex // guards the rest, and is held to replace the catalog
	providers map[string]*provider
	aliases   map[string]string
	locals    []LocalTool
	rebuilt   int64 // how many of the rebuilds the catalog covers
}

// New returns a gateway with no upstreams, and makes it the gate's [gateway.Inspector].
func New(config Config) *Gateway {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	g := &Gateway{
		config:    config,
		identity:  &sdk.Implementation{Name: "airlock", Version: cmp.Or(config.Version, "dev")},
		providers: map[string]*provider{},
		watchers:  watchers{byKey: map[clientKey]*watcher{}},
	}
	g.closing, g.stop = context.WithCancel(context.Background())
	g.draining, g.drain = context.WithCancel(g.closing)
	g.lifecycle = g.newLifecycle()
	g.rebuild()
	config.Gate.Inspect(inspector{g})
	return g
}

func (g *Gateway) lists(agent, tool string) bool {
	return g.config.Lists == nil || g.config.Lists(agent, tool)
}

// SetUpstreams starts, restarts and stops servers to match upstreams, by provider
// name, and leaves the unchanged ones running. It does not wait for any of them.
// Call it after a change of policy too, so that clients list the tools again.
func (g *Gateway) SetUpstreams(upstreams map[string]Upstream) {
	defer g.watchers.announce(promptsChanged, everyone)
	defer g.watchers.announce(resourcesChanged, everyone)
	defer g.refresh()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closing.Err() != nil {
		return
	}
	before := g.providers
	g.providers = make(map[string]*provider, len(upstreams))
	var turn time.Duration
	for name, upstream := range upstreams {
		if kept := before[name]; kept != nil && reflect.DeepEqual(kept.upstream, upstream) {
			kept.askAgain(true)
			g.providers[name] = kept
			continue
		}
		g.providers[name] = g.startProvider(name, upstream, before[name], turn)
		turn += startSpacing
	}
	for name, old := range before {
		if g.providers[name] != old {
			old.stop()
		}
	}
}

// refresh publishes a change in the providers or their tools.
func (g *Gateway) refresh() {
	g.rebuild()
	g.watchers.announce(toolsChanged, everyone)
	g.announceHealth()
}

func (g *Gateway) rebuild() {
	asked := g.rebuilds.Add(1)
	g.mu.Lock()
	defer g.mu.Unlock()
	// When many upstreams come up at once, one catalog does for all that waited.
	if asked <= g.rebuilt {
		return
	}
	g.rebuilt = g.rebuilds.Load()
	locals := g.locals
	if g.config.Patience != nil {
		locals = append(slices.Clip(locals), g.awaitApprovalTool())
	}
	g.catalog.Store(newCatalog(slices.Collect(maps.Values(g.providers)), locals, g.aliases))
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
	g.parked.close()
	g.supervisors.Wait()
}
