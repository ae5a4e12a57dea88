package server

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/airlock/airlock/app/connect"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/mobileapi"
)

func (s *Server) codingAgents(context.Context) (agents []mobileapi.CodingAgent) {
	for _, c := range connect.Clients() {
		agent := mobileapi.CodingAgent{ID: c.ID, Name: c.Name, Installed: c.Installed(), Connected: c.Connected()}
		if agent.Connected {
			agent.Problem = s.problemOf(c)
		}
		agents = append(agents, agent)
	}
	return agents
}

func (s *Server) problemOf(c connect.Client) string {
	if problems := c.Problems(); len(problems) > 0 {
		return problems[0].String()
	}
	hook, _ := c.Hook()
	if hook.URL != "" || hook.Home != s.home.Dir {
		return "Its hook asks another gate: " + cmp.Or(hook.URL, hook.Home, "the default one") + "."
	}
	if err := s.knows(cmp.Or(hook.Agent, c.ID)); err != nil {
		return "Every call is denied: " + err.Error() + "."
	}
	return ""
}

func (s *Server) connect(_ context.Context, id string) (mobileapi.Connection, error) {
	c, err := connect.Find(id)
	if err != nil {
		return mobileapi.Connection{}, gateway.ErrNotFound
	}
	options := connect.Options{Home: s.home}
	// Repairing a hook must not move it to another agent's policy, nor cut its wait short.
	if hook, ok := c.Hook(); ok && hook.URL == "" {
		options.Agent, options.Deadline = hook.Agent, hook.KeptDeadline()
	}
	change, err := c.Connect(options)
	if err != nil {
		return mobileapi.Connection{}, &mobileapi.Error{Status: http.StatusConflict, Code: "conflict", Message: err.Error()}
	}
	return mobileapi.Connection{Path: change.Path, Diff: change.Diff, Note: strings.Join(change.Notes, " ")}, nil
}
