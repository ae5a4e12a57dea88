package channel

import (
	"cmp"
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/airlock/airlock/gateway"
)

// Config is what a [Runner] is made from.
type Config struct {
	Gate *gateway.Gate
	// Link returns where a person can review a request. Nil or "" means nowhere.
	Link func(requestID string) string
	// Console is the program's terminal. Nil means that it has none.
	Console *Console
	// Person is who sits at this machine. Decisions on its own screen are theirs.
	Person string
	// OnHealth, if set, is called when [Runner.Health] has changed.
	OnHealth func()
	// Logger nil means [slog.Default].
	Logger *slog.Logger
}

// A Spec is one channel to run.
type Spec struct {
	// Type names the channel in its health and in decisions.
	Type string
	// Delay holds each request back. One that ends meanwhile is never sent.
	Delay time.Duration
	// Window is how long a message waits for more requests to join it.
	Window time.Duration
	// Settings are compared to tell whether a running channel has changed.
	Settings any
	Open     func(*Desk) Channel
}

func (s Spec) same(other Spec) bool {
	s.Open, other.Open = nil, nil
	return reflect.DeepEqual(s, other)
}

// A Runner runs channels, each apart from the others and from the calls. It is
// safe for concurrent use.
type Runner struct {
	config Config
	change sync.Mutex // held to replace desks
	desks  atomic.Pointer[[]*Desk]
}

// NewRunner returns a runner with no channels.
func NewRunner(config Config) *Runner {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	r := &Runner{config: config}
	r.desks.Store(new([]*Desk))
	return r
}

// Set makes specs the running channels. Those that have not changed are left alone.
func (r *Runner) Set(specs []Spec) {
	r.change.Lock()
	defer r.change.Unlock()
	old := slices.Clone(*r.desks.Load())
	desks := make([]*Desk, len(specs))
	for i, spec := range specs {
		if j := slices.IndexFunc(old, func(d *Desk) bool { return d.spec.same(spec) }); j >= 0 {
			desks[i], old = old[j], slices.Delete(slices.Clone(old), j, j+1)
		}
	}
	for _, desk := range old {
		desk.close()
	}
	for i, spec := range specs {
		if desks[i] == nil {
			desks[i] = openDesk(r.config, spec)
		}
	}
	r.desks.Store(&desks)
}

// Close stops the channels and waits for them. Call it before the store closes.
func (r *Runner) Close() { r.Set(nil) }

// Health returns the state of each channel, in the order of their specs.
func (r *Runner) Health() []Health {
	var all []Health
	for _, desk := range *r.desks.Load() {
		all = append(all, desk.health.report())
	}
	return all
}

// All returns the running channels that are a C.
func All[C any](r *Runner) (all []C) {
	for _, desk := range *r.desks.Load() {
		if channel, ok := desk.channel.(C); ok {
			all = append(all, channel)
		}
	}
	return all
}

// Tell sends something other than a request, through [Desk.Later], on each of
// this gate's channels that is a C.
func Tell[C any](r *Runner, send func(context.Context, C) error) {
	for _, desk := range *r.desks.Load() {
		if channel, ok := desk.channel.(C); ok {
			desk.Later(func(ctx context.Context) error { return send(ctx, channel) })
		}
	}
}
