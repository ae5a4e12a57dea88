// Package builtin has the tools that the gate runs itself: a shell, HTTP requests,
// and ways for an agent to reach its person. docs/builtin-tools.md describes them.
package builtin

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
)

// The providers that can be built in.
const (
	ExecProvider    = "exec"
	HTTPProvider    = "http"
	AirlockProvider = "airlock"
)

// newTool gives run its arguments as an A. One that A lacks is refused, since
// the policy or the approver may have counted on it.
func newTool[A any](name, description, schema string, run func(context.Context, gateway.Call, A) (any, error)) mcp.LocalTool {
	return mcp.LocalTool{
		Name: name, Description: description, InputSchema: json.RawMessage(strings.ReplaceAll(schema, "\n", "")),
		Run: func(ctx context.Context, call gateway.Call) (json.RawMessage, error) {
			var args A
			if err := jsonv2.Unmarshal(call.Args, &args, jsonv2.RejectUnknownMembers(true)); err != nil {
				return nil, fmt.Errorf("the arguments do not fit the schema of %s: %w", name, err)
			}
			result, err := run(ctx, call, args)
			if err != nil {
				return nil, err
			}
			data, err := jsonv2.Marshal(result, jsontext.AllowInvalidUTF8(true), jsonv2.Deterministic(true))
			return mcp.DataResult(data), err
		},
	}
}

// timeoutOf returns what the agent asked for, which can only be less than the ceiling.
func timeoutOf(askedMs float64, ceiling time.Duration) time.Duration {
	if askedMs >= 1 && askedMs < float64(ceiling.Milliseconds()) {
		return time.Duration(askedMs) * time.Millisecond
	}
	return ceiling
}
