package mobileapi

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/skip2/go-qrcode"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
)

const (
	maxNameLength = 64
	signInBody    = 16 << 10
	qrScale       = 8 // pixels a module
)

func (s *Server) issueLink(x *exchange, paired bool) (Link, error) {
	issued, code, err := s.config.Tokens.Issue(x.Context(), token.Token{Role: token.Link, Paired: paired}, x.approver(""))
	return Link{Code: code, ExpiresAt: Time{issued.CreatedAt.Add(token.LinkLifetime)}}, err
}

func (s *Server) link(x *exchange) (any, error) {
	link, err := s.issueLink(x, false)
	if s.config.DashboardURL != "" {
		link.URL = LinkURL(s.config.DashboardURL, link.Code)
	}
	return link, err
}

func (s *Server) pair(x *exchange) (any, error) {
	phone := s.config.Phone.Describe()
	if phone.URL == "" {
		return nil, &Error{Status: http.StatusServiceUnavailable, Code: "unavailable", Message: phone.Problem}
	}
	link, err := s.issueLink(x, true)
	if err != nil {
		return nil, err
	}
	link.URL = PairingURL(phone.URL, link.Code)
	image, err := qrcode.Encode(link.URL, qrcode.Medium, -qrScale)
	link.QR = "data:image/png;base64," + base64.StdEncoding.EncodeToString(image)
	return link, err
}

// newDevice is the token that the caller would get under a name.
func (x *exchange) newDevice(name, platform string) (token.Token, error) {
	device := token.Token{Role: token.Device, Name: gateway.VisibleLine(strings.TrimSpace(name)), Platform: platform, Tailnet: x.peer() != ""}
	if device.Name == "" || utf8.RuneCountInString(device.Name) > maxNameLength {
		return device, invalid("the device needs a name of at most %d characters", maxNameLength)
	}
	return device, nil
}

func (s *Server) redeem(x *exchange, code string, device token.Token) (token.Token, string, error) {
	device, secret, err := s.config.Tokens.Redeem(x.Context(), code, device)
	if errors.Is(err, token.ErrBadLink) {
		err = s.failures.count(x, code, err.Error())
	}
	return device, secret, err
}

func sessionOf(device token.Token, secret string) Session {
	return Session{ID: device.ID, Name: device.Name, Platform: device.Platform, Token: secret}
}

func (s *Server) signIn(x *exchange) (any, error) {
	var body SignIn
	if err := x.decode(&body, signInBody); err != nil {
		return nil, err
	}
	device, err := x.newDevice(body.Name, "desktop")
	if err != nil {
		return nil, err
	}
	if origin := x.Header.Get("Origin"); origin != "" {
		device.Platform, device.Origin, device.Host = "browser", origin, x.Host
	}
	device, secret, err := s.redeem(x, body.Code, device)
	return sessionOf(device, secret), err
}

// registration takes a pairing code where upstream's iOS app asks for the admin secret.
func (s *Server) registration(x *exchange) (any, error) {
	if code := x.secret(); token.IsLink(code) {
		return s.register(x, func(device token.Token) (token.Token, string, error) { return s.redeem(x, code, device) })
	}
	return s.forManagers(func(x *exchange) (any, error) {
		return s.register(x, func(device token.Token) (token.Token, string, error) {
			return s.config.Tokens.Issue(x.Context(), device, x.approver(""))
		})
	})(x)
}

func (s *Server) register(x *exchange, issue func(token.Token) (token.Token, string, error)) (any, error) {
	var body Registration
	if err := x.decode(&body, signInBody); err != nil {
		return nil, err
	}
	if body.Platform != "ios" {
		return nil, invalid(`platform must be "ios"`)
	}
	device, err := x.newDevice(cmp.Or(strings.TrimSpace(body.Name), "iPhone"), body.Platform)
	if err != nil {
		return nil, err
	}
	device.Paired = true
	if device.Push, err = applePush(body.PushToken); err != nil {
		return nil, err
	}
	device, secret, err := issue(device)
	if err == nil {
		s.dropEarlierOwners(x, device.ID, device.Push)
	}
	return sessionOf(device, secret), err
}
