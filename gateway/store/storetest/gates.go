package storetest

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
)

var (
	ada    = gateway.Approver{Name: "ada"}
	refund = gateway.Call{Agent: "support", Tool: "refund", Args: []byte(`{"amount": 1.10}`)}
)

func startGate(t *testing.T, store gateway.Store) *gateway.Gate {
	gate, err := gateway.New(t.Context(), gateway.Config{Store: store, Settings: gateway.Settings{Policy: func(call gateway.Call) gateway.Verdict {
		return gateway.Verdict{Action: gateway.Ask, Causes: []gateway.Cause{{Scope: gateway.Scope{Kind: gateway.ScopeTool, Value: call.Tool}}}}
	}}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { gate.Close() })
	return gate
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// hold returns the id of a held call, and where the result of running it will arrive.
func hold(ctx context.Context, gate *gateway.Gate) (string, <-chan error) {
	held, result := make(chan string, 2), make(chan error, 1)
	go func() {
		command, err := gate.Ask(ctx, refund, gateway.OnHold(func(id string) { held <- id }))
		if err == nil {
			_, err = command.Release(ctx)
		}
		result <- err
		held <- ""
	}()
	return <-held, result
}

func sharedQueue(t *testing.T, open func() gateway.Store) {
	one, two := startGate(t, open()), startGate(t, open())
	first, firstResult := hold(t.Context(), one)
	eventually(t, "the other gate to list it", func() bool { return len(two.Pending()) == 1 })

	second, secondResult := hold(t.Context(), two)
	if second == first {
		t.Fatal("a call took over a request whose caller is alive")
	}
	_, err := one.Decide(t.Context(), second, gateway.Decision{Reason: "no", By: ada})
	equal(t, err, nil)
	equal(t, errors.Is(<-secondResult, gateway.ErrDenied), true)

	result, err := two.Decide(t.Context(), first, gateway.Decision{Approve: true, By: ada, Remember: &gateway.Remember{Always: true}})
	equal(t, []error{err, <-firstResult}, []error{nil, nil})
	verdictOnOne := func(want gateway.Action) func() bool { return func() bool { return one.Judge(refund).Action == want } }
	eventually(t, "the grant", verdictOnOne(gateway.Allow))
	equal(t, two.Revoke(result.Grants[0].ID, ada), nil)
	eventually(t, "the revocation", verdictOnOne(gateway.Ask))
	equal(t, two.Pause(ada), nil)
	eventually(t, "the pause", verdictOnOne(gateway.Deny))
}

func takeOver(t *testing.T, open func() gateway.Store) {
	one, two := startGate(t, open()), startGate(t, open())
	id, result := hold(t.Context(), one)
	eventually(t, "the other gate to list it", func() bool { return len(two.Pending()) == 1 })
	equal(t, []error{one.Close(), <-result}, []error{nil, gateway.ErrClosed})
	retried, _ := hold(t.Context(), two)
	equal(t, retried, id)
}

// race has every gate propose, decide, claim and withdraw the same calls at once.
func race(t *testing.T, open func() gateway.Store) {
	gates := []*gateway.Gate{startGate(t, open()), startGate(t, open()), startGate(t, open())}
	for _, key := range "abcdefghijklmnopqrst" {
		var decided, ran, withdrawn atomic.Int32
		count := func(counter *atomic.Int32, err error) {
			if err == nil {
				counter.Add(1)
			}
		}
		var racers sync.WaitGroup
		for i, gate := range gates {
			racers.Go(func() {
				proposal, err := gate.Propose(t.Context(), refund, gateway.Key(string(key)))
				equal(t, err, nil)
				_, err = gate.Decide(t.Context(), proposal.ID, gateway.Decision{Approve: true, By: ada})
				count(&decided, err)
				if i == 0 && key%2 == 0 {
					count(&withdrawn, gate.Withdraw(t.Context(), refund.Agent, proposal.ID))
				}
				_, err = gate.Claim(t.Context(), refund.Agent, proposal.ID)
				count(&ran, err)
			})
		}
		racers.Wait()
		equal(t, []int32{decided.Load(), ran.Load() + withdrawn.Load()}, []int32{1, 1})
	}
	_, err := gateway.Verify(t.Context(), gates[0].Store())
	equal(t, err, nil)
}
