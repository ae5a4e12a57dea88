package storetest

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
)

func trim(t *testing.T, store gateway.Store) {
	ctx := t.Context()
	gate, err := gateway.New(ctx, gateway.Config{Store: store, Name: "gate", Sole: true, Settings: gateway.Settings{
		Policy: gateway.Rules(gateway.Rule{Name: "reads", Match: gateway.Tools("read"), Action: gateway.Allow}),
	}})
	equal(t, err, nil)
	defer gate.Close()
	propose := func(tool string, decision *gateway.Decision) string {
		proposal, err := gate.Propose(ctx, gateway.Call{Agent: "a", Tool: tool, Args: []byte(`{"text":"` + strings.Repeat("long ", 1000) + `"}`)})
		if err == nil && decision != nil {
			decision.By.Name = "ada"
			_, err = gate.Decide(ctx, proposal.ID, *decision)
		}
		equal(t, err, nil)
		return proposal.ID
	}
	claim := func(id string) *gateway.ApprovedCommand {
		command, err := gate.Claim(ctx, "a", id)
		equal(t, err, nil)
		return command
	}
	var gone []string
	for range 20 {
		gone = append(gone, propose("write", &gateway.Decision{}), propose("read", nil))
		equal(t, claim(gone[len(gone)-1]).Run(ctx, func(context.Context, gateway.Call) error { return nil }), nil)
	}
	pending, unclaimed, running := propose("write", nil), propose("write", &gateway.Decision{Approve: true}), propose("write", &gateway.Decision{Approve: true})
	claim(running)
	endsLater := propose("write", nil)
	old, err := gateway.Verify(ctx, store)
	equal(t, err, nil)
	equal(t, gate.Withdraw(ctx, "a", endsLater), nil)

	equal(t, gateway.Trim(ctx, store, old.Seq), nil)
	start, err := gateway.LogStart(ctx, store)
	equal(t, []any{start, err}, []any{old.Head(), nil})
	_, err = gateway.Verify(ctx, store, old.Head())
	equal(t, err, nil)
	var events, history []string
	for entry, err := range store.Log(ctx, gateway.LogQuery{}) {
		equal(t, err, nil)
		events = append(events, entry.Event())
	}
	equal(t, events, []string{"cancelled", "trimmed"})
	for req, err := range store.History(ctx, gateway.HistoryQuery{}) {
		equal(t, err, nil)
		history = append(history, req.ID)
	}
	equal(t, history, []string{endsLater, running, unclaimed})
	for _, id := range gone {
		_, err := store.Request(ctx, id)
		equal(t, err, gateway.ErrNotFound)
	}
	_, err = store.Request(ctx, pending)
	equal(t, err, nil)

	commit(t, store, gateway.Change{DropThrough: old.Seq + 1}, nil)
	_, err = gateway.Verify(ctx, store)
	equal(t, errors.Is(err, gateway.ErrBroken), true)
}
