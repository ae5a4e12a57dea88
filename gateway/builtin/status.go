package builtin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway"
)

type statusArgs struct {
	Provider string `json:"provider"`
}

// A providerStatus leaves out why an upstream is down, which may tell of its secrets.
type providerStatus struct {
	ID        string `json:"id"`
	Status    string `json:"status"`
	ToolCount int    `json:"toolCount"`
}

type statusResult struct {
	GeneratedAt time.Time        `json:"generatedAt"`
	AgentID     string           `json:"agentId"`
	Providers   []providerStatus `json:"providers"`
	Summary     struct {
		Providers int `json:"providers"`
		Down      int `json:"down"`
		Tools     int `json:"tools"`
		Pending   int `json:"pending"`
	} `json:"summary"`
}

func (d *Desk) status(ctx context.Context, call gateway.Call, args statusArgs) (any, error) {
	tools, states := map[string]int{}, map[string]string{}
	for _, listed := range d.MCP.Tools(ctx, call.Agent) {
		provider, _, _ := strings.Cut(listed.Tool, "/")
		tools[provider]++
	}
	for _, upstream := range d.MCP.Health() {
		states[upstream.Name] = upstream.State
		// One that never came up has no tools to be seen by.
		if tools[upstream.Name] == 0 && d.Lists(call.Agent, upstream.Name+"/") {
			tools[upstream.Name] = 0
		}
	}
	result := statusResult{GeneratedAt: time.Now().UTC(), AgentID: call.Agent}
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		if args.Provider != "" && args.Provider != name {
			continue
		}
		result.Providers = append(result.Providers, providerStatus{name, cmp.Or(states[name], "ok"), tools[name]})
		result.Summary.Providers++
		result.Summary.Tools += tools[name]
		if states[name] == "down" {
			result.Summary.Down++
		}
	}
	for _, request := range d.Gate.Pending() {
		if request.Call.Agent == call.Agent {
			result.Summary.Pending++
		}
	}
	return result, nil
}
