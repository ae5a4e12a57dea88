package mobileapi

import (
	"cmp"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/airlock/airlock/gateway/token"
)

const (
	failureBurst    = 20
	failureInterval = 6 * time.Second
	maxSources      = 4096
)

var errThrottled = &Error{Status: http.StatusTooManyRequests, Code: "rate_limited", Message: "too many failed sign-ins from this address; wait a minute"}

// failures limits the wrong secrets that each address may try.
//
// On loopback the agent and the person share an address, so the limit does not
// apply to a right secret that nobody could have guessed: only to wrong ones, and
// to a [token.Token.Short] one, which would otherwise tell a guesser that it is right.
type failures struct {
	mu      sync.Mutex // guards sources
	sources map[string]*source
}

type source struct {
	budget   *rate.Limiter
	lastHash string
}

// count records a wrong secret and returns the refusal for it.
func (f *failures) count(x *exchange, secret, message string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	from, hash := f.of(x), token.Hash(secret)
	// A revoked device that keeps asking is not guessing, and has to learn that it is signed out.
	if secret != "" && hash != from.lastHash {
		if !from.budget.Allow() {
			return errThrottled
		}
		from.lastHash = hash
	}
	return unauthorized(message)
}

func (f *failures) exhausted(x *exchange) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.of(x).budget.Tokens() < 1
}

// of needs f.mu held.
func (f *failures) of(x *exchange) *source {
	address, _, _ := net.SplitHostPort(x.RemoteAddr)
	if net.ParseIP(address).IsLoopback() {
		address = "loopback" // a local program can pick any of 127.0.0.0/8
	}
	address = cmp.Or(x.peer(), address)
	if f.sources[address] == nil && len(f.sources) >= maxSources {
		address = "the rest"
	}
	if f.sources[address] == nil {
		f.sources[address] = &source{budget: rate.NewLimiter(rate.Every(failureInterval), failureBurst)}
	}
	return f.sources[address]
}
