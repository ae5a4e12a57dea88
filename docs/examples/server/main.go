// A library gate whose requests appear in Airlock's menu bar, dashboard and phone app.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/callapi"
)

func main() {
	ctx := context.Background()
	gate, err := gateway.New(ctx, gateway.Config{
		Backend: &callapi.Client{URL: os.Getenv("AIRLOCK_URL"), Token: os.Getenv("AIRLOCK_TOKEN")},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer gate.Close()
	cmd, err := gate.Ask(ctx, gateway.Call{Agent: "support", Tool: "issue_refund", Args: []byte(`{"order":"ord-42","cents":4999}`)})
	if err == nil {
		err = cmd.Run(ctx, func(_ context.Context, call gateway.Call) error {
			_, err := fmt.Printf("refunding %s\n", call.Args)
			return err
		})
	}
	if err != nil {
		fmt.Println("not refunded:", err)
	}
}
