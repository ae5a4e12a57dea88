package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server/quickhttp"
	"github.com/airlock/airlock/mobileapi"
)

// shutdownGrace is how long running calls get to finish when the gate stops.
const shutdownGrace = 2 * time.Second

// An endpoint is a TCP listener, or none.
type endpoint struct{ net.Listener }

func (e endpoint) url() string {
	if e.Listener == nil {
		return ""
	}
	return URLOf(e)
}

// URLOf returns the address at which this machine reaches a TCP listener.
func URLOf(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// URLs returns where the gate listens. That of a listener which is off is empty.
func (s *Server) URLs() (agents, dashboard, management string) {
	return s.agents.url(), s.dashboard.url(), s.management.url()
}

func (s *Server) describe(gate *home.Gate) {
	gate.AgentURL, gate.DashboardURL, gate.ManagementURL = s.URLs()
	gate.SharesStore = s.config.Load().RedisURL != ""
}

func (s *Server) bind(listeners config.Listeners) error {
	for _, l := range []struct {
		into         *endpoint
		address, key string
	}{
		{&s.agents, listeners.Agents, "server.port"},
		{&s.dashboard, listeners.Dashboard, "the port of the dashboard in approvals.provider"},
		{&s.management, listeners.Management, "server.management_api.port"},
	} {
		if l.address == "" {
			continue
		}
		listener, err := net.Listen("tcp", l.address)
		if err != nil {
			return fmt.Errorf("%w; stop the program that has the port, or change %s", err, l.key)
		}
		l.into.Listener = listener
		s.undo = append(s.undo, func() error { listener.Close(); return nil }) // its server may have closed it
	}
	return nil
}

func (s *Server) serve() error {
	origins := func() []string { return s.config.Load().AllowedOrigins }
	if s.agents.Listener != nil {
		s.serveOn(s.agents, quickhttp.New(Guard(s.agents, origins, s.agentRoutes(false)), s.log))
	}
	for listener, handler := range map[*endpoint]http.Handler{&s.dashboard: Dashboard(s.api), &s.management: s.api} {
		if listener.Listener != nil {
			s.serveOn(mobileapi.DropStalled(listener), NewHTTPServer(Guard(listener, origins, handler), s.log))
		}
	}
	// The sockets come last: once one answers, gate.json is whole.
	if err := s.lock.Announce(s.describe); err != nil {
		return err
	}
	for _, socket := range []struct {
		name   home.Socket
		server httpServer
	}{
		{home.ApproverSocket, NewHTTPServer(s.ownerRoutes(), s.log)},
		{home.AgentSocket, quickhttp.New(s.agentRoutes(true), s.log)},
	} {
		listener, err := s.lock.Listen(socket.name)
		if err != nil {
			return err
		}
		if socket.name == home.ApproverSocket { // quickhttp has its own limit
			listener = mobileapi.DropStalled(listener)
		}
		s.serveOn(listener, socket.server)
	}
	return s.tokens.Reload(s.running) // one issued during the start had no gate to tell
}

// NewHTTPServer returns a server with no limit on how long a call may be held.
func NewHTTPServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}

// An httpServer is net/http's for approvers, who need WebSockets, and quickhttp's for agents.
type httpServer interface {
	Serve(net.Listener) error
	Shutdown(context.Context) error
	Close() error
}

func (s *Server) serveOn(listener net.Listener, server httpServer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running.Err() != nil {
		listener.Close()
		return
	}
	s.servers = append(s.servers, server)
	s.workers.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("a listener stopped", "address", listener.Addr(), "error", err)
		}
	})
}

// stopServing needs s.mu held.
func (s *Server) stopServing() {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	var stopping sync.WaitGroup
	for _, server := range s.servers {
		stopping.Go(func() {
			if server.Shutdown(ctx) != nil {
				server.Close()
			}
		})
	}
	stopping.Wait()
	s.servers = nil
}
