package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

// What the audit log says of the config.
const (
	recordConfigLoaded  = "config_loaded"
	recordConfigRefused = "config_refused"
)

// Polling, unlike watching a folder, follows symlinks and editors that save by renaming.
const pollInterval = 250 * time.Millisecond

// stamp changes whenever the config or the secrets are saved.
func (s *Server) stamp(configPath string) (stamp [2]fileStamp) {
	for i, path := range []string{configPath, s.home.Secrets()} {
		if info, err := os.Stat(path); err == nil {
			stamp[i] = fileStamp{info.ModTime().UnixNano(), info.Size()}
		}
	}
	return stamp
}

type fileStamp struct{ modified, size int64 }

// watch reloads once the files have stood still for a poll, since a half-written
// config can be valid and lack its denies.
func (s *Server) watch(path string, loaded [2]fileStamp) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for previous := loaded; ; {
		select {
		case <-s.running.Done():
			return
		case <-ticker.C:
		}
		current := s.stamp(path)
		if current == previous && current != loaded {
			next, err := config.Load(path, s.home)
			if s.stamp(path) == current {
				loaded = current
				s.reload(next, err)
			}
		}
		previous = current
	}
}

func (s *Server) reload(next *config.Config, err error) {
	defer s.api.Changed("health")
	previous := s.config.Load()
	if err == nil {
		err = s.apply(s.running, next)
	}
	if err != nil {
		problem := gateway.RedactText(err.Error())
		s.problem.Store(&problem)
		s.log.Error("the saved config was refused; the previous one stays in force", "error", problem)
		s.api.Announce(mobileapi.Activity{Kind: "notification", Severity: "error", Title: "The config was not reloaded", Body: problem + "\nThe previous one stays in force."})
		if err := s.record(s.running, gateway.Record{Event: recordConfigRefused, Reason: problem}); err != nil {
			s.log.Error("could not record the refusal", "error", err)
		}
		return
	}
	s.problem.Store(nil)
	body := next.Path
	if next.Listeners != previous.Listeners {
		body += "\nRestart the gate for the new hosts and ports."
	}
	s.log.Info("reloaded the config", "path", next.Path)
	s.api.Announce(mobileapi.Activity{Kind: "notification", Severity: "info", Title: "The config was reloaded", Body: body})
}

// apply records a config, and then puts it in force.
func (s *Server) apply(ctx context.Context, next *config.Config) error {
	if current := s.config.Load(); current != nil && current.RedisURL != next.RedisURL {
		return errors.New(next.Path + ": the store cannot change under a running gate; restart it")
	}
	for _, issued := range s.tokens.List() {
		otherSide := func(t token.Token) bool { return t.Hash == issued.Hash && t.Decides() != issued.Decides() }
		if issued.Decides() && issued.Hash == next.SharedAgentHash || slices.ContainsFunc(next.Tokens, otherSide) {
			return errors.New(next.Path + ": agents and approvers would share the " + issued.Describe() + "; give each side its own")
		}
	}
	if err := s.record(ctx, gateway.Record{Event: recordConfigLoaded, Reason: next.Path, Digest: next.Digest}); err != nil {
		return fmt.Errorf("record the config: %w", err)
	}
	// No alias may be callable under a policy that does not know what it stands for.
	if current := s.config.Load(); current != nil && !maps.Equal(current.Policy.Aliases(), next.Policy.Aliases()) {
		s.mcp.SetAliases(nil)
	}
	s.config.Store(next)
	s.gate.Configure(settingsOf(next))
	s.tokens.Configure(next.Tokens)
	s.mcp.SetAliases(next.Policy.Aliases())
	s.mcp.SetLocalTools(s.builtinTools(next))
	s.mcp.SetUpstreams(next.Upstreams)
	s.setChannels(next)
	s.setTailnet(next.Tailnet)
	return nil
}

func (s *Server) record(ctx context.Context, record gateway.Record) error {
	record.Time = time.Now().UTC()
	_, err := s.store.Commit(ctx, gateway.Change{Records: []gateway.Record{record}})
	return err
}

func settingsOf(c *config.Config) gateway.Settings {
	return gateway.Settings{Policy: withTestRequests(c.Policy.Judge), Timeout: c.Timeout, Redactor: c.Redactor}
}
