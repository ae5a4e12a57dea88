package mobileapi

import (
	"context"
	"crypto/ecdh"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"

	"github.com/airlock/airlock/gateway/token"
)

const (
	maxAPNsToken = 512 // Apple says only that the length varies
	maxEndpoint  = 2048
	authSecret   = 16 // bytes, by RFC 8291
)

// PhoneHooks join the API to the tailnet and the push channels. A nil one has nothing to offer.
type PhoneHooks struct {
	// Status says where phones reach the gate, or why they cannot.
	Status func() Phone
	// Test sends a test push to one device, or with an empty id to all, and says how each fared.
	Test func(ctx context.Context, deviceID string) []Part
	// Announce is given each announcement. It must not block.
	Announce func(Activity)
}

// Describe is Status, also where that is nil.
func (h PhoneHooks) Describe() Phone {
	if h.Status == nil {
		return Phone{Problem: "this gate has no address that a phone can reach"}
	}
	return h.Status()
}

func (s *Server) phone(x *exchange) (any, error) {
	phone := s.config.Phone.Describe()
	if phone.Manages = x.caller.Manages(); !phone.Manages {
		phone.Tailnet = nil // whoever follows its sign-in link owns the node
	}
	return phone, nil
}

func (s *Server) testPush(x *exchange) (any, error) {
	if s.config.Phone.Test == nil {
		return Deliveries{}, nil
	}
	device := x.FormValue("device")
	if !x.caller.Manages() {
		device = x.caller.ID
	}
	return Deliveries{Deliveries: s.config.Phone.Test(x.Context(), device)}, nil
}

func (s *Server) setPush(x *exchange) (any, error) {
	var body PushAddress
	if err := x.decode(&body, signInBody); err != nil {
		return nil, err
	}
	push, err := applePush(body.PushToken)
	if body.Subscription != nil && body.PushToken == "" {
		push, err = webPush(*body.Subscription)
	}
	if err != nil {
		return nil, err
	}
	if err := s.savePush(x, push); err != nil {
		return nil, err
	}
	s.dropEarlierOwners(x, x.caller.ID, push)
	return done, nil
}

func (s *Server) stopPush(x *exchange) (any, error) {
	return done, s.savePush(x, token.Push{})
}

func (s *Server) savePush(x *exchange, push token.Push) error {
	if push != x.caller.Push {
		defer s.Changed("devices")
	}
	return s.config.Tokens.Update(x.Context(), x.caller.ID, func(t *token.Token) { t.Push = push })
}

// dropEarlierOwners keeps a phone that was paired again from getting each push twice,
// and from still getting them when only its newer entry is revoked.
func (s *Server) dropEarlierOwners(x *exchange, ownerID string, push token.Push) {
	for _, other := range s.config.Tokens.List() {
		if other.ID != ownerID && other.Push == push {
			_ = s.config.Tokens.DropPush(x.Context(), other) // the new owner is stored either way
		}
	}
}

func applePush(deviceToken string) (token.Push, error) {
	if _, err := hex.DecodeString(deviceToken); err != nil || deviceToken == "" || len(deviceToken) > maxAPNsToken {
		return token.Push{}, invalid("pushToken must be Apple's device token, in hex")
	}
	return token.Push{APNs: strings.ToLower(deviceToken)}, nil
}

// webPush checks a subscription's form. Its host is judged each time that it is dialled.
func webPush(subscription Subscription) (token.Push, error) {
	endpoint, err := url.Parse(subscription.Endpoint)
	if err != nil || endpoint.Scheme != "https" || endpoint.Hostname() == "" || endpoint.User != nil || len(subscription.Endpoint) > maxEndpoint {
		return token.Push{}, invalid("the subscription's endpoint must be an https address")
	}
	decode := func(key string) []byte {
		data, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(key, "="))
		if err != nil {
			return nil
		}
		return data
	}
	keys := subscription.Keys
	if _, err := ecdh.P256().NewPublicKey(decode(keys.P256dh)); err != nil || len(decode(keys.Auth)) != authSecret {
		return token.Push{}, invalid("the subscription's keys must be a browser's p256dh and auth, in base64url")
	}
	return token.Push{Endpoint: subscription.Endpoint, P256dh: keys.P256dh, Auth: keys.Auth}, nil
}
