package agent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/agent/agenttest"
)

var (
	ada     = gateway.Approver{Name: "ada"}
	approve = gateway.Decision{Approve: true}
	refund  = agenttest.Call("refund", `{"cents":900}`)
	lookup  = agenttest.Call("lookup", `{}`)
)

type refundArgs struct {
	Cents int    `json:"cents"`
	Token string `json:"token,omitempty"`
}

// A shop is the tools, the store and the sink that a test's agents share.
type shop struct {
	*testing.T
	config agent.Config
	sink   agent.MemorySink
	during func(context.Context) error // runs inside each refund

	mu  sync.Mutex // guards ran
	ran []string
}

func inShop(t *testing.T, turns agenttest.Script, test func(*shop)) {
	synctest.Test(t, func(t *testing.T) {
		s := &shop{T: t, during: func(context.Context) error { return nil }}
		s.config = agent.Config{
			Name: "support", Model: append(turns, agenttest.Echo), Audit: &s.sink,
			Gate: gateway.Config{Store: gateway.NewMemoryStore(), Logger: slog.New(slog.DiscardHandler)},
			Tools: []agent.Tool{
				{Name: "lookup", Risk: agent.Safe, Run: func(context.Context, json.RawMessage) (string, error) { return s.did("found"), nil }},
				{Name: "untagged", Run: func(context.Context, json.RawMessage) (string, error) { return s.did("untagged"), nil }},
				agent.Func("refund", "", agent.Sensitive, func(ctx context.Context, args refundArgs) (string, error) {
					return s.did(fmt.Sprint("refunded ", args.Cents)), s.during(ctx)
				}),
			},
		}
		test(s)
	})
}

func (s *shop) did(what string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ran = append(s.ran, what)
	return what
}

func (s *shop) wantRan(want ...string) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.ran, want) {
		s.Fatalf("ran %q, want %q", s.ran, want)
	}
}

func (s *shop) agent() *agent.Agent {
	a, err := agent.New(s.Context(), s.config)
	s.must(err)
	s.Cleanup(func() { a.Close() })
	return a
}

func (s *shop) serve(a *agent.Agent) (stop func()) {
	ctx, cancel := context.WithCancel(s.Context())
	var serving sync.WaitGroup
	serving.Go(func() { a.Serve(ctx) })
	stop = func() { cancel(); serving.Wait() }
	s.Cleanup(stop)
	return stop
}

func (s *shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// is returns a check of what Run, Resume, Finish or Get returned.
func (s *shop) is(status agent.Status, want error) func(agent.Run, error) agent.Run {
	return func(run agent.Run, err error) agent.Run {
		s.Helper()
		if run.Status != status || !errors.Is(err, want) {
			s.Fatalf("the run is %s (%s), %v; want %s, %v", run.Status, run.Error, err, status, want)
		}
		return run
	}
}

func (s *shop) decide(a *agent.Agent, run agent.Run, decision gateway.Decision) {
	s.Helper()
	decision.By = ada
	_, err := a.Gate().Decide(s.Context(), run.Request, decision)
	s.must(err)
}

func (s *shop) suspended(a *agent.Agent) agent.Run {
	s.Helper()
	return s.is(agent.Suspended, nil)(a.Run(s.Context(), "help"))
}

func (s *shop) wantOutput(a *agent.Agent, id string, parts ...string) {
	s.Helper()
	run := s.is(agent.Completed, nil)(a.Finish(s.Context(), id))
	for _, part := range parts {
		if !strings.Contains(run.Output, part) {
			s.Fatalf("the model was told %q, without %q", run.Output, part)
		}
	}
}

func TestCallsOfOneTurnRunInOrderAcrossProcesses(t *testing.T) {
	inShop(t, agenttest.Script{agenttest.Together(lookup, refund, agenttest.Call("untagged", "{}"), lookup)}, func(s *shop) {
		var announced []agent.Event
		s.config.OnEvent = func(event agent.Event, _ agent.Run) { announced = append(announced, event) }
		first := s.agent()
		run := s.suspended(first)
		s.must(first.Close())
		second := s.agent()
		s.is(agent.Suspended, nil)(second.Resume(s.Context(), run.ID))
		s.wantRan("found")

		s.decide(second, run, approve)
		run = s.is(agent.Suspended, nil)(second.Resume(s.Context(), run.ID))
		s.decide(second, run, gateway.Decision{Reason: "not today"})
		s.wantOutput(second, run.ID, "found\nrefunded 900\nThe tool did not run: denied by the approver: not today\nfound")
		s.wantRan("found", "refunded 900", "found")

		var story []string
		for _, event := range s.sink.Events() {
			story = append(story, strings.Join(strings.Fields(fmt.Sprint(event.Kind, " ", event.Status, " ", event.By)), " "))
		}
		const want = "run.started, tool.started, tool.finished success, approval.requested, approval.decided approved ada, tool.started, tool.finished success, " +
			"approval.requested, approval.decided denied, tool.finished not_run, tool.started, tool.finished success, run.completed"
		if got := strings.Join(story, ", "); got != want || len(announced) != len(story) {
			s.Fatalf("%d announced of %s", len(announced), got)
		}
	})
}

func TestWhatTheModelIsTold(t *testing.T) {
	for name, c := range map[string]struct {
		decision *gateway.Decision
		failure  error
		told     string
		ran      []string
	}{
		"edit":     {&gateway.Decision{Approve: true, Args: []byte(`{"cents":5}`)}, nil, `changed the arguments to {"cents":5}`, []string{"refunded 5"}},
		"bad edit": {&gateway.Decision{Approve: true, Args: []byte(`{"cents":"5"}`)}, nil, "do not fit the tool", nil},
		"error":    {&approve, errors.New("card expired"), "card expired", []string{"refunded 900"}},
		"timeout":  {nil, nil, "nobody answered within 5m", nil},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, agenttest.Script{refund}, func(s *shop) {
				s.during = func(context.Context) error { return c.failure }
				a := s.agent()
				run := s.suspended(a)
				if c.decision != nil {
					s.decide(a, run, *c.decision)
				}
				s.wantOutput(a, run.ID, c.told)
				s.wantRan(c.ran...)
			})
		})
	}
}

func TestBadCallsGoBackToTheModelAndAskNobody(t *testing.T) {
	bad := agenttest.Together(agenttest.Call("nothing", "{}"), agenttest.Call("lookup", ""), agenttest.Call("lookup", `{"a":`),
		agenttest.Call("refund", `{}`), agenttest.Call("refund", `{"cents":1,"Cents":2}`))
	inShop(t, agenttest.Script{bad}, func(s *shop) {
		a := s.agent()
		run := s.is(agent.Completed, nil)(a.Run(s.Context(), "help"))
		s.wantOutput(a, run.ID, "no tool named", "no arguments", "bad JSON", "missing properties", "only in case")
		s.wantRan()
	})
}

func TestPolicies(t *testing.T) {
	rule := func(action gateway.Action) gateway.Policy {
		return gateway.Rules(gateway.Rule{Name: "r", Action: action})
	}
	never := func(agent.Tool, json.RawMessage) bool { return false }
	for name, c := range map[string]struct {
		turn   agenttest.Turn
		policy gateway.Policy
		needs  func(agent.Tool, json.RawMessage) bool
		status agent.Status
		ran    []string
	}{
		"no rule frees a sensitive tool": {refund, rule(gateway.Allow), nil, agent.Suspended, nil},
		"NeedsApproval does":             {refund, nil, never, agent.Completed, []string{"refunded 900"}},
		"a rule holds a safe tool":       {lookup, rule(gateway.Ask), nil, agent.Suspended, nil},
		"a rule blocks one":              {lookup, rule(gateway.Deny), nil, agent.Completed, nil},
		"a panic blocks":                 {lookup, nil, func(agent.Tool, json.RawMessage) bool { panic("oops") }, agent.Completed, nil},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, agenttest.Script{c.turn}, func(s *shop) {
				s.config.Gate.Policy, s.config.NeedsApproval = c.policy, c.needs
				s.is(c.status, nil)(s.agent().Run(s.Context(), "help"))
				s.wantRan(c.ran...)
			})
		})
	}
}

func TestStepLimit(t *testing.T) {
	inShop(t, agenttest.Script{lookup, lookup, lookup}, func(s *shop) {
		s.config.MaxSteps = 3
		a := s.agent()
		run := s.is(agent.Failed, agent.ErrStepLimit)(a.Run(s.Context(), "help"))
		s.is(agent.Failed, agent.ErrFailed)(a.Resume(s.Context(), run.ID))
		s.wantRan("found", "found")
	})
}

func TestARunWaitsWithoutLimitAndItsLeaseOutlivesASlowTool(t *testing.T) {
	inShop(t, agenttest.Script{refund}, func(s *shop) {
		s.config.Gate.Timeout = gateway.NoTimeout
		s.during = func(context.Context) error { time.Sleep(10 * time.Minute); return nil }
		script := s.config.Model
		s.config.Model = agent.ModelFunc(func(ctx context.Context, prompt agent.Prompt) (agent.Message, error) {
			time.Sleep(5 * time.Minute)
			s.did("asked")
			return script.Reply(ctx, prompt)
		})
		a := s.agent()
		s.serve(a)
		s.serve(s.agent())
		id, err := a.Start(s.Context(), "help")
		s.must(err)
		time.Sleep(time.Hour)
		s.decide(a, s.is(agent.Suspended, nil)(a.Get(s.Context(), id)), approve)
		time.Sleep(16 * time.Minute)
		s.is(agent.Completed, nil)(a.Get(s.Context(), id))
		s.wantRan("asked", "refunded 900", "asked")
	})
}

func TestCancellation(t *testing.T) {
	untilCancelled := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	t.Run("of a suspended run withdraws its request", func(t *testing.T) {
		inShop(t, agenttest.Script{refund}, func(s *shop) {
			a := s.agent()
			run := s.suspended(a)
			s.must(a.Cancel(s.Context(), run.ID))
			s.must(a.Cancel(s.Context(), run.ID))
			s.is(agent.Cancelled, agent.ErrCancelled)(a.Resume(s.Context(), run.ID))
			if len(a.Gate().Pending()) != 0 {
				s.Fatal("the request is still pending")
			}
		})
	})
	for _, elsewhere := range []bool{false, true} {
		t.Run(fmt.Sprint("interrupts a tool, elsewhere ", elsewhere), func(t *testing.T) {
			inShop(t, agenttest.Script{agenttest.Together(refund, lookup)}, func(s *shop) {
				s.during = untilCancelled
				a := s.agent()
				run, other := s.suspended(a), a
				if elsewhere {
					other = s.agent()
				}
				s.decide(a, run, approve)
				time.AfterFunc(time.Second, func() { s.must(other.Cancel(s.Context(), run.ID)) })
				s.is(agent.Cancelled, agent.ErrCancelled)(a.Resume(s.Context(), run.ID))
				s.wantRan("refunded 900")
			})
		})
	}
	t.Run("of Run's context ends the run for good", func(t *testing.T) {
		inShop(t, nil, func(s *shop) {
			s.config.Model = agent.ModelFunc(func(ctx context.Context, _ agent.Prompt) (agent.Message, error) {
				return agent.Message{}, untilCancelled(ctx)
			})
			a := s.agent()
			ctx, cancel := context.WithTimeout(s.Context(), time.Second)
			defer cancel()
			run := s.is(agent.Cancelled, context.DeadlineExceeded)(a.Run(ctx, "help"))
			s.is(agent.Cancelled, nil)(a.Get(s.Context(), run.ID))
		})
	})
	t.Run("of a runner lets its tool finish and leaves the rest", func(t *testing.T) {
		inShop(t, agenttest.Script{agenttest.Together(refund, lookup)}, func(s *shop) {
			s.during = func(ctx context.Context) error { time.Sleep(time.Minute); return ctx.Err() }
			a := s.agent()
			run, stop := s.suspended(a), s.serve(a)
			s.decide(a, run, approve)
			synctest.Wait()
			stop()
			s.wantRan("refunded 900")
			s.wantOutput(s.agent(), run.ID, "refunded 900\nfound")
		})
	})
}

func TestAPanicParksTheRunUntilItIsSettled(t *testing.T) {
	inShop(t, agenttest.Script{refund}, func(s *shop) {
		var callID string
		s.during = func(ctx context.Context) error { callID = agent.CallID(ctx); panic("oops") }
		a := s.agent()
		run := s.suspended(a)
		if err := a.Settle(s.Context(), run.ID, "", nil); !errors.Is(err, agent.ErrNotParked) {
			s.Fatal(err)
		}
		s.decide(a, run, approve)
		s.serve(a)
		time.Sleep(time.Minute)
		if run = s.is(agent.Parked, nil)(a.Resume(s.Context(), run.ID)); run.Request != callID || run.Call().Name != "refund" {
			s.Fatalf("parked on %s, not %s", run.Request, callID)
		}
		s.must(a.Settle(s.Context(), run.ID, "the bank has it", nil))
		s.wantOutput(a, run.ID, "the bank has it")
		s.wantRan("refunded 900")
		if proposal, _ := a.Gate().Proposal(s.Context(), "support", callID); proposal.Outcome != gateway.Succeeded {
			s.Fatalf("the gate has %+v", proposal)
		}
	})
}

func TestAParkedRunKeepsTheApproversEdit(t *testing.T) {
	const edit = `{"cents":5}`
	inShop(t, agenttest.Script{refund}, func(s *shop) {
		s.during = func(context.Context) error { panic("oops") }
		a := s.agent()
		run := s.suspended(a)
		s.decide(a, run, gateway.Decision{Approve: true, Args: []byte(edit)})
		s.is(agent.Parked, nil)(a.Resume(s.Context(), run.ID))
		events := s.sink.Events()
		if parked := events[len(events)-1]; string(parked.Args) != edit {
			s.Errorf("%s has %s, which did not run", parked.Kind, parked.Args)
		}
		if call := s.is(agent.Parked, nil)(a.Get(s.Context(), run.ID)).Call(); call.Edit != edit {
			s.Errorf("parked on %+v", call)
		}
		s.must(a.Settle(s.Context(), run.ID, "the bank has it", nil))
		s.wantOutput(a, run.ID, "changed the arguments to "+edit+".\nthe bank has it")
	})
}

type sinkFunc func(agent.Event) error

func (f sinkFunc) Record(_ context.Context, event agent.Event) error { return f(event) }

func TestAFailingSinkReleasesNothing(t *testing.T) {
	full := errors.New("disk full")
	for _, failing := range []agent.Kind{agent.RunStarted, agent.ApprovalRequested, agent.ApprovalDecided, agent.ToolStarted} {
		inShop(t, agenttest.Script{refund}, func(s *shop) {
			s.config.Audit = sinkFunc(func(event agent.Event) error { return map[agent.Kind]error{failing: full}[event.Kind] })
			a := s.agent()
			run, err := a.Run(s.Context(), "help")
			if err == nil {
				s.decide(a, run, approve)
				_, err = a.Resume(s.Context(), run.ID)
			}
			if open, _ := a.Gate().Store().OpenRequests(s.Context()); !errors.Is(err, full) || len(open) != 0 {
				s.Fatalf("%s: %v, with %d requests open", failing, err, len(open))
			}
			s.wantRan()
		})
	}
}

func TestSecretsStayOutOfTheSinkAndLeaveTheStore(t *testing.T) {
	const secret = "hunter2hunter2"
	inShop(t, agenttest.Script{agenttest.Call("refund", `{"cents":1,"token":"`+secret+`"}`), agenttest.Say("done")}, func(s *shop) {
		var lines bytes.Buffer
		s.config.Audit = agent.JSONLines(&lines)
		s.during = func(context.Context) error { return errors.New("refused\nAuthorization: Bearer " + secret) }
		a := s.agent()
		run := s.suspended(a)
		s.decide(a, run, approve)
		if run = s.is(agent.Completed, nil)(a.Resume(s.Context(), run.ID)); !strings.Contains(run.Messages[1].Calls[0].Args, secret) {
			s.Fatal("whoever finishes a run should get its messages")
		}
		stored, err := a.Get(s.Context(), run.ID)
		if err != nil || stored.Messages != nil || stored.Output != "done" || strings.Contains(lines.String(), secret) {
			s.Fatalf("%v: stored %+v, logged %s", err, stored, &lines)
		}
		if events := slices.Collect(bytes.Lines(lines.Bytes())); len(events) != 6 || !json.Valid(events[4]) {
			s.Fatalf("logged %s", &lines)
		}
		s.must(a.Delete(s.Context(), run.ID))
		s.is("", gateway.ErrNotFound)(a.Resume(s.Context(), run.ID))
	})
}

func TestNewNamesAMistake(t *testing.T) {
	run := func(context.Context, json.RawMessage) (string, error) { return "", nil }
	for want, tools := range map[string][]agent.Tool{
		"a name is": {{Name: "send email", Run: run}},
		"no Run":    {{Name: "a"}},
		"schema":    {{Name: "a", Run: run, Schema: []byte(`{"type":"string"}`)}},
		"two tools": {{Name: "a", Run: run}, {Name: "a", Run: run}},
	} {
		if _, err := agent.New(t.Context(), agent.Config{Name: "x", Model: agenttest.Script{}, Tools: tools}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
