package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A resource keeps its URI, which tools' results refer to. Only if an earlier
// upstream lists the same one does it get this in front.
func (p *provider) uriPrefix() string { return "airlock:" + legal(p.name) + "-" + mark(p.name) + "/" }

func (g *Gateway) listResources(ctx context.Context, c *caller, _ object) (answer, error) {
	return listResult("resources", g.resourceEntries(ctx, c.agent, methodListResources, "uri")), nil
}

func (g *Gateway) listTemplates(ctx context.Context, c *caller, _ object) (answer, error) {
	return listResult("resourceTemplates", g.resourceEntries(ctx, c.agent, methodListTemplates, "uriTemplate")), nil
}

func (g *Gateway) resourceEntries(ctx context.Context, agent, method, key string) (entries [][]byte) {
	providers, owners := usable(g.catalog.Load().providers, agent, methodRead), map[string]*provider{}
	for i, listed := range listedBy(ctx, providers, method, true) {
		for _, entry := range listed {
			uri := entry.text(key)
			if owner := owners[uri]; owner != nil && owner != providers[i] {
				uri = providers[i].uriPrefix() + uri
			}
			owners[uri], entries = providers[i], append(entries, entry.with(key, appendString(nil, uri)))
		}
	}
	return entries
}

// findResource returns the upstream that a URI or template belongs to, and what that knows it by.
func (g *Gateway) findResource(ctx context.Context, agent, uri string) (*provider, string, error) {
	all := g.catalog.Load().providers
	for _, p := range all {
		if own, ok := strings.CutPrefix(uri, p.uriPrefix()); ok {
			return p, own, nil
		}
	}
	providers := slices.DeleteFunc(usable(all, agent, methodRead), func(p *provider) bool {
		link := p.current().link
		return link != nil && link.offers.Resources == nil
	})
	if len(providers) == 1 && uri != "" {
		return providers[0], uri, nil
	}
	for _, fresh := range []bool{false, true} {
		if p := closest(ctx, providers, uri, fresh); p != nil {
			return p, uri, nil
		}
	}
	data, _ := json.Marshal(map[string]string{"uri": uri})
	return nil, "", &jsonrpc.Error{Code: codeNoResource, Message: fmt.Sprintf("no upstream that this agent may read has the resource %.128q", uri), Data: data}
}

// closest prefers the upstream that lists uri, then the one whose template has the
// longest fixed start in common with it. Once the lists are fresh, it settles for the
// only one that lists anything of that scheme, as for a link in a tool's result.
func closest(ctx context.Context, providers []*provider, uri string, fresh bool) (best *provider) {
	scheme, _, _ := strings.Cut(uri, ":")
	ofScheme, longest := map[*provider]bool{}, 0
	for _, list := range [][2]string{{methodListResources, "uri"}, {methodListTemplates, "uriTemplate"}} {
		for i, listed := range listedBy(ctx, providers, list[0], fresh) {
			for _, entry := range listed {
				known := entry.text(list[1])
				if known == uri {
					return providers[i]
				}
				if start, _, varies := strings.Cut(known, "{"); varies && len(start) > longest && strings.HasPrefix(uri, start) {
					best, longest = providers[i], len(start)
				}
				if strings.HasPrefix(known, scheme+":") {
					ofScheme[providers[i]] = true
				}
			}
		}
	}
	if best == nil && fresh && len(ofScheme) == 1 {
		for best = range ofScheme {
			break
		}
	}
	return best
}

func (g *Gateway) readResource(ctx context.Context, c *caller, params object) (answer, error) {
	p, own, err := g.findResource(ctx, c.agent, params.text("uri"))
	if err != nil {
		return answer{}, err
	}
	return g.relay(ctx, c, p, methodRead, params.with("uri", appendString(nil, own)))
}
