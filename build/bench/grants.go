package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/airlock/airlock/gateway"
)

// benchGrants times the library on SQLite with few grants and with many.
func benchGrants(ctx context.Context, b *bench) error {
	byName := func(call gateway.Call) gateway.Verdict {
		return gateway.Verdict{Action: gateway.Ask, Causes: []gateway.Cause{{Rule: "default", Scope: gateway.Scope{Kind: gateway.ScopeTool, Value: call.Tool}}}}
	}
	gate, closeGate, err := b.openSQLiteGate(ctx, byName)
	if err != nil {
		return err
	}
	defer closeGate()
	by, made := gateway.Approver{Name: "bench"}, 0
	grant := func(uses int) (gateway.Call, error) {
		made++
		call := gateway.Call{Agent: "bench", Tool: fmt.Sprint("server/tool", made)}
		_, err := gate.GrantTool(call.Agent, call.Tool, time.Hour, uses, by)
		return call, err
	}
	for _, grants := range []int{10, 2000} {
		for made < grants {
			if _, err := grant(0); err != nil {
				return err
			}
		}
		unlimited, err := grant(0)
		counted, countedErr := grant(1000)
		if err := errors.Join(err, countedErr); err != nil {
			return err
		}
		what := fmt.Sprintf("With %d grants: ", grants)
		err = errors.Join(
			b.median(what+"a call that the newest allows", 200, func() error { return askAndRun(ctx, gate, unlimited) }),
			b.median(what+"a call that takes one of a grant's uses", 50, func() error { return askAndRun(ctx, gate, counted) }),
			b.median(what+"revoking one", 5, func() error { return gate.Revoke(gate.Grants()[0].ID, by) }),
		)
		if err != nil {
			return err
		}
	}
	return nil
}
