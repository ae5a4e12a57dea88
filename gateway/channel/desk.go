package channel

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/internal/wait"
)

const (
	stateKind = "channel-state"

	maxErrands   = 100
	errandLength = 2 * time.Minute
)

// A Desk is a running channel's way to the gate.
type Desk struct {
	config  Config
	spec    Spec
	channel Channel
	traits  Traits
	id      string // the same for every gate and run that has this destination
	health  health
	pacer   pacer
	errands slots

	running context.Context
	stop    context.CancelFunc
	closing sync.Mutex // held to stop, and to add a worker from outside
	workers sync.WaitGroup
}

func openDesk(config Config, spec Spec) *Desk {
	d := &Desk{config: config, spec: spec, errands: make(slots, maxErrands)}
	d.running, d.stop = context.WithCancel(context.Background())
	d.channel = spec.Open(d)
	d.traits = d.channel.Traits()
	d.traits.Batch, d.traits.Parallel = max(d.traits.Batch, 1), max(d.traits.Parallel, 1)
	d.id = fmt.Sprintf("%s-%.8x", spec.Type, sha256.Sum256([]byte(d.traits.Destination)))
	_, listens := d.channel.(Listener)
	d.health.start(spec.Type, listens, d.traits.Secrets, config)
	d.pacer = newPacer(d.traits, &d.health)
	d.workers.Go(d.run)
	return d
}

func (d *Desk) close() {
	d.closing.Lock()
	d.stop()
	d.closing.Unlock()
	d.workers.Wait()
}

func (d *Desk) run() {
	for {
		var err error
		if d.traits.Local {
			err = d.work(d.running)
		} else {
			err = d.whileLeading(d.running, d.work)
		}
		if d.running.Err() != nil {
			return
		}
		if err != nil && !errors.Is(err, gateway.ErrClosed) {
			d.health.connection(Down, err.Error())
		}
		if isPermanent(err) || !wait.Sleep(d.running, time.Second) {
			return
		}
	}
}

// work sends and listens until ctx ends or something stops it.
func (d *Desk) work(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	if board, ok := d.channel.(interface{ forget() }); ok {
		board.forget()
	}
	var listening sync.WaitGroup
	if listener, ok := d.channel.(Listener); ok {
		d.health.connection(Starting, "")
		listening.Go(func() { stop(d.listen(ctx, listener)) })
	} else {
		d.Ready("")
	}
	stop(d.deliver(ctx))
	listening.Wait()
	return context.Cause(ctx)
}

func (d *Desk) listen(ctx context.Context, listener Listener) error {
	for failures := 0; ; failures++ {
		began := time.Now()
		err := listener.Listen(ctx)
		if ctx.Err() != nil || isPermanent(err) {
			return err
		}
		if time.Since(began) > maxBackOff {
			failures = 0
		}
		if err != nil {
			d.health.connection(Down, err.Error())
		}
		wait.Sleep(ctx, pauseAfter(failures, err))
	}
}

// Gate returns the gate that the channel serves.
func (d *Desk) Gate() *gateway.Gate { return d.config.Gate }

// Console returns the program's terminal, or nil.
func (d *Desk) Console() *Console { return d.config.Console }

// Person returns who sits at this machine.
func (d *Desk) Person() string { return cmp.Or(d.config.Person, "owner") }

// Ready reports that the channel is listening. The detail shows in its health.
func (d *Desk) Ready(detail string) { d.health.connection(OK, detail) }

// Later makes a call of minor weight, such as an answer to a reply, in the
// background. It is paced like the rest and tried for two minutes. While a
// hundred are waiting, more are dropped.
func (d *Desk) Later(call func(context.Context) error) {
	d.closing.Lock()
	defer d.closing.Unlock()
	if d.running.Err() != nil || !d.errands.tryTake() {
		return
	}
	d.workers.Go(func() {
		defer d.errands.give()
		_ = d.pacer.minor(d.running, errandLength, call) // its health shows a failure
	})
}

// Recall returns what [Desk.Remember] last stored under key, or nil.
func (d *Desk) Recall(ctx context.Context, key string) ([]byte, error) {
	item, err := d.Gate().Store().Item(ctx, stateKind, d.id+"/"+key)
	if errors.Is(err, gateway.ErrNotFound) {
		return nil, nil
	}
	return item.Value, err
}

// Remember keeps a small value for later runs, and for the gate that takes the channel over.
func (d *Desk) Remember(ctx context.Context, key string, value []byte) error {
	return d.commit(ctx, gateway.Change{Put: []gateway.Item{{Kind: stateKind, Key: d.id + "/" + key, Value: value}}})
}

// commit outlives ctx a little, so that what a channel did just before it stopped is known.
func (d *Desk) commit(ctx context.Context, change gateway.Change) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewInterval)
	defer cancel()
	_, err := d.Gate().Store().Commit(ctx, change)
	return err
}
