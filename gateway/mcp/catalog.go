package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// A catalog is the table of tools at one moment. It never changes.
type catalog struct {
	providers []*provider      // by name
	names     []string         // of the providers, those of local tools among them
	tools     []*tool          // by provider, then in the upstream's order
	byName    map[string]*tool // by the name that clients know, and by "provider/tool"
	aliases   map[string]string
	lists     sync.Map // each agent's *toolList, made on first use
}

type tool struct {
	provider *provider // nil for a local tool
	local    *LocalTool
	ownName  string // as the upstream knows it
	fullName string // "provider/tool", as policy knows it
	name     string // as clients know it
	change   string // see [offered.change]

	listing func() listing
	schema  func() *jsonschema.Resolved
	mirrors func() *mirrors
}

// newTool puts off all reading of the definition, since most tools are never called.
func newTool(provider, name string, d definition) *tool {
	t := &tool{ownName: d.Name, fullName: provider + "/" + d.Name, name: name}
	t.listing = sync.OnceValue(func() listing { return listingOf(d.JSON, name) })
	t.schema = sync.OnceValue(func() *jsonschema.Resolved { return compileSchema(t.listing().inputSchema) })
	t.mirrors = sync.OnceValue(func() *mirrors { return mirrorsIn(t.listing().inputSchema) })
	return t
}

// newCatalog needs the gateway's lock.
func newCatalog(providers []*provider, locals []LocalTool, aliases map[string]string) *catalog {
	slices.SortFunc(providers, func(a, b *provider) int { return cmp.Compare(a.name, b.name) })
	c := &catalog{providers: providers, aliases: aliases}
	for _, local := range locals {
		provider, _, _ := strings.Cut(local.Name, "/")
		c.names = append(c.names, provider)
	}
	for _, p := range providers {
		c.names = append(c.names, p.name)
	}
	var tools []*tool
	for _, local := range locals {
		provider, own, _ := strings.Cut(local.Name, "/")
		t := newTool(provider, exposedNames(provider, []string{own}, c.names)[0], local.definition(own))
		t.local, tools = &local, append(tools, t)
	}
	for _, p := range providers {
		tools = append(tools, p.tools(c.names)...)
	}
	c.byName = make(map[string]*tool, 2*len(tools))
	for _, t := range c.withAliases(tools) {
		if c.byName[t.name] == nil && c.byName[t.fullName] == nil {
			c.tools, c.byName[t.name], c.byName[t.fullName] = append(c.tools, t), t, t
		}
	}
	return c
}

// A section is one upstream's part of the catalog, kept while what it was made from stays the same.
type section struct {
	offer *offer
	names []string
	tools []*tool
}

func (p *provider) tools(providers []string) []*tool {
	offer := p.offer.Load()
	if offer == nil || offer == p.section.offer && slices.Equal(providers, p.section.names) {
		return p.section.tools
	}
	own := make([]string, len(offer.tools))
	for i, t := range offer.tools {
		own[i] = t.Name
	}
	p.section = section{offer: offer, names: providers}
	for i, name := range p.namesOf(own, providers) {
		t := newTool(p.name, name, offer.tools[i].definition)
		t.provider, t.change = p, offer.tools[i].change()
		p.section.tools = append(p.section.tools, t)
	}
	return p.section.tools
}

// find returns the tool that clients know by name, waiting if its upstream is still starting.
func (g *Gateway) find(ctx context.Context, name string) (*tool, error) {
	tools := g.catalog.Load()
	if found := tools.byName[name]; found != nil {
		return found, nil
	}
	why := fmt.Errorf("%w %.128q", ErrUnknownTool, name)
	for _, p := range tools.candidates(tools.unaliased(name)) {
		if _, err := p.awaitLink(ctx); err != nil {
			why = err
		}
		if found := g.catalog.Load().byName[name]; found != nil {
			return found, nil
		}
	}
	return nil, why
}

// candidates returns the providers that a name could come from, the one with no prefix last.
func (c *catalog) candidates(name string) []*provider {
	var prefixed, bare []*provider
	for _, p := range c.providers {
		if p.upstream.NoPrefix {
			bare = append(bare, p)
		} else if p.mayHave(name) {
			prefixed = append(prefixed, p)
		}
	}
	return append(prefixed, bare...)
}

// connect looks the provider up again, since a reload may have replaced it while a call was held.
func (g *Gateway) connect(ctx context.Context, name string) (*link, error) {
	for _, p := range g.catalog.Load().providers {
		if p.name == name {
			return p.awaitLink(ctx)
		}
	}
	return nil, fmt.Errorf("the call was not run: upstream %q was removed", name)
}
