package agent_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/agent/agenttest"
)

// A flakyStore loses some commits, and the answers to some others.
type flakyStore struct {
	gateway.Store
	mu   sync.Mutex // guards dice
	dice *rand.Rand
}

func (s *flakyStore) Commit(ctx context.Context, change gateway.Change) (int64, error) {
	s.mu.Lock()
	roll := s.dice.IntN(12)
	s.mu.Unlock()
	if roll == 0 {
		return 0, errors.New("connection refused")
	}
	seq, err := s.Store.Commit(ctx, change)
	if roll == 1 {
		return 0, errors.New("connection reset")
	}
	return seq, err
}

func TestAFailingStoreRepeatsNoToolAndLosesNoRun(t *testing.T) {
	turn := agenttest.Together(agenttest.Call("refund", `{"cents":1}`), lookup, agenttest.Call("refund", `{"cents":2}`))
	ran := 0
	for seed := range uint64(150) {
		inShop(t, agenttest.Script{turn}, func(s *shop) {
			sound := s.agent()
			id, err := sound.Start(s.Context(), "help")
			s.must(err)
			s.config.Gate.Store = &flakyStore{Store: s.config.Gate.Store, dice: rand.New(rand.NewPCG(seed, 0))}
			s.serve(s.agent())
			s.serve(s.agent())
			for deadline := time.Now().Add(time.Hour); ; time.Sleep(time.Second) {
				run, err := sound.Get(s.Context(), id)
				s.must(err)
				if run.Status == agent.Completed {
					break
				} else if run.Status.Finished() || time.Now().After(deadline) {
					s.Fatalf("seed %d: the run is %s: %s", seed, run.Status, run.Error)
				}
				// Either may find that a runner has moved on.
				_, _ = sound.Gate().Decide(s.Context(), run.Request, gateway.Decision{Approve: true, By: ada})
				_ = sound.Settle(s.Context(), id, "", errors.New("unknown"))
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			if ran += len(s.ran); len(slices.Compact(slices.Sorted(slices.Values(s.ran)))) != len(s.ran) {
				s.Fatalf("seed %d: ran %q", seed, s.ran)
			}
		})
	}
	if ran < 150 {
		t.Fatalf("only %d tools ran, so little was tested", ran)
	}
}

func TestCancelRacesWithEverything(t *testing.T) {
	for seed := range uint64(200) {
		inShop(t, agenttest.Script{agenttest.Together(lookup, refund), refund}, func(s *shop) {
			a, other := s.agent(), s.agent()
			id, err := a.Start(s.Context(), "help")
			s.must(err)
			s.serve(a)
			s.serve(other)
			dice := rand.New(rand.NewPCG(seed, 0))
			var cancels sync.WaitGroup
			for _, canceller := range []*agent.Agent{a, other} {
				turns := dice.IntN(300)
				cancels.Go(func() {
					for range turns {
						runtime.Gosched()
					}
					if err := canceller.Cancel(s.Context(), id); err != nil {
						s.Error(err)
					}
				})
			}
			cancels.Wait()
			time.Sleep(time.Minute)
			s.is(agent.Cancelled, nil)(a.Get(s.Context(), id))
			if open, _ := a.Gate().Store().OpenRequests(s.Context()); len(open) != 0 {
				s.Fatalf("seed %d: a cancelled run left a request open", seed)
			}
		})
	}
}
