package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
)

func TestLocalToolsAreListedAndJudged(t *testing.T) {
	f := newFixture(t)
	f.SetLocalTools([]mcp.LocalTool{{
		Name: "own/say", Description: "Says it back", InputSchema: []byte(`{"type":"object"}`),
		Run: func(_ context.Context, call gateway.Call) (json.RawMessage, error) {
			return mcp.TextResult(call.Agent + " " + call.Tool + " " + string(call.Args)), nil
		},
	}})
	contains(t, listed(t, f.client("2025-11-25", nil))["own_say"].Description, "Says it back")
	if !slices.ContainsFunc(f.Tools(t.Context(), "coder"), func(l mcp.Listing) bool { return l.Tool == "own/say" }) {
		t.Error("Tools leaves it out")
	}
	held := f.post(callOf("own_say", `{"a":"hold"}`))
	f.decide(gateway.Decision{Approve: true, Args: []byte(`{"a":2}`)})
	contains(t, held.rest(), `coder own/say {\"a\":2}`)

	result, err := f.Call(t.Context(), gateway.Call{Agent: "coder", Tool: "up/echo"})
	check(t, err)
	contains(t, string(result), "echo {}")
	if _, err := f.Call(t.Context(), gateway.Call{Agent: "coder", Tool: "up_secret"}); !errors.Is(err, gateway.ErrBlocked) {
		t.Errorf("got %v, want a denial", err)
	}
}
