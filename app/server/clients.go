package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

// localURL stands for the gate in requests that do not go over TCP.
const localURL = "http://localhost"

// Client returns a client that reaches the gate in memory, as the approver name.
func (s *Server) Client(name string) *mobileapi.Client {
	pipes := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	s.serveOn(pipes, NewHTTPServer(s.api.Trusted(name), s.log))
	return &mobileapi.Client{URL: localURL, HTTP: &http.Client{Transport: &http.Transport{DialContext: pipes.dial}}}
}

// LocalClient returns a client of the home's running gate, over its socket.
func LocalClient(h home.Home, secret string) *mobileapi.Client {
	return &mobileapi.Client{URL: localURL, Token: secret, HTTP: &http.Client{Transport: h.ApproverTransport()}}
}

// Attach signs the desktop app in to the home's running gate, as the approver
// name. Call detach to revoke the token again.
func Attach(ctx context.Context, h home.Home, name string) (client *mobileapi.Client, detach func(), err error) {
	const platform = "desktop"
	revokeOwn := func(ctx context.Context, tokens *token.Keyring) error {
		var errs []error
		for _, t := range tokens.List() {
			if t.Role == token.Admin && t.Platform == platform {
				errs = append(errs, tokens.Revoke(ctx, t.ID, Owner()))
			}
		}
		return errors.Join(errs...)
	}
	var secret string
	err = WithTokens(ctx, h, "", func(tokens *token.Keyring) error {
		if err := revokeOwn(ctx, tokens); err != nil { // left by an app that crashed
			return err
		}
		_, secret, err = tokens.Issue(ctx, token.Token{Role: token.Admin, Name: name, Platform: platform}, Owner())
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return LocalClient(h, secret), func() {
		ctx := context.WithoutCancel(ctx)
		_ = WithTokens(ctx, h, "", func(tokens *token.Keyring) error { return revokeOwn(ctx, tokens) }) // nobody has the secret now
	}, nil
}

// A pipeListener accepts connections made in memory.
type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe", Name: "memory"} }
