// Package server assembles a running gate: its store, upstreams and listeners.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server/memory"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/builtin"
	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/policy"
	"github.com/airlock/airlock/gateway/store/sqlite"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

// Options say which gate to start.
type Options struct {
	Home home.Home
	// ConfigPath empty means the home's config, which is written if there is none.
	ConfigPath string
	// Logger nil means [slog.Default].
	Logger *slog.Logger
	// Console is the terminal that channels may use. Nil means none.
	Console *channel.Console
}

// A Server is a running gate.
type Server struct {
	home    home.Home
	log     *slog.Logger
	config  atomic.Pointer[config.Config]
	problem atomic.Pointer[string] // why the saved config is not in force

	logProblem atomic.Pointer[string] // why the audit log cannot be trusted

	lock   *home.Lock
	store  Store
	gate   *gateway.Gate
	tokens *token.Keyring
	api    *mobileapi.Server
	mcp    *mcp.Gateway
	desk   *builtin.Desk

	console     *channel.Console
	channels    *channel.Runner
	tailnet     atomic.Pointer[tailnetNode]
	agentPushes *rate.Limiter
	intake      intake

	agents, dashboard, management endpoint

	running context.Context // ends when Close begins
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex // guards the rest
	servers []httpServer
	undo    []func() error // what Close does, last first
}

// Start runs the home's gate. If the home already has one it returns a [*home.BusyError].
func Start(ctx context.Context, options Options) (*Server, error) {
	s := &Server{home: options.Home, console: options.Console, log: cmp.Or(options.Logger, slog.Default())}
	s.agentPushes = newAgentPushes()
	s.running, s.stop = context.WithCancel(context.Background())
	if err := s.start(ctx, options.ConfigPath); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, configPath string) error {
	path, err := config.Locate(configPath, s.home)
	if err != nil {
		return err
	}
	if s.lock, err = s.home.Lock(path); err != nil {
		return err
	}
	s.undo = append(s.undo, s.lock.Release)
	if path == s.home.Config() {
		if err := config.WriteStarter(path); err == nil {
			s.log.Info("wrote the starter config", "path", path)
		} else if !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	saved := s.stamp(path)
	loaded, err := config.Load(path, s.home)
	if err != nil {
		return err
	}
	if err := s.bind(loaded.Listeners); err != nil {
		return err
	}
	if err := s.assemble(ctx, loaded); err != nil {
		return err
	}
	if err := s.serve(); err != nil {
		return err
	}
	s.keepLog()
	s.workers.Go(func() { s.watch(path, saved) })
	memory.Pace(s.running)
	if loaded.RedisURL != "" {
		s.workers.Go(s.followTokens)
	}
	return nil
}

func (s *Server) assemble(ctx context.Context, loaded *config.Config) (err error) {
	if s.store, err = openStore(ctx, s.home, loaded.RedisURL); err != nil {
		return err
	}
	s.undo = append(s.undo, s.store.Close)
	if own, ok := s.store.(*sqlite.Store); ok { // the home's lock makes this its only gate
		if err := own.KeepTail(); err != nil {
			return fmt.Errorf("open %s: %w", s.home.Database(), err)
		}
	}
	if s.tokens, err = token.Open(ctx, s.store); err != nil {
		return err
	}
	shared := loaded.RedisURL != ""
	s.gate, err = gateway.New(ctx, gateway.Config{Settings: settingsOf(loaded), Store: s.store, Name: gateName(s.home, shared), Sole: !shared, Logger: s.log})
	if err != nil {
		return err
	}
	s.undo = append(s.undo, s.gate.Close)
	s.tokens.Configure(loaded.Tokens) // before there is anyone to announce them to
	s.api = mobileapi.NewServer(mobileapi.Config{
		Gate:         s.gate,
		Store:        s.store,
		Tokens:       s.tokens,
		Health:       s.health,
		DashboardURL: s.dashboard.url(),
		Phone:        mobileapi.PhoneHooks{Status: s.phone, Test: s.testPush, Announce: s.pushAnnouncement},
		Setup:        mobileapi.SetupHooks{Clients: s.codingAgents, Connect: s.connect, Test: s.holdTestRequest},
	})
	lists := func(agent, tool string) bool { return s.policy().Lists(agent, tool) }
	s.mcp = mcp.New(mcp.Config{
		Gate:     s.gate,
		Lists:    lists,
		Describe: func(agent, tool string) func(string) string { return s.policy().Describe(agent, tool) },
		Limits:   func(agent string) mcp.Limits { return s.config.Load().Limits(agent) },
		Logger:   s.log,
		Version:  Version(),
		Patience: s.patience,
		Vault:    vault{s.home.Dir},
		OnSignIn: s.announceSignIn,
		OnHealth: func() { s.api.Changed("health") },
	})
	s.desk = &builtin.Desk{Gate: s.gate, MCP: s.mcp, Lists: lists, Announce: s.announceNotice}
	s.undo = append(s.undo, func() error { s.mcp.Close(); return nil })
	s.startChannels()
	s.undo = append(s.undo, func() error { s.setTailnet(nil); return nil })
	return s.apply(ctx, loaded)
}

func (s *Server) policy() *policy.Policy { return s.config.Load().Policy }

// Close stops the gate. Pending requests stay pending, for its next start.
func (s *Server) Close() error {
	var errs []error
	if s.gate != nil {
		// First, so that the connections closed next do not withdraw their requests.
		errs = append(errs, s.gate.Close())
	}
	if s.mcp != nil {
		s.mcp.Drain()
	}
	s.stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopServing()
	s.workers.Wait()
	for _, undo := range slices.Backward(s.undo) {
		errs = append(errs, undo())
	}
	s.undo = nil
	return errors.Join(errs...)
}
