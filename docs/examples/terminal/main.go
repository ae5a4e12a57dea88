// An agent whose approver is the terminal. It plays a script, unless
// ANTHROPIC_API_KEY and ANTHROPIC_MODEL are set.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/agent/agenttest"
	"github.com/airlock/airlock/gateway/agent/model"
)

type order struct {
	ID string `json:"id"`
}

type refund struct {
	Order string `json:"order"`
	Cents int    `json:"cents" jsonschema:"the amount, in cents"`
}

func main() {
	ctx := context.Background()
	support, err := agent.New(ctx, agent.Config{
		Name:   "support",
		Model:  chooseModel(),
		System: "You are a careful support agent.",
		Tools: []agent.Tool{
			agent.Func("lookup_order", "Look up an order.", agent.Safe, func(_ context.Context, o order) (string, error) {
				return o.ID + " cost 4999 cents and arrived broken", nil
			}),
			agent.Func("issue_refund", "Refund an order.", agent.Sensitive, func(_ context.Context, r refund) (string, error) {
				return fmt.Sprintf("refunded %d cents of %s", r.Cents, r.Order), nil
			}),
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer support.Close()

	run, err := support.Run(ctx, "Refund order ord-42.")
	for err == nil && run.Status == agent.Suspended {
		askTheTerminal(ctx, support.Gate())
		run, err = support.Resume(ctx, run.ID)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(gateway.Visible(run.Output))
}

var input = bufio.NewScanner(os.Stdin)

func askTheTerminal(ctx context.Context, gate *gateway.Gate) {
	for _, req := range gate.Pending() {
		fmt.Println(gateway.VisibleLine(fmt.Sprintf("%s wants to %s %s", req.Call.Agent, req.Call.Tool, req.Call.Args)))
		fmt.Print("Type y, new arguments, or a reason to deny: ")
		input.Scan()
		decision := gateway.Decision{By: gateway.Approver{Name: "me", Via: "terminal"}}
		switch answer := strings.TrimSpace(input.Text()); {
		case strings.EqualFold(answer, "y"):
			decision.Approve = true
		case strings.HasPrefix(answer, "{"):
			decision.Approve, decision.Args = true, []byte(answer)
		default:
			decision.Reason = answer
		}
		if _, err := gate.Decide(ctx, req.ID, decision); err != nil {
			fmt.Println(err)
		}
	}
}

func chooseModel() agent.Model {
	if key, name := os.Getenv("ANTHROPIC_API_KEY"), os.Getenv("ANTHROPIC_MODEL"); key != "" && name != "" {
		return model.Anthropic{APIKey: key, Model: name}
	}
	return agenttest.Script{
		agenttest.Call("lookup_order", `{"id":"ord-42"}`),
		agenttest.Call("issue_refund", `{"order":"ord-42","cents":4999}`),
		agenttest.Echo,
	}
}
