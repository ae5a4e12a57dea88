package server

import (
	"cmp"
	"slices"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/mobileapi"
	"github.com/airlock/airlock/mobileapi/push"
)

func (s *Server) startChannels() {
	s.channels = channel.NewRunner(channel.Config{
		Gate:     s.gate,
		Link:     s.reviewLink,
		Console:  s.console,
		Person:   Owner().Name,
		OnHealth: func() { s.api.Changed("health") },
		Logger:   s.log,
	})
	s.undo = append(s.undo, func() error { s.channels.Close(); return nil })
}

// reviewLink leads to a request in the web app, where a phone can open it if there is such a place. It signs nobody in.
func (s *Server) reviewLink(requestID string) string {
	site := cmp.Or(s.phoneURL(), s.dashboard.url())
	if site == "" {
		return ""
	}
	return site + "/#request=" + requestID
}

func (s *Server) setChannels(c *config.Config) {
	var specs []channel.Spec
	for _, entry := range c.Channels {
		specs = append(specs, channel.Spec{Type: entry.Type, Delay: entry.Delay, Window: c.BatchWindow, Settings: entry.Settings, Open: s.opener(entry.Settings)})
	}
	s.channels.Set(specs)
}

// opener returns what makes a channel. A type that needs more than a desk gets it here.
func (s *Server) opener(settings channel.Settings) func(*channel.Desk) channel.Channel {
	if phones, ok := settings.(push.Settings); ok {
		return func(desk *channel.Desk) channel.Channel { return phones.Open(desk, push.Options{Tokens: s.tokens}) }
	}
	return settings.(channel.Opener).Open
}

// TakesScreen reports whether a channel draws on the whole terminal.
func (s *Server) TakesScreen() bool {
	return slices.ContainsFunc(s.config.Load().Channels, func(c config.Channel) bool { return c.Type == "tui" })
}

func (s *Server) channelHealth() []mobileapi.Part {
	var parts []mobileapi.Part
	if url := s.dashboard.url(); url != "" {
		parts = append(parts, mobileapi.Part{Name: "dashboard", State: "ok", Detail: url})
	}
	if state := s.tailnetState(); state != nil {
		parts = append(parts, mobileapi.Part{Name: "tailnet", State: state.State, Detail: state.Detail})
	}
	for _, health := range s.channels.Health() {
		parts = append(parts, mobileapi.Part{Name: health.Name, State: string(health.State), Detail: health.Detail})
	}
	return parts
}
