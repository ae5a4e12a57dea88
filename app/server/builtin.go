package server

import (
	"net"
	"time"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/gateway/builtin"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/mobileapi"
)

func (s *Server) builtinTools(c *config.Config) (tools []mcp.LocalTool) {
	network := c.Network
	for _, listener := range []endpoint{s.agents, s.dashboard, s.management} {
		if listener.Listener != nil {
			network.OwnPorts = append(network.OwnPorts, listener.Addr().(*net.TCPAddr).AddrPort().Port())
		}
	}
	for _, provider := range c.Builtins {
		switch provider {
		case builtin.ExecProvider:
			tools = append(tools, builtin.Shell{Policy: s.policy}.Tools()...)
		case builtin.HTTPProvider:
			tools = append(tools, builtin.Web{Gate: s.gate, Policy: s.policy, Network: network}.Tools()...)
		case builtin.AirlockProvider:
			tools = append(tools, s.desk.Tools()...)
		}
	}
	return tools
}

func (s *Server) announceNotice(notice builtin.Notice) (string, time.Time) {
	activity := s.api.Announce(mobileapi.Activity{Kind: notice.Kind, AgentID: notice.Agent, Title: notice.Title, Body: notice.Body, Severity: notice.Severity})
	return activity.ID, activity.CreatedAt.Time
}
