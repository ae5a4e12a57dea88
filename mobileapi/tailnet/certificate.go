package tailnet

import (
	"context"
	"crypto/tls"
	"errors"
	"sync"
	"time"

	"tailscale.com/client/local"
)

const (
	// Let's Encrypt allows five failures an hour.
	fetchInterval = 15 * time.Minute
	fetchLimit    = 5 * time.Minute
)

var errFetching = errors.New("the certificate is on its way")

// A certificate is the node's own, from files or through Tailscale.
type certificate struct {
	settings *Settings
	client   *local.Client
	workers  *sync.WaitGroup
	changed  func()

	mu      sync.Mutex // guards the rest
	name    string
	fetched time.Time
	err     error
}

// get reads the files each time, so that a renewal needs no restart.
func (c *certificate) get(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if c.settings.CertFile == "" {
		return c.client.GetCertificate(hello)
	}
	pair, err := tls.LoadX509KeyPair(c.settings.CertFile, c.settings.KeyFile)
	return &pair, err
}

// problem says why a phone would not accept name. It fetches Tailscale's
// certificate in the background, so that the first phone does not wait for it.
func (c *certificate) problem(ctx context.Context, name string) error {
	if c.settings.CertFile != "" {
		pair, err := c.get(nil)
		if err != nil {
			return err
		}
		if time.Now().After(pair.Leaf.NotAfter) {
			return errors.New("the one in cert_file has expired")
		}
		return pair.Leaf.VerifyHostname(name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if name != c.name {
		c.name, c.fetched, c.err = name, time.Time{}, errFetching
	}
	if time.Since(c.fetched) > fetchInterval {
		c.fetched = time.Now()
		c.workers.Go(func() { c.fetch(ctx, name) })
	}
	return c.err
}

func (c *certificate) fetch(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	_, _, err := c.client.CertPair(ctx, name)
	defer c.changed()
	c.mu.Lock()
	defer c.mu.Unlock()
	if name == c.name {
		c.err = err
	}
}
