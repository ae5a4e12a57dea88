package main

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/sqlite"
)

const (
	libraryRounds = 31
	libraryCalls  = 10_000
)

// benchLibrary times an allowed call on the memory store, from Ask to the end of Run.
func benchLibrary(ctx context.Context, b *bench) error {
	var rounds []time.Duration
	for range libraryRounds {
		took, err := timeAllowedCalls(ctx)
		if err != nil {
			return err
		}
		rounds = append(rounds, took/libraryCalls)
	}
	b.time("Allowed in-process call, with its two audit records", percentile(rounds, 50), 5*time.Microsecond)

	inMemory, err := gateway.New(ctx, gateway.Config{Settings: gateway.Settings{Policy: allowLookups()}})
	if err != nil {
		return err
	}
	defer inMemory.Close()
	onDisk, closeGate, err := b.openSQLiteGate(ctx, allowLookups())
	if err != nil {
		return err
	}
	defer closeGate()
	for _, p := range payloads {
		call := gateway.Call{Agent: "support", Tool: "lookup_order", Args: []byte(writeArgs(p.size))}
		err := errors.Join(
			b.median("Allowed in-process call, "+p.name+", in memory", p.runs, func() error { return askAndRun(ctx, inMemory, call) }),
			b.median("Allowed in-process call, "+p.name+", on SQLite", p.runs, func() error { return askAndRun(ctx, onDisk, call) }),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func allowLookups() gateway.Policy {
	return gateway.Rules(gateway.Rule{Name: "reads", Match: gateway.Tools("lookup_*"), Action: gateway.Allow})
}

func (b *bench) openSQLiteGate(ctx context.Context, policy gateway.Policy) (_ *gateway.Gate, closeGate func(), _ error) {
	store, err := sqlite.Open(ctx, filepath.Join(b.dir, rand.Text()+".db"))
	if err != nil {
		return nil, nil, err
	}
	gate, err := gateway.New(ctx, gateway.Config{Store: store, Sole: true, Settings: gateway.Settings{Policy: policy}})
	if err != nil {
		return nil, nil, errors.Join(err, store.Close())
	}
	return gate, func() { gate.Close(); store.Close() }, nil
}

func askAndRun(ctx context.Context, gate *gateway.Gate, call gateway.Call) error {
	cmd, err := gate.Ask(ctx, call)
	if err != nil {
		return err
	}
	return cmd.Run(ctx, func(context.Context, gateway.Call) error { return nil })
}

func timeAllowedCalls(ctx context.Context) (time.Duration, error) {
	gate, err := gateway.New(ctx, gateway.Config{Settings: gateway.Settings{Policy: allowLookups()}})
	if err != nil {
		return 0, err
	}
	defer gate.Close()
	call := gateway.Call{Agent: "support", Tool: "lookup_order", Args: []byte(`{"order":"ord-42","items":true}`)}
	start := time.Now()
	for range libraryCalls {
		if err := askAndRun(ctx, gate, call); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}
