package mobileapi

import (
	"slices"
	"time"

	"github.com/airlock/airlock/gateway"
)

func (s *Server) describe() Health {
	if s.config.Health == nil {
		return Health{}
	}
	return s.config.Health()
}

func (s *Server) health(*exchange) (any, error) {
	health := s.describe()
	health.Status = "ok"
	down := func(part Part) bool { return part.State == "down" }
	if health.ConfigError != "" || health.AuditError != "" || slices.ContainsFunc(slices.Concat(health.Upstreams, health.Channels), down) {
		health.Status = "degraded"
	}
	health.Uptime = int64(time.Since(s.started).Seconds())
	health.PendingApprovals = s.config.Gate.Counts().Pending
	health.Pause = s.currentPause()
	health.MCPHealth = map[string]string{}
	for _, upstream := range health.Upstreams {
		health.MCPHealth[upstream.Name] = upstream.State
	}
	return health, nil
}

func (s *Server) setup(x *exchange) (any, error) {
	if s.config.Setup.Clients == nil {
		return Setup{}, nil
	}
	return Setup{Clients: s.config.Setup.Clients(x.Context())}, nil
}

func (s *Server) connect(x *exchange) (any, error) {
	if s.config.Setup.Connect == nil {
		return nil, gateway.ErrNotFound
	}
	return s.config.Setup.Connect(x.Context(), x.PathValue("id"))
}

func (s *Server) test(*exchange) (any, error) {
	switch {
	case s.config.Setup.Test == nil:
		return nil, gateway.ErrNotFound
	case s.currentPause() != nil:
		return nil, invalid("the gate is paused; resume it first")
	}
	s.config.Setup.Test()
	return done, nil
}
