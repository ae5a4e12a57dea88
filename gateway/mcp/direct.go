package mcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/airlock/airlock/gateway"
)

// ErrUnknownTool means that no upstream or local tool has the name that was called.
var ErrUnknownTool = errors.New("unknown tool")

// A Listing is a tool as one agent is shown it.
type Listing struct {
	// Tool is "provider/tool".
	Tool string
	// JSON is its entry in tools/list. It is shared, so do not change it.
	JSON json.RawMessage
}

// Tools returns what tools/list would.
func (g *Gateway) Tools(ctx context.Context, agent string) []Listing {
	var listings []Listing
	for _, listed := range g.list(ctx, agent) {
		name, _ := g.Resolve(listed.Name)
		encoded, _ := json.Marshal(listed)
		listings = append(listings, Listing{Tool: name, JSON: encoded})
	}
	return listings
}

// Call does what tools/call does, without MCP's framing. call.Tool is "provider/tool"
// or the name that clients know. It returns the tool's result, which may have
// isError, or else why there is none: [ErrUnknownTool], an error of the gate's, or
// the upstream's refusal.
func (g *Gateway) Call(ctx context.Context, call gateway.Call) (json.RawMessage, error) {
	if len(call.Args) == 0 {
		call.Args = []byte("{}")
	}
	if args, reason := CutReason(call.Args); reason != "" || len(args) != len(call.Args) {
		call.Args, call.Reason = args, reason
	}
	result, err := g.call(ctx, call, nil, new(reply))
	if err == nil && !result.isResult() {
		return nil, result.err()
	}
	return result.value, err
}
