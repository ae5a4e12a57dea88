package gateway

import (
	"cmp"
	"time"
)

// An Option changes one [Gate.Ask], [Gate.Propose] or [Gate.Claim].
type Option func(*options)

type options struct {
	onHold   func(id string)
	unheld   func()
	deferred bool
	patience *time.Duration
	Terms
}

func optionsOf(opts []Option) (o options) {
	for _, opt := range opts {
		opt(&o)
	}
	return o
}

// OnHold has notify called once, on the caller's goroutine, if the call has to
// wait for a person. The id may be given to the agent.
func OnHold(notify func(id string)) Option {
	return func(o *options) { o.onHold = notify }
}

// Unheld is for a caller that cannot wait. If the gate's own policy would hold the call,
// notify is called and the error is [ErrCancelled], with no request made and nothing recorded.
func Unheld(notify func()) Option {
	return func(o *options) { o.unheld = notify }
}

// Deferred has Ask or Claim return a [*Held] error rather than wait for a person,
// unless a [Backend] holds the call.
func Deferred() Option {
	return func(o *options) { o.deferred = true }
}

// Patience limits how long Ask or Claim waits for a person. After that it returns
// a [*PendingError], and the request stays open for a Claim or, unless a
// [Backend] holds it, an identical call.
func Patience(limit time.Duration) Option {
	return func(o *options) { o.patience = &limit }
}

// Key makes Propose safe to repeat: an agent's calls with one key are one
// proposal, and the key is refused for any other call.
func Key(key string) Option {
	return func(o *options) { o.Key = key }
}

// Escalate has a person asked even if policy or a grant allows the call.
func Escalate(reason string) Option {
	return func(o *options) { o.Escalation = cmp.Or(reason, "no reason given") }
}

// patienceEnds never delivers if there is no limit.
func (o options) patienceEnds() <-chan time.Time {
	if o.patience == nil {
		return nil
	}
	return time.After(*o.patience)
}
