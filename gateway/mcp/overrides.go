package mcp

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// SetAliases gives tools second names. targets maps each alias to a "provider/tool".
// A call keeps the alias as its name, so policy must judge it as its target's.
func (g *Gateway) SetAliases(targets map[string]string) {
	g.mu.Lock()
	g.aliases = maps.Clone(targets)
	g.mu.Unlock()
	g.refresh()
}

// withAliases hides any tool that has an alias's name, since it would be judged as another.
func (c *catalog) withAliases(tools []*tool) []*tool {
	tools = slices.DeleteFunc(tools, func(t *tool) bool { return c.aliases[t.fullName] != "" })
	for _, name := range slices.Sorted(maps.Keys(c.aliases)) {
		at := slices.IndexFunc(tools, func(t *tool) bool { return t.fullName == c.aliases[name] })
		if at < 0 {
			continue
		}
		target := tools[at]
		alias := *target
		alias.fullName, alias.name = name, aliasName(name)
		alias.listing = sync.OnceValue(func() listing { return listingOf(target.listing().entry, alias.name) })
		tools = append(tools, &alias)
	}
	return tools
}

func aliasName(alias string) string {
	name := legal(alias)
	if suffix := "_" + mark(alias); len(name) > maxNameLength {
		return name[:maxNameLength-len(suffix)] + suffix
	}
	return name
}

// unaliased returns the target if name is an alias, in either spelling, and otherwise name.
func (c *catalog) unaliased(name string) string {
	for alias, target := range c.aliases {
		if name == alias || !strings.Contains(name, "/") && name == aliasName(alias) {
			return target
		}
	}
	return name
}

// listingFor is a tool's listing with the description that the agent is to see.
func (g *Gateway) listingFor(agent string, t *tool) listing {
	if g.config.Describe == nil {
		return t.listing()
	}
	describe := g.config.Describe(agent, t.fullName)
	if describe == nil {
		return t.listing()
	}
	fields, _ := parseLenient(t.listing().entry)
	return listingOf(fields.with("description", appendString(nil, describe(fields.text("description")))), t.name)
}
