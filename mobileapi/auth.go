package mobileapi

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
)

// lastSeenStep is how stale a stored last-seen time may be, which spares most requests a write.
const lastSeenStep = time.Minute

type (
	trustedKey struct{}
	peerKey    struct{}
)

// Trusted returns the API with every request coming from the approver name.
// Serve it only within the process.
func (s *Server) Trusted(name string) http.Handler {
	caller := token.Token{Role: token.Admin, Name: name, Platform: "desktop"}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), trustedKey{}, caller)))
	})
}

// WithPeer marks a request as coming over the tailnet from an allowed identity.
// It still needs a token.
func WithPeer(r *http.Request, identity string) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), peerKey{}, identity))
}

// peer is the caller's tailnet identity, or empty off the tailnet.
func (x *exchange) peer() string {
	identity, _ := x.Context().Value(peerKey{}).(string)
	return identity
}

func unauthorized(message string) error {
	return &Error{Status: http.StatusUnauthorized, Code: "unauthorized", Message: message}
}

// forApprovers lets in any token that decides.
func (s *Server) forApprovers(handle route) route {
	return func(x *exchange) (any, error) {
		if err := s.identify(x); err != nil {
			return nil, err
		}
		if now := time.Now().UTC(); x.caller.Stored() && now.Sub(x.caller.LastSeen).Abs() > lastSeenStep {
			_ = s.config.Tokens.Update(x.Context(), x.caller.ID, func(t *token.Token) { t.LastSeen = now }) // no reason to refuse a request
		}
		return handle(x)
	}
}

// forManagers keeps paired phones out as well.
func (s *Server) forManagers(handle route) route {
	return s.forApprovers(func(x *exchange) (any, error) {
		if !x.caller.Manages() {
			return nil, &Error{Status: http.StatusForbidden, Code: "forbidden", Message: "a paired phone cannot do this; use the app or the dashboard"}
		}
		return handle(x)
	})
}

func (s *Server) identify(x *exchange) error {
	var ok bool
	if x.caller, ok = x.Context().Value(trustedKey{}).(token.Token); ok {
		return nil
	}
	secret := x.secret()
	x.caller, ok = s.config.Tokens.Lookup(secret)
	switch {
	case !ok:
		return s.failures.count(x, secret, "an approver's token is needed")
	case x.caller.Short && s.failures.exhausted(x):
		return errThrottled
	case !x.caller.Decides():
		return unauthorized("an agent's token cannot see or decide requests")
	case x.caller.Tailnet && x.peer() == "":
		return unauthorized("this token works only over the tailnet")
	// A browser names no origin when it reads from its own.
	case x.caller.Origin != "" && (x.Host != x.caller.Host || cmp.Or(x.Header.Get("Origin"), x.caller.Origin) != x.caller.Origin):
		return unauthorized("this token belongs to a browser at another address")
	}
	return nil
}

func (x *exchange) secret() string {
	return cmp.Or(token.Bearer(x.Request), socketSecret(x.Request))
}

// approver is the caller as decisions record it. The token gives the name; the
// surface is the client's word, so it is only ever one of a few.
func (x *exchange) approver(surface string) gateway.Approver {
	if !slices.Contains([]string{"window", "tray", "notification", "dashboard", "cli"}, surface) {
		surface = cmp.Or(x.caller.Platform, "api")
	}
	if peer := x.peer(); peer != "" {
		surface += " (tailnet: " + peer + ")"
	}
	return gateway.Approver{Name: x.caller.Name, Via: surface}
}
