package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"time"
)

const (
	manyUpstreams = 50
	toolsOfEach   = 100
	listings      = 50
	starts        = 5
)

// benchCatalog times a gate with many upstreams, all but one of which take a while to start.
func benchCatalog(ctx context.Context, b *bench) error {
	var toFirstAnswer []time.Duration
	for range starts {
		gate, err := b.startCrowdedGate(ctx)
		if err != nil {
			return err
		}
		err = gate.callWrite(ctx)
		toFirstAnswer = append(toFirstAnswer, time.Since(gate.started))
		if err == nil && len(toFirstAnswer) == starts {
			err = b.timeLists(ctx, gate)
		}
		if gate.stop(); err != nil {
			return err
		}
	}
	b.time(fmt.Sprintf("Start to first answer, %d upstreams still starting", manyUpstreams-1), percentile(toFirstAnswer, 50), 100*time.Millisecond)
	return nil
}

func (b *bench) startCrowdedGate(ctx context.Context) (*gate, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	env := fmt.Sprintf(`{%s: "%d"}`, upstreamVariable, toolsOfEach)
	var config strings.Builder
	fmt.Fprintf(&config, "providers:\n  files: {type: stdio, command: %q, env: %s}\n", self, env)
	for i := range manyUpstreams - 1 {
		fmt.Fprintf(&config, "  slow%d: {type: stdio, command: sh, args: [-c, 'sleep 3; exec \"$0\"', %q], env: %s}\n", i, self, env)
	}
	return b.startGate(ctx, config.String()+`agents: {bench: {token: "${AGENT_TOKEN}", allow: [files/write], default: ask}}`)
}

func (b *bench) timeLists(ctx context.Context, gate *gate) error {
	var took []time.Duration
	var list bytes.Buffer
	for deadline := time.Now().Add(time.Minute); len(took) < listings; {
		began := time.Now()
		if err := gate.post(ctx, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, &list); err != nil {
			return err
		}
		elapsed := time.Since(began)
		if tools := bytes.Count(list.Bytes(), []byte(`"inputSchema"`)); tools == manyUpstreams*toolsOfEach {
			took = append(took, elapsed)
		} else if began.After(deadline) {
			return fmt.Errorf("only %d tools were listed", tools)
		}
	}
	b.time(fmt.Sprintf("tools/list, %d tools in %.1f MB: p50", manyUpstreams*toolsOfEach, float64(list.Len())/1e6), percentile(took, 50), 20*time.Millisecond)
	return nil
}
