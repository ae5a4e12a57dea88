package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/internal/wait"
	"github.com/airlock/airlock/gateway/mcp/signin"
)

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
	// Detail says why it last stopped and what it last printed, redacted, or which of its tools have changed.
	Detail string
	// SignIn is the link that a person has to open, if any. It is not for agents.
	SignIn string
}

const (
	// listPatience is how long after an upstream starts a list still waits for it.
	// Codex gives a server 10 s to start and list.
	listPatience = 8 * time.Second
	// callPatience is how long a call waits for its own upstream to start.
	callPatience = 30 * time.Second
	// startSpacing keeps many programs that start at once from starving the one that is wanted first.
	startSpacing = 20 * time.Millisecond
	// startLimit allows for a first npx run, which downloads the server.
	startLimit = 3 * time.Minute

	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// A call waits out a back-off up to shortBackoff, and fails at once in a longer one.
	shortBackoff = time.Second
	// steadyAfter is how long an upstream must last for its back-off to start over.
	steadyAfter = 10 * time.Second
)

// A provider keeps one upstream connected.
type provider struct {
	name      string
	upstream  Upstream
	gateway   *Gateway
	tokens    *signin.Tokens
	output    *tail
	listBy    time.Time
	announced atomic.Bool // the upstream has said that its tools changed
	wanted    chan struct{}
	relist    chan struct{}
	shelves   map[string]*shelf // by the method that lists it
	review    review
	section   section // guarded by the gateway's lock
	// subscribing keeps an unsubscription from overtaking another client's subscription.
	subscribing sync.Mutex
	// remembered is closed once the tools of its last run, if any, are in the catalog.
	remembered chan struct{}
	wasPinned  bool

	// Only supervise replaces these. The offer is the last known, even while down, or nil.
	status atomic.Pointer[status]
	offer  atomic.Pointer[offer]

	running context.Context
	stop    context.CancelFunc
	stopped chan struct{}
}

type status struct {
	state       string
	link        *link         // nil unless ok
	why, output string        // why it last stopped and what it printed, redacted
	signIn      string        // the link
	soon        bool          // it is worth waiting for
	stale       chan struct{} // closed when it is replaced
}

// startProvider lets the provider that it replaces, if any, exit first: they may share a port or a file.
// It connects once its turn has come, or somebody waits for it.
func (g *Gateway) startProvider(name string, upstream Upstream, replaces *provider, turn time.Duration) *provider {
	p := &provider{
		name: name, upstream: upstream, gateway: g, output: newTail(upstream.secrets()), shelves: newShelves(),
		listBy: time.Now().Add(listPatience), relist: make(chan struct{}, 1), wanted: make(chan struct{}, 1),
		remembered: make(chan struct{}), stopped: make(chan struct{}),
	}
	p.running, p.stop = context.WithCancel(g.closing)
	if upstream.Account != nil {
		p.tokens = signin.New(upstream.URL, *upstream.Account, g.config.Vault, g.config.Logger)
	}
	p.status.Store(&status{state: StateStarting, soon: true, stale: make(chan struct{})})
	g.supervisors.Go(func() {
		defer close(p.stopped)
		p.wasPinned = p.offerPinned()
		close(p.remembered)
		if replaces != nil {
			<-replaces.stopped
		}
		select {
		case <-time.After(turn):
		case <-p.wanted:
		case <-p.running.Done():
		}
		p.supervise(p.running)
		p.review.wait()
	})
	return p
}

func (p *provider) current() *status { return p.status.Load() }

func (p *provider) update(next status) {
	next.stale = make(chan struct{})
	close(p.status.Swap(&next).stale)
	p.gateway.announceHealth()
}

var (
	errHandshake = errors.New("it refused the handshake")
	errStopped   = errors.New("the gate stopped it")
)

func (p *provider) supervise(ctx context.Context) {
	defer p.update(status{state: StateDown, why: errStopped.Error()})
	// Many older programs exit on a first message other than initialize. Over HTTP, asking is harmless.
	revision, otherRevision := sessionRevision, statelessRevision
	if p.upstream.URL != "" && !p.upstream.SSE {
		revision, otherRevision = otherRevision, revision
	}
	for backoff := firstBackoff; ctx.Err() == nil; backoff = min(2*backoff, maxBackoff) {
		began := time.Now()
		err := p.run(ctx, revision)
		if time.Since(began) > steadyAfter {
			backoff = firstBackoff
		}
		if challenge, ok := errors.AsType[*signin.Challenge](err); ok && p.tokens.Interactive() {
			if err = p.signIn(ctx, challenge); err == nil {
				p.update(status{state: StateStarting, soon: true})
				backoff = firstBackoff
				continue
			}
		}
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, errHandshake) {
			revision, otherRevision = otherRevision, revision
		}
		why, output := p.output.redact(err.Error()), p.output.String()
		p.gateway.config.Logger.Warn("upstream stopped", "provider", p.name, "error", why, "output", output, "restart_in", backoff)
		p.update(status{state: StateDown, why: why, output: output, soon: backoff <= shortBackoff})
		if wait.Sleep(ctx, backoff) {
			p.update(status{state: StateStarting, why: why, output: output, soon: true})
		}
	}
}

func (p *provider) signIn(ctx context.Context, challenge *signin.Challenge) error {
	return p.tokens.SignIn(ctx, challenge, func(link string) {
		p.update(status{state: StateDown, why: "it waits for a person to sign in", signIn: link})
		if p.gateway.config.OnSignIn != nil {
			p.gateway.config.OnSignIn(p.name, link)
		}
	})
}

// run connects once, and returns why the link ended.
func (p *provider) run(ctx context.Context, revision string) error {
	link, err := p.startLink()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { link.end(errStopped) })()
	link.end(p.follow(ctx, link, revision))
	<-link.ended
	return link.failure
}

// awaitStart waits, at most until listBy, for an upstream that is on its way up.
func (p *provider) awaitStart(ctx context.Context) {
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
			nudge(p.wanted)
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
	} else if changed := p.offer.Load().changed(); now.state == StateOK && changed != nil {
		output = fmt.Sprintf("%d of its definitions changed, and wait for a person to accept them", len(changed))
	}
	return Health{Name: p.name, State: now.state, Detail: strings.TrimSpace(now.why + "\n" + output), SignIn: now.signIn}
}
