package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/mobileapi"
)

const (
	heldCalls = 500
	// upstreamVariable makes this program the MCP server behind the gate, with that many tools.
	upstreamVariable = "AIRLOCK_BENCH_UPSTREAM"
)

func serveUpstream() error {
	server := sdk.NewServer(&sdk.Implementation{Name: "bench", Version: "1"}, nil)
	tools, _ := strconv.Atoi(os.Getenv(upstreamVariable))
	schema := json.RawMessage(`{"type":"object","required":["path"],"properties":{` +
		`"path":{"type":"string","description":"The file to write."},"content":{"type":"string","description":"What it is to hold."}}}`)
	for i := range tools {
		tool := &sdk.Tool{Name: "write" + strings.TrimPrefix(strconv.Itoa(i), "0"), Description: "Write a file, replacing all that it held.", InputSchema: schema}
		server.AddTool(tool, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "written"}}}, nil
		})
	}
	return server.Run(context.Background(), &sdk.StdioTransport{})
}

// startHoldingGate starts a gate that holds [gate.callWrite], with more config and channels.
func (b *bench) startHoldingGate(ctx context.Context, more string, channels ...string) (*gate, error) {
	return b.startFilesGate(ctx, `agents: {bench: {token: "${AGENT_TOKEN}", ask: [files/write]}}`+"\n"+more, channels...)
}

// startFilesGate starts a gate with this program behind it, as the provider "files".
func (b *bench) startFilesGate(ctx context.Context, config string, channels ...string) (*gate, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return b.startGate(ctx, fmt.Sprintf("providers: {files: {type: stdio, command: %q, env: {%s: \"1\"}}}\n", self, upstreamVariable)+config, channels...)
}

func benchHeld(ctx context.Context, b *bench) error {
	gate, err := b.startHoldingGate(ctx, "")
	if err != nil {
		return err
	}
	defer gate.stop()
	toEvent, toResult, err := gate.timeHeld(ctx, gate.approver, heldCalls)
	if err != nil {
		return err
	}
	b.time("Held call to its event: p50", percentile(toEvent, 50), 0)
	b.time("Held call to its event: p99", percentile(toEvent, 99), 20*time.Millisecond)
	b.time("Decision to the call's result: p50", percentile(toResult, 50), 0)
	b.time("Decision to the call's result: p99", percentile(toResult, 99), 0)
	return nil
}

// timeHeld times a held call's two waits on the gate, as agent and approver see them.
func (g *gate) timeHeld(ctx context.Context, approver *mobileapi.Client, calls int) (toEvent, toResult []time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	next, stop := iter.Pull2(g.approver.Stream(ctx))
	defer stop()
	if _, err := awaitEvent(next, "ready"); err != nil {
		return nil, nil, err
	}

	for range 1 + calls {
		answered, called := make(chan error, 1), time.Now()
		var finished time.Time
		go func() {
			err := g.callWrite(ctx)
			finished = time.Now()
			answered <- err
		}()
		event, err := awaitEvent(next, "new")
		if err != nil {
			return nil, nil, fmt.Errorf("%w (the call: %w)", err, <-answered)
		}
		seen := time.Now()
		if _, err := approver.Decide(ctx, event.Request.ID, mobileapi.Decision{Decision: "approved"}); err != nil {
			return nil, nil, err
		}
		if err := <-answered; err != nil {
			return nil, nil, err
		}
		toEvent, toResult = append(toEvent, seen.Sub(called)), append(toResult, finished.Sub(seen))
	}
	return toEvent[1:], toResult[1:], nil // the first call waited for the upstream to start
}

func awaitEvent(next func() (mobileapi.Message, error, bool), kind string) (mobileapi.Message, error) {
	for {
		if message, err, _ := next(); err != nil || message.Type == kind {
			return message, err
		}
	}
}

func (g *gate) callWrite(ctx context.Context) error {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"files_write","arguments":{"path":"notes.txt","content":"hello"}}}`
	var body bytes.Buffer
	err := g.post(ctx, call, &body)
	if err == nil && !strings.Contains(body.String(), "written") {
		return fmt.Errorf("the call did not run: %s", &body)
	}
	return err
}

// post sends an MCP message, and leaves the response in body.
func (g *gate) post(ctx context.Context, message string, body *bytes.Buffer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, g.agentURL+"/agents/bench/mcp", strings.NewReader(message))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+g.agentToken)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	body.Reset()
	_, err = body.ReadFrom(res.Body)
	return err
}
