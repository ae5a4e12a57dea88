// Package link keeps the app connected to a gate, here or elsewhere, and
// mirrors its queue.
package link

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/airlock/airlock/mobileapi"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 3 * time.Second
	// slowRetry is for failures that only a person can mend. Trying often would
	// prompt for the keychain again and again, or count as failed sign-ins.
	slowRetry = time.Minute
)

// A Gate is a gate that has been started or found.
type Gate struct {
	Client *mobileapi.Client
	// Embedded reports that it runs in this process, so that Close stops it.
	Embedded bool
	Close    func()
}

// Config is what a [Link] needs.
type Config struct {
	// OpenLocal starts or finds this computer's gate.
	OpenLocal func(context.Context) (Gate, error)
	// OnNews is called for each announcement that deserves an interruption.
	OnNews func(mobileapi.Activity)
}

// A Link is the app's one connection. It is safe for concurrent use.
type Link struct {
	config Config

	mu      sync.Mutex // guards the rest
	remote  Remote
	leave   context.CancelFunc // ends the work for remote
	state   State
	changed chan struct{} // closed when state is replaced
	client  *mobileapi.Client
	alive   context.Context // ends with client's connection
}

// New returns a link to remote, or if that is zero to this computer's gate.
func New(config Config, remote Remote) *Link {
	return &Link{config: config, remote: remote, leave: func() {}, state: State{Remote: remote.Address}, changed: make(chan struct{})}
}

// State returns the latest state, and a channel that closes when there is a later one.
func (l *Link) State() (State, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state, l.changed
}

// Client returns the gate's client, and a context that ends with its connection.
// It waits out a first attempt to connect, and otherwise fails with the state's problem.
func (l *Link) Client(ctx context.Context) (*mobileapi.Client, context.Context, error) {
	for {
		l.mu.Lock()
		state, changed, client, alive := l.state, l.changed, l.client, l.alive
		l.mu.Unlock()
		switch {
		case state.Connected:
			return client, alive, nil
		case state.Problem != "":
			return nil, nil, errors.New(state.Problem)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
}

// Switch leaves the present gate for remote, or if that is zero for this computer's.
func (l *Link) Switch(remote Remote) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.leave()
	l.remote = remote
	l.replace(State{Remote: remote.Address})
}

func (l *Link) replace(state State) {
	l.state = state
	close(l.changed)
	l.changed = make(chan struct{})
}

// publish drops news of a gate that has been left, which is when ctx has ended.
func (l *Link) publish(ctx context.Context, state State, client *mobileapi.Client) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if ctx.Err() == nil {
		l.client, l.alive = client, ctx
		l.replace(state)
	}
}

// Run connects and reconnects until ctx ends. It returns once an embedded gate has stopped.
func (l *Link) Run(ctx context.Context) {
	for ctx.Err() == nil {
		l.mu.Lock()
		stay, leave := context.WithCancel(ctx)
		remote := l.remote
		l.leave = leave
		l.mu.Unlock()
		l.stayWith(stay, remote)
		leave()
	}
}

func (l *Link) stayWith(ctx context.Context, remote Remote) {
	open := l.config.OpenLocal
	if remote.Address != "" {
		open = remote.opener()
	}
	for delay := firstRetry; ctx.Err() == nil; delay = min(2*delay, lastRetry) {
		var wasConnected bool
		gate, err := open(ctx)
		if err == nil {
			// An embedded gate drops only a stream that fell behind, which is no reason to stop it.
			for wasConnected, err = l.follow(ctx, gate, remote); gate.Embedded && wasConnected && ctx.Err() == nil; {
				wasConnected, err = l.follow(ctx, gate, remote)
			}
			gate.Close()
		}
		if wasConnected {
			delay = firstRetry
		} else {
			l.publish(ctx, State{Remote: remote.Address, Problem: explain(err).Error()}, nil)
		}
		if remote.Address != "" && refusesToken(err) || errors.Is(err, errKeychain) {
			delay = slowRetry
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
}

// follow mirrors the gate's queue until its stream ends. It shows nothing before
// the snapshot is complete, so no request outlives the connection that told of it.
func (l *Link) follow(ctx context.Context, gate Gate, remote Remote) (wasConnected bool, err error) {
	alive, disconnect := context.WithCancel(ctx)
	defer disconnect()
	var queue mirror
	for message, streamErr := range gate.Client.Stream(alive) {
		if err = streamErr; err != nil {
			break
		}
		if message.Type == "activity" && queue.ready && message.Event != nil && message.Event.Kind == "notification" {
			l.config.OnNews(*message.Event)
		}
		if changed := queue.apply(message, time.Now()); changed && queue.ready {
			l.publish(alive, State{Remote: remote.Address, Embedded: gate.Embedded, Connected: true, Paused: queue.paused, Pending: queue.pending}, gate.Client)
		}
	}
	if queue.ready {
		l.publish(ctx, State{Remote: remote.Address}, nil)
	}
	return queue.ready, err
}

func refusesToken(err error) bool {
	refusal, ok := errors.AsType[*mobileapi.Error](err)
	return ok && refusal.Status == http.StatusUnauthorized
}

// explain drops the request's URL from a network error, and adds the fix to a refusal.
func explain(err error) error {
	if refusesToken(err) {
		return errors.New("the gate does not accept this token; attach with a new link from `airlock link`")
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach the gate: %w", failure.Err)
	}
	return err
}
