package server

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/airlock/airlock/app/atomicfile"
	"github.com/airlock/airlock/app/keychain"
	"github.com/airlock/airlock/mobileapi"
)

func (s *Server) patience(agent string) (time.Duration, bool) {
	limit, limited := s.config.Load().Patience[agent]
	return limit, limited
}

func (s *Server) announceSignIn(provider, link string) {
	s.log.Warn("an upstream needs you to sign in", "provider", provider, "link", link)
	s.api.Announce(mobileapi.Activity{Kind: "notification", Severity: "warning", Title: "Sign in to " + provider, Body: signInAdvice(link)})
}

func signInAdvice(link string) string { return "Open this on the gate's computer: " + link }

const keychainService = "Airlock upstreams"

// A vault keeps upstreams' sign-ins in the keychain. Where there is none, or it
// refuses one as too long, they go in a private file in the home.
type vault struct{ home string }

func (v vault) path(key string) string { return filepath.Join(v.home, "sign-in-"+key+".json") }

func (v vault) Load(key string) []byte {
	if secret, err := os.ReadFile(v.path(key)); err == nil {
		return secret
	}
	secret, _ := keychain.Get(keychainService, v.path(key))
	return []byte(secret)
}

func (v vault) Save(key string, secret []byte) error {
	path := v.path(key)
	if keychain.Set(keychainService, path, string(secret)) == nil {
		if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
			return err
		}
		return nil
	}
	return atomicfile.Replace(path, bytes.NewReader(secret), nil)
}
