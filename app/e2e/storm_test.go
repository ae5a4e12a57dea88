//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/mobileapi"
)

// A storm is agents and approvers at work on a gate that keeps dying. It notes
// what they did and were told, so that no check has to take the gate's word for it.
type storm struct {
	gate      atomic.Pointer[home.Gate] // nil while there is none
	decisions atomic.Int64

	mu       sync.Mutex // guards the rest
	sent     map[run]int
	requests map[string]*sighting // by id
	// ownRuns is the ledger of the agents that run their tools themselves.
	ownRuns []run
}

// A run is a call to one of the upstream's tools. No two calls have the same arguments, unless one is a retry.
type run struct{ tool, args string }

// A sighting is a request as approvers know it.
type sighting struct {
	args string
	// unanswered are the decisions that may or may not have been taken.
	acknowledged, unanswered []mobileapi.Decision
}

func (s *storm) note(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// up waits for a gate, and returns nil once the storm is over.
func (s *storm) up(ctx context.Context) *home.Gate {
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if gate := s.gate.Load(); gate != nil {
			return gate
		}
	}
	return nil
}

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

// agent makes calls that are allowed, held and denied. It leaves some early, and mostly retries what got no answer.
func (s *storm) agent(ctx context.Context, name string, random *rand.Rand) {
	for n := 0; ctx.Err() == nil; n++ {
		by := pick(random, ways...)
		call := run{pick(random, "write", "write", "write", "echo", "echo", "secret"), fmt.Sprintf(`{"call":"%s-%d","n":12345678901234567890.10,"a":"\u0061"}`, name, n)}
		for gate := s.up(ctx); gate != nil; gate = s.up(ctx) {
			patience := pick(random, time.Minute, time.Minute, time.Minute, time.Duration(random.IntN(30))*time.Millisecond)
			attempt, leave := context.WithTimeout(ctx, patience)
			err := s.attempt(attempt, caller{gate.AgentURL, name}, by, call)
			if leave(); err == nil || random.IntN(5) == 0 {
				break
			}
		}
	}
}

// attempt returns an error if it got no answer.
func (s *storm) attempt(ctx context.Context, c caller, by way, call run) error {
	if by == overAPI {
		return s.proposeAndClaim(ctx, c, call)
	}
	s.note(func() { s.sent[call]++ })
	answer, err := c.post(ctx, by.path, by.body(call.tool, call.args))
	var ruling struct {
		Decision string
		Input    json.RawMessage
	}
	if by == overHook && json.Unmarshal([]byte(answer), &ruling) == nil && ruling.Decision == "allow" {
		if ruling.Input != nil {
			call.args = string(ruling.Input)
		}
		s.note(func() { s.ownRuns = append(s.ownRuns, call) })
	}
	return err
}

// proposeAndClaim claims twice at once, and runs the call for each claim that succeeds.
func (s *storm) proposeAndClaim(ctx context.Context, c caller, call run) error {
	s.note(func() { s.sent[call] = 1 }) // with its key, a retry is the same call
	answer, err := c.post(ctx, "/calls", strings.NewReader(fmt.Sprintf(`{"tool":"up/%s","args":%s,"key":%q}`, call.tool, call.args, call.args)))
	var proposal struct{ ID string }
	if err != nil || json.Unmarshal([]byte(answer), &proposal) != nil || proposal.ID == "" {
		return err
	}
	var claims sync.WaitGroup
	var failures [2]error
	for i := range failures {
		claims.Go(func() {
			var answer string
			answer, failures[i] = c.post(ctx, "/calls/"+proposal.ID+"/claim?wait=60", nil)
			var claimed struct{ Args json.RawMessage }
			if json.Unmarshal([]byte(answer), &claimed) == nil && claimed.Args != nil {
				s.note(func() { s.ownRuns = append(s.ownRuns, run{call.tool, string(claimed.Args)}) })
			}
		})
	}
	claims.Wait()
	return errors.Join(failures[:]...)
}

// approver races the others for every request.
func (s *storm) approver(ctx context.Context, random *rand.Rand) {
	for gate := s.up(ctx); gate != nil; gate = s.up(ctx) {
		client := &mobileapi.Client{URL: gate.ManagementURL, Token: adminToken}
		pending, err := client.Pending(ctx)
		if err != nil { // the gate has died
			pending = nil
		}
		for _, request := range pending {
			edit := fmt.Appendf(nil, `{"edit":"%s-%d"}`, request.ID, random.Int())
			s.decide(ctx, client, request, pick(random,
				mobileapi.Decision{Decision: "denied"}, mobileapi.Decision{Decision: "approved"}, mobileapi.Decision{Decision: "approved", Args: edit}))
		}
		time.Sleep(time.Duration(random.IntN(10)) * time.Millisecond)
	}
}

func (s *storm) decide(ctx context.Context, client *mobileapi.Client, request mobileapi.Approval, decision mobileapi.Decision) {
	_, err := client.Decide(ctx, request.ID, decision)
	s.note(func() {
		if s.requests[request.ID] == nil {
			s.requests[request.ID] = &sighting{args: string(request.Args)}
		}
		switch seen := s.requests[request.ID]; {
		case err == nil:
			seen.acknowledged = append(seen.acknowledged, decision)
			s.decisions.Add(1)
		case !errors.As(err, new(*mobileapi.Error)):
			seen.unanswered = append(seen.unanswered, decision)
		}
	})
}
