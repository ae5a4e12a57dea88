package server

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/app/shortcut"
	"github.com/airlock/airlock/gateway/callapi"
	"github.com/airlock/airlock/gateway/hook"
	"github.com/airlock/airlock/gateway/policy"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

// agentRoutes is the agents' side. Only the home's socket is local.
func (s *Server) agentRoutes(local bool) http.Handler {
	authorize := s.authorizeToken
	routes := http.NewServeMux()
	if local {
		authorize = func(_ *http.Request, named string) (string, error) { return named, nil }
		routes.HandleFunc("POST "+reloadTokensPath, s.reloadTokens)
	}
	admit := func(w http.ResponseWriter, r *http.Request, named string) (string, bool) {
		agent, err := authorize(r, named)
		if err == nil {
			err = s.knows(agent)
		}
		if err != nil {
			mobileapi.WriteError(w, err)
		}
		return agent, err == nil
	}
	hooks := &hook.Handler{Gate: s.gate, Authorize: authorize, Resolve: s.mcp.Resolve, HandOver: s.mcp.HandOver}
	calls := &callapi.Server{Gate: s.gate, Authorize: admit}
	if local {
		routes.Handle("POST /hook", hooks)
		routes.Handle(shortcut.Route, standIn(hooks))
	} else {
		hooks.Machine, calls.Machine = elsewhere, elsewhere
		routes.Handle("POST /hook", s.forSomeAgent(hooks))
	}
	calls.Mount(routes)
	s.mountToolsAPI(routes, admit)
	for route, serve := range map[string]func(http.ResponseWriter, *http.Request, string){
		"/agents/{agent}/mcp":           s.mcp.Serve,
		"GET /agents/{agent}/sse":       s.mcp.ServeSSE,
		"POST /agents/{agent}/messages": s.mcp.ServeSSEMessage,
	} {
		routes.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
			if agent, ok := admit(w, r, r.PathValue("agent")); ok {
				serve(w, r, agent)
			}
		})
	}
	return s.intake.before(routes)
}

// elsewhere keeps a call that came over TCP from being judged by the gate's own disk.
func elsewhere(reported []byte) []byte {
	var machine struct {
		Remote bool `json:"remote"`
	}
	if json.Unmarshal(reported, &machine) != nil || !machine.Remote {
		return policy.Unreachable
	}
	return reported
}

// authorizeToken returns the agent that a request over TCP acts as. named is the
// one that it asks to be, if any.
func (s *Server) authorizeToken(r *http.Request, named string) (string, error) {
	secret := token.Bearer(r)
	if t, ok := s.tokens.Lookup(secret); ok && t.Role == token.Agent {
		if named != "" && named != t.Name {
			return "", forbidden("this token is another agent's")
		}
		return t.Name, nil
	}
	if loaded := s.config.Load(); secret != "" && token.Hash(secret) == loaded.SharedAgentHash && named != "" {
		isOwn := func(t token.Token) bool { return t.Role == token.Agent && t.Name == named }
		if !slices.ContainsFunc(slices.Concat(loaded.Tokens, s.tokens.List()), isOwn) {
			return named, nil
		}
	}
	return "", &mobileapi.Error{Status: http.StatusUnauthorized, Code: "unauthorized",
		Message: "an agent's token is needed; get one with: airlock token create --agent NAME"}
}

func (s *Server) knows(agent string) error {
	if s.config.Load().Policy.Knows(agent) {
		return nil
	}
	return forbidden(fmt.Sprintf("the config has no agent %.64q; add it under agents", agent))
}
