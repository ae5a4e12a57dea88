package main

import (
	"context"
	"fmt"
	"iter"
	"os"
	"strings"
	"time"
)

// benchConfig times configs of two sizes, of which each agent has its own 200 patterns and 5 CEL rules.
func benchConfig(ctx context.Context, b *bench) error {
	for _, agents := range []int{10, 300} {
		var config strings.Builder
		config.WriteString("agents:\n")
		for agent := range agents {
			writeAgent(&config, agent)
		}
		what := fmt.Sprintf("Config of %d agents, %d KB: ", agents, config.Len()/1000)
		gate, err := b.startGate(ctx, config.String())
		if err != nil {
			return err
		}
		b.time(what+"start", time.Since(gate.started), 0)
		err = b.timeReload(ctx, what, gate)
		if gate.stop(); err != nil {
			return err
		}
	}
	return nil
}

func writeAgent(config *strings.Builder, agent int) {
	list := func(pattern string) string {
		items := make([]string, 50)
		for i := range items {
			items[i] = jsonString(fmt.Sprintf(pattern, agent, i))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	fmt.Fprintf(config, "  agent%d:\n    allow: %s\n    deny: %s\n    exec: {allow: %s, deny: %s}\n    rules:\n", agent,
		list("server%d/read_%d*"), list("server%d/drop_%d"), list("make target%d-%d *"), list("deploy%d --env prod%d *"))
	for i := range 5 {
		fmt.Fprintf(config, "      - {name: limit%d, tool: shop/refund, when: \"args.amount > %d && args.currency == 'EUR'\", verdict: ask}\n", i, 100*agent+i)
	}
}

func (b *bench) timeReload(ctx context.Context, what string, gate *gate) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	next, stop := iter.Pull2(gate.approver.Stream(ctx))
	defer stop()
	if _, err := awaitEvent(next, "ready"); err != nil {
		return err
	}
	health, err := gate.approver.Health(ctx)
	if err != nil {
		return err
	}
	saved := time.Now()
	if err := os.Chtimes(health.ConfigPath, saved, saved); err != nil {
		return err
	}
	message, err := awaitEvent(next, "activity")
	if err == nil && message.Event.Severity != "info" {
		err = fmt.Errorf("%s: %s", message.Event.Title, message.Event.Body)
	}
	b.time(what+"from saving it until it is in force", time.Since(saved), 0)
	return err
}
