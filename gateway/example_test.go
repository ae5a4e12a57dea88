package gateway_test

import (
	"context"
	"fmt"
	"log"

	"github.com/airlock/airlock/gateway"
)

func Example() {
	ctx := context.Background()
	gate, err := gateway.New(ctx, gateway.Config{}) // in memory; every call needs approval
	if err != nil {
		log.Fatal(err)
	}
	defer gate.Close()
	approve := gateway.OnHold(func(id string) { // this is where you would ask a person
		_, _ = gate.Decide(ctx, id, gateway.Decision{Approve: true, By: gateway.Approver{Name: "me"}})
	})
	cmd, err := gate.Ask(ctx, gateway.Call{Agent: "support", Tool: "issue_refund", Args: []byte(`{"cents":4999}`)}, approve)
	if err != nil {
		log.Fatal(err) // blocked, denied or timed out
	}
	_ = cmd.Run(ctx, func(_ context.Context, call gateway.Call) error {
		fmt.Printf("refunding %s\n", call.Args)
		return nil
	})
	// Output: refunding {"cents":4999}
}
