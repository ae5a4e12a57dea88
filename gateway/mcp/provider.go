package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
)

// An Upstream is an MCP server that the gateway runs and talks to over stdio.
type Upstream struct {
	Command string
	Args    []string
	// Env is added to the few variables that it inherits, such as PATH and HOME.
	Env map[string]string
}

func (u Upstream) equal(other Upstream) bool {
	return u.Command == other.Command && slices.Equal(u.Args, other.Args) && maps.Equal(u.Env, other.Env)
}

// The states of an upstream.
const (
	StateOK       = "ok"
	StateStarting = "starting"
	StateDown     = "down"
)

// Health is how an upstream is doing.
type Health struct {
	Name  string
	State string
	// Detail says, unless it is ok, why it last stopped and what it last printed, redacted.
	Detail string
}

const (
	// listPatience is how long after an upstream starts a list still waits for it.
	// Codex gives a server 10 s to start and list.
	listPatience = 8 * time.Second
	// callPatience is how long a call waits for its own upstream to start.
	callPatience = 30 * time.Second
	// startLimit allows for a first npx run, which downloads the server.
	startLimit = 3 * time.Minute

	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// A call waits out a back-off up to shortBackoff, and fails at once in a longer one.
	shortBackoff = time.Second
	// steadyAfter is how long an upstream must last for its back-off to start over.
	steadyAfter = 10 * time.Second
)

// A provider keeps one upstream running.
type provider struct {
	name     string
	upstream Upstream
	gateway  *Gateway
	status   atomic.Pointer[status] // only supervise replaces it
	output   *tail
	listBy   time.Time
	stop     context.CancelFunc
	stopped  chan struct{}
}

type status struct {
	state       string
	link        *link         // nil unless ok
	tools       []*sdk.Tool   // the last known, even while down
	why, output string        // why it last stopped and what it printed, redacted
	soon        bool          // it is worth waiting for
	stale       chan struct{} // closed when it is replaced
}

// startProvider lets the provider that it replaces, if any, exit first: they may share a port or a file.
func (g *Gateway) startProvider(name string, upstream Upstream, replaces *provider) *provider {
	ctx, stop := context.WithCancel(g.closing)
	p := &provider{
		name: name, upstream: upstream, gateway: g, output: newTail(upstream.Env),
		listBy: time.Now().Add(listPatience), stop: stop, stopped: make(chan struct{}),
	}
	p.status.Store(&status{state: StateStarting, soon: true, stale: make(chan struct{})})
	g.supervisors.Go(func() {
		defer close(p.stopped)
		if replaces != nil {
			<-replaces.stopped
		}
		p.supervise(ctx)
	})
	return p
}

func (p *provider) current() *status { return p.status.Load() }

// update puts new tools in the catalog first, so that whoever sees the upstream ok finds them.
func (p *provider) update(next status) {
	next.stale = make(chan struct{})
	previous := p.current()
	if next.state != StateOK {
		next.tools = previous.tools
		p.status.Store(&next)
	} else {
		listed := *previous
		listed.tools = next.tools
		p.status.Store(&listed)
		p.gateway.refresh()
		p.status.Store(&next)
	}
	close(previous.stale)
	p.gateway.announceHealth()
}

func (p *provider) supervise(ctx context.Context) {
	defer p.update(status{state: StateDown, why: errStopped.Error()})
	// Many older servers exit on a first message other than initialize, so that is tried first.
	revision, otherRevision := sessionRevision, statelessRevision
	for backoff := firstBackoff; ctx.Err() == nil; backoff = min(2*backoff, maxBackoff) {
		began := time.Now()
		err := p.run(ctx, revision)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > steadyAfter {
			backoff = firstBackoff
		}
		if errors.Is(err, errHandshake) {
			revision, otherRevision = otherRevision, revision
		}
		why, output := p.output.redact(err.Error()), p.output.String()
		p.gateway.config.Logger.Warn("upstream stopped", "provider", p.name, "error", why, "output", output, "restart_in", backoff)
		p.update(status{state: StateDown, why: why, output: output, soon: backoff <= shortBackoff})
		select {
		case <-ctx.Done():
		case <-time.After(backoff):
			p.update(status{state: StateStarting, why: why, output: output, soon: true})
		}
	}
}

var (
	errHandshake = errors.New("it refused the handshake")
	errStopped   = errors.New("the gate stopped it")
)

// run starts the upstream once, and returns why it is no longer running.
func (p *provider) run(ctx context.Context, revision string) error {
	link, err := startLink(p.name, p.upstream, p.output)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { link.end(errStopped) })()
	link.end(p.follow(ctx, link, revision))
	<-link.ended
	return link.failure
}

// follow keeps the tools up to date until the link ends.
func (p *provider) follow(ctx context.Context, link *link, revision string) error {
	changed := make(chan struct{}, 1)
	client := sdk.NewClient(p.gateway.identity, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case changed <- struct{}{}:
			default:
			}
		},
	})
	starting, cancel := context.WithTimeout(ctx, startLimit)
	session, err := client.Connect(starting, link.rest, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	cancel()
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
		return fmt.Errorf("%w: %w", errHandshake, err)
	} else if err != nil {
		return fmt.Errorf("it did not finish the handshake: %w", err)
	}
	link.revision = session.InitializeResult().ProtocolVersion
	for {
		switch tools, err := listTools(ctx, session); {
		case err == nil:
			p.update(status{state: StateOK, link: link, tools: tools})
		case p.current().link == nil:
			return fmt.Errorf("it could not list its tools: %w", err)
		default:
			p.gateway.config.Logger.Warn("upstream could not list its tools again", "provider", p.name, "error", p.output.redact(err.Error()))
		}
		select {
		case <-changed:
		case <-link.ended:
			return nil
		}
	}
}

func listTools(ctx context.Context, session *sdk.ClientSession) ([]*sdk.Tool, error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	var tools []*sdk.Tool
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			// Asking first suits a server that has tools and forgets to say so.
			if offers := session.InitializeResult().Capabilities; offers == nil || offers.Tools == nil {
				return nil, nil
			}
			return nil, err
		}
		if tool != nil && tool.Name != "" {
			tools = append(tools, tool)
		}
	}
	return tools, nil
}

// awaitTools waits, at most until listBy, for an upstream that is on its way up.
func (p *provider) awaitTools(ctx context.Context) {
	if p.current().state != StateOK {
		ctx, cancel := context.WithDeadline(ctx, p.listBy)
		defer cancel()
		_, _ = p.awaitLink(ctx)
	}
}

// awaitLink returns the running upstream, waiting if it is on its way up.
func (p *provider) awaitLink(ctx context.Context) (*link, error) {
	var patience <-chan time.Time
	for {
		now := p.current()
		if now.link != nil && now.link.alive() {
			return now.link, nil
		}
		if now.state == StateDown && !now.soon {
			return nil, fmt.Errorf("the call was not run: upstream %q is down: %s", p.name, now.why)
		}
		if patience == nil {
			patience = time.After(callPatience)
		}
		select {
		case <-now.stale:
		case <-patience:
			return nil, fmt.Errorf("the call was not run: upstream %q is still starting", p.name)
		case <-ctx.Done():
			return nil, gateway.ErrCancelled
		}
	}
}

func (p *provider) health() Health {
	now := p.current()
	output := now.output
	if now.state == StateStarting {
		output = cmp.Or(p.output.String(), output)
	}
	return Health{Name: p.name, State: now.state, Detail: strings.TrimSpace(now.why + "\n" + output)}
}
