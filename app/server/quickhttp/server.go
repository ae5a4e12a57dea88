// Package quickhttp serves an [http.Handler] over HTTP/1.1 with fasthttp.
//
// For each request, net/http starts a goroutine that watches for the client to
// leave, and waking a thread for it costs more than the gate's own work on an
// allowed call. Here a request is watched only once it has lasted a moment.
package quickhttp

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// maxHeaderBytes is also the buffer that each held call keeps.
	maxHeaderBytes = 8 << 10
	headerTimeout  = 10 * time.Second
	idleTimeout    = 5 * time.Minute
	acceptRetry    = 100 * time.Millisecond
)

// A Server has the methods of an [http.Server] that start and stop it.
type Server struct {
	handler http.Handler
	log     *slog.Logger
	fast    fasthttp.Server
	lookout lookout

	closing atomic.Bool
	serving sync.WaitGroup

	mu       sync.Mutex // guards the rest
	listener net.Listener
	conns    map[*conn]struct{}
}

// New returns a server with no limit on how long a handler may take.
func New(handler http.Handler, log *slog.Logger) *Server {
	s := &Server{handler: handler, log: log, conns: map[*conn]struct{}{}}
	s.fast = fasthttp.Server{
		Handler:                      s.handle,
		ConnState:                    s.track,
		ReadBufferSize:               maxHeaderBytes,
		ReadTimeout:                  headerTimeout,
		IdleTimeout:                  idleTimeout,
		StreamRequestBody:            true, // so that a token is checked before a large body is read
		KeepHijackedConns:            true,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultDate:                true, // it would wake an idle gate every second
	}
	return s
}

// Serve returns [http.ErrServerClosed] once the listener is closed. Unlike
// fasthttp's own, it outlasts a shortage of file descriptors.
func (s *Server) Serve(listener net.Listener) error {
	s.mu.Lock()
	s.listener = listener
	s.mu.Unlock()
	defer listener.Close()
	for !s.closing.Load() {
		accepted, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			break
		} else if err != nil {
			s.log.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptRetry)
			continue
		}
		s.admit(accepted)
	}
	return http.ErrServerClosed
}

func (s *Server) admit(accepted net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Load() {
		accepted.Close()
		return
	}
	c := newConn(accepted)
	s.conns[c] = struct{}{}
	s.serving.Go(func() {
		_ = s.fast.ServeConn(c) // the client has been told, or has gone
		if x := c.detached; x != nil {
			s.serving.Go(func() { s.resume(x) }) // on a new stack
		} else {
			s.forget(c)
		}
	})
}

func (s *Server) forget(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
}

func (s *Server) track(tracked net.Conn, state fasthttp.ConnState) {
	c := tracked.(*conn)
	c.busy.Store(state == fasthttp.StateActive || state == fasthttp.StateHijacked)
	if state == fasthttp.StateIdle && s.closing.Load() {
		c.drop()
	}
}

// Shutdown stops accepting requests, and waits for those under way or for ctx to end.
func (s *Server) Shutdown(ctx context.Context) error {
	s.hangUp(func(c *conn) bool { return !c.busy.Load() })
	done := make(chan struct{})
	go func() {
		s.serving.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close ends every connection, and with it the context of its request.
func (s *Server) Close() error {
	s.hangUp(func(*conn) bool { return true })
	return nil
}

func (s *Server) hangUp(chosen func(*conn) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing.Store(true)
	if s.listener != nil {
		s.listener.Close()
	}
	for c := range s.conns {
		if chosen(c) {
			c.drop()
		}
	}
}
