package examples_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/agent/agenttest"
	"github.com/airlock/airlock/gateway/callapi"
	"github.com/airlock/airlock/mobileapi"
)

const agentToken = "the-support-agents-token-for-this-test"

// An airlock is the real gate, with one agent, called support.
type airlock struct {
	home     home.Home
	url      string
	approver *mobileapi.Client
}

func startAirlock(t *testing.T, rules string) airlock {
	a := airlock{home: home.Home{Dir: t.TempDir()}}
	write(t, a.home.Config(), `
server: {port: 0, management_api: {port: 0}}
approvals: {provider: {type: dashboard, port: 0}}
agents: {support: {token: `+agentToken+", "+rules+"}}")
	s, err := server.Start(t.Context(), server.Options{Home: a.home, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	running, _ := a.home.Running()
	a.url, a.approver = running.AgentURL, s.Client("ada")
	return a
}

// decide gives the decision to each request, until stop is called.
func (a airlock) decide(t *testing.T, decision mobileapi.Decision) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var deciding sync.WaitGroup
	ready, listening := context.WithCancel(ctx)
	deciding.Go(func() {
		defer listening()
		for message, err := range a.approver.Stream(ctx) {
			if err != nil {
				return
			}
			switch message.Type {
			case "ready":
				listening()
			case "new":
				if _, err := a.approver.Decide(t.Context(), message.Request.ID, decision); err != nil {
					t.Error(err)
				}
			}
		}
	})
	<-ready.Done()
	return func() { cancel(); deciding.Wait() }
}

// refunds checks that an example obeys an edit and a denial, and reports what it ran.
func refunds(t *testing.T, env []string, edited string, command ...string) {
	a := startAirlock(t, "ask: [issue_refund]")
	env = append(env, "AIRLOCK_URL="+a.url, "AIRLOCK_TOKEN="+agentToken)
	for want, decision := range map[string]mobileapi.Decision{
		edited:     {Decision: "approved", Args: []byte(`{"order":"ord-42","cents":100}`)},
		"too much": {Decision: "denied", Reason: "too much"},
	} {
		stop := a.decide(t, decision)
		contains(t, run(t, "", "", env, command...), want)
		stop()
	}
	history, err := a.approver.History(t.Context(), url.Values{"status": {"approved"}})
	if err != nil || len(history.Approvals) != 1 || history.Approvals[0].Outcome != "success" {
		t.Errorf("the history is %+v, %v", history, err)
	}
}

func TestServer(t *testing.T) {
	t.Parallel()
	refunds(t, nil, `refunding {"order":"ord-42","cents":100}`, build(t, "server"))
}

func TestTheServerKnowsItsCallers(t *testing.T) {
	a := startAirlock(t, "default: allow")
	overTCP := &callapi.Client{URL: a.url, Token: agentToken}
	for want, c := range map[string]struct{ agent, token string }{"401": {"support", "guessed"}, "another agent's": {"billing", agentToken}} {
		_, err := (&callapi.Client{URL: a.url, Token: c.token}).Propose(t.Context(), gateway.Call{Agent: c.agent, Tool: "lookup"}, gateway.Terms{})
		if err == nil {
			t.Fatalf("%s got in with %s", c.agent, c.token)
		}
		contains(t, err.Error(), want)
	}

	// Only a caller on the gate's own socket is told where a link on the gate's disk leads.
	project := t.TempDir()
	if err := os.Symlink(a.home.Config(), filepath.Join(project, "notes")); err != nil {
		t.Fatal(err)
	}
	verdict := func(client *callapi.Client, name, machine string) string {
		call := gateway.Call{Agent: "support", Tool: "file/write", Dir: project, Project: project, Args: []byte(`{"path":"` + name + `"}`), Machine: []byte(machine)}
		proposal, err := client.Propose(t.Context(), call, gateway.Terms{})
		if err != nil {
			return err.Error()
		}
		return string(proposal.Status) + " by " + proposal.Rule
	}
	onSocket := &callapi.Client{HTTP: &http.Client{Transport: a.home.AgentTransport()}}
	if link, plain := verdict(onSocket, "notes", ""), verdict(onSocket, "plain", ""); link == plain {
		t.Errorf("on the socket, both are %s", link)
	}
	for _, machine := range []string{"", "{}", "null", `{"remote":false}`} {
		if link, plain := verdict(overTCP, "notes", machine), verdict(overTCP, "plain", machine); link != plain {
			t.Errorf("over TCP with the machine %q, the link is %s and a plain name %s", machine, link, plain)
		}
	}
}

func TestAnAgentOnTheServer(t *testing.T) {
	a := startAirlock(t, "default: allow, deny: [export]")
	tool := func(name string, risk agent.Risk) agent.Tool {
		return agent.Tool{Name: name, Risk: risk, Run: func(_ context.Context, args json.RawMessage) (string, error) {
			return name + " " + string(args), nil
		}}
	}
	support, err := agent.New(t.Context(), agent.Config{
		Name:  "support",
		Tools: []agent.Tool{tool("lookup", agent.Safe), tool("export", agent.Safe), tool("refund", agent.Sensitive)},
		Model: agenttest.Script{
			agenttest.Together(agenttest.Call("lookup", "{}"), agenttest.Call("export", "{}"), agenttest.Call("refund", `{"cents":9}`)),
			agenttest.Echo,
		},
		Gate: gateway.Config{Backend: &callapi.Client{URL: a.url, Token: agentToken}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer support.Close()
	defer a.decide(t, mobileapi.Decision{Decision: "approved", Args: []byte(`{"cents":5}`)})()
	id, err := support.Start(t.Context(), "Refund it.")
	if err != nil {
		t.Fatal(err)
	}
	finished, err := support.Finish(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, finished.Output, "lookup {}", "did not run: blocked by policy", `refund {"cents":5}`)
}
