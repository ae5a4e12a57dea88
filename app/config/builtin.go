package config

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/airlock/airlock/gateway/builtin"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/policy"
)

// builtinType is a provider's type, and by itself stands for a provider of that type.
const builtinType = "builtin"

type security struct {
	BlockedHosts []builtin.Host `yaml:"blocked_hosts"`
	AllowedLocal []builtin.Host `yaml:"allowed_local"`
	Limits       policy.Limits  `yaml:"limits"`
}

// An exposure says which agents have the REST routes for tools.
type exposure string

func (e *exposure) UnmarshalText(text []byte) error {
	if *e = exposure(text); !slices.Contains(e.choices(), string(text)) {
		return errors.New("expose_tools_api must be per-agent, all or none")
	}
	return nil
}

func (exposure) choices() []string { return []string{"per-agent", "all", "none", "true", "false"} }

func (p provider) checkBuiltin(name string) error {
	if !slices.Contains([]string{builtin.ExecProvider, builtin.HTTPProvider, builtin.AirlockProvider}, name) {
		return wrong(at("providers", name), "there is no built-in provider %q: there are exec, http and airlock", name)
	}
	if p.Type, p.Enabled, p.Agents = "", nil, nil; !reflect.ValueOf(p).IsZero() {
		return wrong(at("providers", name), "a built-in provider takes only type, enabled and agents: describe its tools under tool_overrides")
	}
	return nil
}

func (f *file) tools(c *Config) error {
	c.Network = builtin.Network{Blocked: f.Security.BlockedHosts, AllowedLocal: f.Security.AllowedLocal}
	c.limits, c.ToolsAPI = f.Security.Limits, map[string]bool{}
	for name, agent := range f.Agents {
		exposed := f.Server.ExposeToolsAPI
		c.ToolsAPI[name] = exposed == "all" || exposed == "true" || agent.ExposeToolsAPI && exposed != "none" && exposed != "false"
	}
	for _, name := range slices.Sorted(maps.Keys(f.Providers)) {
		for _, agent := range f.Providers[name].Agents {
			if _, known := f.Agents[agent]; !known {
				return wrong(at("providers", name, "agents"), "there is no agent %q: add it under agents, or remove it here", agent)
			}
		}
	}
	return c.limits.Check("security", "limits")
}

// owners returns the agents of each provider that names any.
func (f *file) owners() map[string][]string {
	owners := map[string][]string{}
	for name, p := range f.Providers {
		if p.Agents != nil {
			owners[name] = p.Agents
		}
	}
	return owners
}

// Limits returns an agent's own limits, or else the whole gate's.
func (c *Config) Limits(agent string) mcp.Limits {
	var none int64
	limits := c.Policy.Settings(agent).Limits.Or(c.limits)
	return mcp.Limits{Concurrent: int(*cmp.Or(limits.MaxConcurrentCalls, &none)), Timeout: time.Duration(*cmp.Or(limits.CallTimeoutMs, &none)) * time.Millisecond}
}
