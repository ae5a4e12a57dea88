// A run that pauses in one process and goes on in another. Each command is a
// process of its own, and all that they share is runs.db.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/agent/agenttest"
	"github.com/airlock/airlock/gateway/store/sqlite"
)

const usage = `usage: resume start | approve REQUEST | finish RUN | serve | settle RUN WHAT-HAPPENED`

type refund struct {
	Cents int `json:"cents"`
}

func issueRefund(ctx context.Context, r refund) (string, error) {
	fmt.Println("calling the bank, with the idempotency key", agent.CallID(ctx))
	return fmt.Sprintf("refunded %d cents", r.Cents), nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	store, err := sqlite.Open(ctx, "runs.db") // or redis.Open(ctx, url), across machines
	if err != nil {
		return err
	}
	defer store.Close()
	support, err := agent.New(ctx, agent.Config{
		Name:  "support",
		Model: agenttest.Script{agenttest.Call("issue_refund", `{"cents":4999}`), agenttest.Echo},
		Tools: []agent.Tool{agent.Func("issue_refund", "Refund an order.", agent.Sensitive, issueRefund)},
		Gate:  gateway.Config{Store: store, Settings: gateway.Settings{Timeout: gateway.NoTimeout}},
		OnEvent: func(event agent.Event, run agent.Run) {
			fmt.Println(event.Kind, run.ID, event.Request, gateway.Visible(run.Output))
		},
	})
	if err != nil {
		return err
	}
	defer support.Close()

	switch {
	case len(args) == 1 && args[0] == "start":
		_, err = support.Run(ctx, "Refund order ord-42.")
	case len(args) == 2 && args[0] == "approve":
		_, err = support.Gate().Decide(ctx, args[1], gateway.Decision{Approve: true, By: gateway.Approver{Name: "me"}})
	case len(args) == 2 && args[0] == "finish":
		_, err = support.Finish(ctx, args[1])
	case len(args) == 1 && args[0] == "serve":
		support.Serve(ctx)
	case len(args) == 3 && args[0] == "settle":
		err = support.Settle(ctx, args[1], args[2], nil)
	default:
		err = errors.New(usage)
	}
	return err
}
