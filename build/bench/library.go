package main

import (
	"context"
	"time"

	"github.com/airlock/airlock/gateway"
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
	return nil
}

func timeAllowedCalls(ctx context.Context) (time.Duration, error) {
	gate, err := gateway.New(ctx, gateway.Config{Settings: gateway.Settings{
		Policy: gateway.Rules(gateway.Rule{Name: "reads", Match: gateway.Tools("lookup_*"), Action: gateway.Allow}),
	}})
	if err != nil {
		return 0, err
	}
	defer gate.Close()
	call := gateway.Call{Agent: "support", Tool: "lookup_order", Args: []byte(`{"order":"ord-42","items":true}`)}
	start := time.Now()
	for range libraryCalls {
		cmd, err := gate.Ask(ctx, call)
		if err == nil {
			err = cmd.Run(ctx, func(context.Context, gateway.Call) error { return nil })
		}
		if err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}
