// Package gateway is the gate: it allows an agent's call, denies it, or holds it
// until a person decides.
//
// The agent's side calls [Gate.Ask] and runs the [ApprovedCommand] that it gets.
// The approver's side follows [Gate.Subscribe] and answers with [Gate.Decide].
// Whatever goes wrong, Ask returns an error and the call must not run.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// DefaultTimeout is how long a request waits unless [Settings] say otherwise.
	DefaultTimeout = 5 * time.Minute
	// NoTimeout makes requests wait without limit.
	NoTimeout time.Duration = -1

	claimWindow    = 30 * time.Minute
	upkeepInterval = 5 * time.Second
)

// Config is what a gate is made from. The zero value asks about every call and
// keeps everything in memory.
type Config struct {
	Settings
	// Store is where the gate keeps its state. Nil means a new [MemoryStore].
	Store Store
	// Name must differ between gates that share a store at the same time. A gate
	// takes over from the last one of its name at once, instead of waiting for
	// that one's lease to run out. Empty means a random name.
	Name string
	// Sole promises that no other gate uses the store, which spares this one
	// from following it. It is implied if Store is nil.
	Sole bool
	// Backend, if set, holds the requests, and its approvers decide them.
	Backend Backend
	// Observe, if set, is called at each step of each call, on the caller's goroutine.
	Observe func(Step)
	// Logger gets the failures that no caller can be told of. Nil means [slog.Default].
	Logger *slog.Logger
}

// Settings are the part of a [Config] that can change while the gate runs.
type Settings struct {
	// Policy judges calls. Nil asks about all of them.
	Policy Policy
	// Capabilities lists, by agent, the only tools that it may call, as for
	// [Tools]. An agent that is not in it may call none. Nil restricts nobody.
	Capabilities map[string][]string
	// Timeout is how long a request waits. Zero means [DefaultTimeout].
	Timeout  time.Duration
	Redactor Redactor
}

type settings struct {
	policy   Policy
	timeout  time.Duration
	redactor Redactor
}

// A Gate stands between agents and their tools. It is safe for concurrent use.
type Gate struct {
	name         string
	instance     string // differs with every start, unlike name
	sole         bool
	backend      Backend
	observer     func(Step)
	store        Store
	journal      *journal
	log          *slog.Logger
	settings     atomic.Pointer[settings]
	inspector    atomic.Pointer[Inspector]
	paused       atomic.Pointer[Pause]
	grants       atomic.Pointer[[]Grant]
	controls     sync.Mutex // held to change paused or grants; guards pauseUnsaved
	pauseUnsaved bool
	queue        *queue
	singleFile   chan struct{}
	unsaved      sync.Map // by request id, what owe was given

	closing context.Context
	stop    context.CancelFunc
	upkeep  sync.WaitGroup
}

// New returns a running gate, with the requests that the store still has open.
func New(ctx context.Context, config Config) (*Gate, error) {
	g := &Gate{
		name:       cmp.Or(config.Name, newID()),
		instance:   newID(),
		sole:       config.Sole || config.Store == nil,
		backend:    config.Backend,
		observer:   config.Observe,
		store:      config.Store,
		log:        cmp.Or(config.Logger, slog.Default()),
		queue:      newQueue(),
		singleFile: make(chan struct{}, 1),
	}
	if g.store == nil {
		g.store = NewMemoryStore()
	}
	g.closing, g.stop = context.WithCancel(context.Background())
	g.Configure(config.Settings)
	if err := g.restore(ctx); err != nil {
		g.stop()
		return nil, fmt.Errorf("restore the gate: %w", err)
	}
	g.every(upkeepInterval, g.keepUp)
	if !g.sole {
		g.follow()
	}
	return g, nil
}

func (g *Gate) restore(ctx context.Context) error {
	head, err := LastEntry(ctx, g.store)
	if err != nil {
		return err
	}
	g.journal = newJournal(g.store, leaseKeeper{
		name: g.name, instance: g.instance, hasCallers: g.queue.hasCallers, head: head.Seq, running: map[string]runningCall{},
	})
	if err := g.settleLeases(ctx, true); err != nil {
		return err
	}
	return g.catchUp(ctx, Nudge{})
}

// Configure replaces the settings. Pending requests keep their deadlines, and
// the new policy judges them before they run.
func (g *Gate) Configure(s Settings) {
	if s.Policy == nil {
		s.Policy = Rules()
	}
	if s.Capabilities != nil {
		s.Policy = within(maps.Clone(s.Capabilities), s.Policy)
	}
	g.settings.Store(&settings{policy: s.Policy, timeout: cmp.Or(s.Timeout, DefaultTimeout), redactor: s.Redactor})
}

// Store returns the gate's store.
func (g *Gate) Store() Store { return g.store }

// Name returns what tells this gate from others on its store.
func (g *Gate) Name() string { return g.name }

// Redactor returns the redactor of the current settings.
func (g *Gate) Redactor() Redactor { return g.settings.Load().redactor }

// Judge returns the verdict that a valid call would get now, and records nothing.
func (g *Gate) Judge(call Call) Verdict {
	if pause := g.paused.Load(); pause != nil {
		return Verdict{Rule: RulePaused, Reason: pauseReason}
	}
	return g.applyGrants(call, g.reviewed(call, g.settings.Load().evaluate(call)).forQuestion(call))
}

// every calls do at an interval, until the gate closes.
func (g *Gate) every(interval time.Duration, do func()) {
	g.upkeep.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-g.closing.Done():
				return
			case <-ticker.C:
				do()
			}
		}
	})
}

func (g *Gate) keepUp() {
	// Timers alone will not do, since they stand still while the machine sleeps.
	for _, held := range g.queue.all() {
		g.expireNow(held)
	}
	g.warn("record the end of a request", g.saveOwed())
	g.warn("renew the lease", g.journal.commit(Change{}))
	g.warn("settle leases", g.settleLeases(context.Background(), false))
	g.warn("drop expired grants", g.dropExpiredGrants())
}

func (g *Gate) warn(doing string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		g.log.Error("could not "+doing, "error", err)
	}
}

// Close stops the gate and leaves the store open. Waiting callers get
// [ErrClosed]; their requests stay pending, for the next gate on this store.
func (g *Gate) Close() error {
	g.stop()
	g.upkeep.Wait()
	for _, held := range g.queue.all() {
		held.mu.Lock()
		held.stopTimer()
		held.mu.Unlock()
	}
	g.queue.closeSubscriptions()
	return errors.Join(g.saveOwed(), g.journal.surrender())
}
