package mobileapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
)

const maxNameLength = 64

type trustedKey struct{}

// Trusted returns the API with every request coming from the approver name.
// Serve it only within the process.
func (s *Server) Trusted(name string) http.Handler {
	caller := token.Token{Role: token.Admin, Name: name, Platform: "desktop"}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), trustedKey{}, caller)))
	})
}

func unauthorized(message string) error {
	return &Error{Status: http.StatusUnauthorized, Code: "unauthorized", Message: message}
}

func (s *Server) authenticated(handle route) route {
	return func(x *exchange) (any, error) {
		if err := s.identify(x); err != nil {
			return nil, err
		}
		s.mu.Lock()
		s.lastSeen[x.caller.ID] = time.Now()
		s.mu.Unlock()
		return handle(x)
	}
}

func (s *Server) identify(x *exchange) error {
	var ok bool
	if x.caller, ok = x.Context().Value(trustedKey{}).(token.Token); ok {
		return nil
	}
	x.caller, ok = s.config.Tokens.Lookup(token.Bearer(x.Request))
	switch {
	case !ok:
		return unauthorized("an approver's token is needed")
	case !x.caller.Decides():
		return unauthorized("an agent's token cannot see or decide requests")
	// A browser names no origin when it reads from its own.
	case x.caller.Origin != "" && (x.Host != x.caller.Host || cmp.Or(x.Header.Get("Origin"), x.caller.Origin) != x.caller.Origin):
		return unauthorized("this token belongs to a browser at another address")
	}
	return nil
}

// approver is the caller as decisions record it. The token gives the name; the
// surface is the client's word, so it is only ever one of a few.
func (x *exchange) approver(surface string) gateway.Approver {
	if !slices.Contains([]string{"window", "tray", "notification", "dashboard", "cli"}, surface) {
		surface = cmp.Or(x.caller.Platform, "api")
	}
	return gateway.Approver{Name: x.caller.Name, Via: surface}
}

func (s *Server) link(x *exchange) (any, error) {
	issued, code, err := s.config.Tokens.Issue(x.Context(), token.Token{Role: token.Link}, x.approver(""))
	link := Link{Code: code, ExpiresAt: Time{issued.CreatedAt.Add(token.LinkLifetime)}}
	if s.config.DashboardURL != "" {
		link.URL = LinkURL(s.config.DashboardURL, code)
	}
	return link, err
}

func (s *Server) signIn(x *exchange) (any, error) {
	var body SignIn
	if err := x.decode(&body, smallBody); err != nil {
		return nil, err
	}
	device := token.Token{Name: gateway.VisibleLine(strings.TrimSpace(body.Name)), Platform: "desktop"}
	if device.Name == "" || utf8.RuneCountInString(device.Name) > maxNameLength {
		return nil, invalid("the device needs a name of at most %d characters", maxNameLength)
	}
	if origin := x.Header.Get("Origin"); origin != "" {
		device.Platform, device.Origin, device.Host = "browser", origin, x.Host
	}
	device, secret, err := s.config.Tokens.Redeem(x.Context(), body.Code, device)
	if errors.Is(err, token.ErrBadLink) {
		return nil, unauthorized(err.Error())
	}
	return Session{ID: device.ID, Name: device.Name, Token: secret}, err
}

func (s *Server) devices(x *exchange) (any, error) {
	tokens := s.config.Tokens.List()
	s.mu.Lock()
	defer s.mu.Unlock()
	var list Devices
	for _, t := range tokens {
		if t.Decides() {
			list.Devices = append(list.Devices, Device{
				ID:        t.ID,
				Name:      t.Name,
				Platform:  cmp.Or(t.Platform, "token"),
				CreatedAt: Time{t.CreatedAt},
				UpdatedAt: Time{cmp.Or(s.lastSeen[t.ID], t.CreatedAt)},
				Current:   t.ID == x.caller.ID,
			})
		}
	}
	return list, nil
}

func (s *Server) revokeDevice(x *exchange) (any, error) {
	err := s.config.Tokens.Revoke(x.Context(), x.PathValue("id"), x.approver(""))
	if errors.Is(err, gateway.ErrNotFound) {
		err = nil // it is gone, which is what was asked for
	}
	return done, err
}

func (s *Server) signOut(x *exchange) (any, error) {
	if x.caller.Role != token.Device {
		return nil, unauthorized("only a device can sign itself out")
	}
	return done, s.config.Tokens.Revoke(x.Context(), x.caller.ID, x.approver(""))
}

func (s *Server) tokensChanged(added, removed []token.Token) {
	for _, t := range removed {
		s.endStreamsOf(t)
		s.Announce(Activity{Kind: "log", Severity: "info", Title: "Access revoked", Body: "The " + t.Describe() + " no longer works."})
	}
	for _, t := range added {
		if t.Decides() {
			s.Announce(Activity{Kind: "notification", Severity: "warning", Title: "New approver",
				Body: "The " + t.Describe() + " can now approve calls. If that was not you, revoke it."})
		} else {
			s.Announce(Activity{Kind: "log", Severity: "info", AgentID: t.Name, Title: "New agent token", Body: "A " + t.Describe() + " was issued."})
		}
	}
	s.Changed("devices")
}
