// Rules, capabilities and an adapter, inside a loop of your own.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/toolcall"
)

func main() {
	ctx := context.Background()
	gate, err := gateway.New(ctx, gateway.Config{Settings: gateway.Settings{
		Capabilities: map[string][]string{"support": {"lookup_*", "issue_refund"}},
		Policy: gateway.Rules(
			gateway.Rule{Name: "reads", Match: gateway.Tools("lookup_*"), Action: gateway.Allow},
			gateway.Rule{Name: "cap", Match: overTheCap, Action: gateway.Deny, Reason: "refunds stop at $500"},
		),
		Timeout: time.Second,
	}})
	if err != nil {
		log.Fatal(err)
	}
	defer gate.Close()
	for _, block := range []string{
		`{"type":"tool_use","id":"t1","name":"lookup_order","input":{"order":"ord-42"}}`,
		`{"type":"tool_use","id":"t2","name":"issue_refund","input":{"cents":90000}}`,
		`{"type":"tool_use","id":"t3","name":"issue_refund","input":{"cents":4999}}`,
		`{"type":"tool_use","id":"t4","name":"delete_account","input":{}}`,
	} {
		fmt.Printf("%s\n", answer(ctx, gate, []byte(block)))
	}
}

func overTheCap(call gateway.Call) bool {
	var args struct{ Cents int }
	return call.Tool == "issue_refund" && (json.Unmarshal(call.Args, &args) != nil || args.Cents > 500_00)
}

// answer turns a tool_use block into its tool_result block.
func answer(ctx context.Context, gate *gateway.Gate, block []byte) json.RawMessage {
	use, err := toolcall.Parse(toolcall.Anthropic, block)
	if err != nil {
		return use.Failure(err)
	}
	cmd, err := gate.Ask(ctx, use.Call("support"))
	if err != nil {
		return use.Failure(err)
	}
	var output string
	err = cmd.Run(ctx, func(_ context.Context, call gateway.Call) error {
		output = fmt.Sprintf("ran %s with %s", call.Tool, call.Args)
		return nil
	})
	if err != nil {
		return use.Failure(err)
	}
	return use.Result(output)
}
