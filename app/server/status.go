package server

import (
	"context"
	"net"
	"runtime/debug"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/mobileapi"
)

// Version is the module version that the program was built from.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (s *Server) health() mobileapi.Health {
	loaded, address := s.config.Load(), s.agents.Addr().(*net.TCPAddr)
	health := mobileapi.Health{
		Version:    Version(),
		DataPlane:  mobileapi.DataPlane{Status: "ok", Host: address.IP.String(), Port: address.Port},
		Agents:     loaded.Policy.Agents(),
		ConfigPath: loaded.Path,
	}
	if problem := s.problem.Load(); problem != nil {
		health.ConfigError = *problem
	}
	if problem := s.logProblem.Load(); problem != nil {
		health.AuditError = *problem
	}
	for _, upstream := range s.mcp.Health() {
		if upstream.SignIn != "" {
			upstream.Detail += "\n" + signInAdvice(upstream.SignIn)
		}
		health.Upstreams = append(health.Upstreams, mobileapi.Part{Name: upstream.Name, State: upstream.State, Detail: upstream.Detail})
	}
	health.Channels = s.channelHealth()
	return health
}

// The first-run test is the gate's own call, and has no tool behind it.
const (
	testAgent = "airlock"
	testTool  = "airlock/test"
)

func withTestRequests(policy gateway.Policy) gateway.Policy {
	return func(call gateway.Call) gateway.Verdict {
		if call.Agent == testAgent && call.Tool == testTool {
			return gateway.Verdict{Action: gateway.Ask, Rule: "test", Reason: "you asked for a test request"}
		}
		return policy(call)
	}
}

func (s *Server) holdTestRequest() {
	s.workers.Go(func() {
		call := gateway.Call{Agent: testAgent, Tool: testTool, Args: []byte(`{"message":"This is a test. Nothing runs, whichever you choose."}`)}
		if command, err := s.gate.Ask(s.running, call); err == nil {
			_ = command.Run(s.running, func(context.Context, gateway.Call) error { return nil }) // the history shows how it went
		}
	})
}
