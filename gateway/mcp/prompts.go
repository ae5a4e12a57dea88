package mcp

import (
	"context"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/airlock/airlock/gateway"
)

func (g *Gateway) listPrompts(ctx context.Context, c *caller, _ object) (answer, error) {
	tools := g.catalog.Load()
	providers := usable(tools.providers, c.agent, methodGetPrompt)
	var entries [][]byte
	for i, prompts := range listedBy(ctx, providers, methodListPrompts, true) {
		for j, name := range providers[i].namesOf(namesIn(prompts), tools.names) {
			entries = append(entries, prompts[j].with("name", appendString(nil, name)))
		}
	}
	return listResult("prompts", entries), nil
}

func namesIn(entries []object) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.text("name")
	}
	return names
}

// findPrompt returns a prompt's upstream, and its name there.
func (g *Gateway) findPrompt(ctx context.Context, name string) (*provider, string, error) {
	tools := g.catalog.Load()
	for _, fresh := range []bool{false, true} {
		for _, p := range tools.candidates(name) {
			own := namesIn(p.listed(ctx, methodListPrompts, fresh))
			if i := slices.Index(p.namesOf(own, tools.names), name); i >= 0 {
				return p, own[i], nil
			}
		}
	}
	return nil, "", fault(jsonrpc.CodeInvalidParams, fmt.Sprintf("unknown prompt %.128q", name))
}

func (g *Gateway) getPrompt(ctx context.Context, c *caller, params object) (answer, error) {
	p, own, err := g.findPrompt(ctx, params.text("name"))
	if err != nil {
		return answer{}, err
	}
	return g.relay(ctx, c, p, methodGetPrompt, params.with("name", appendString(nil, own)))
}

// complete never asks a person, since clients call it at each keystroke.
func (g *Gateway) complete(ctx context.Context, c *caller, params object) (answer, error) {
	ref, _ := parseLenient(params.find("ref").value)
	key, find := "name", g.findPrompt
	if ref.text("type") == "ref/resource" {
		key, find = "uri", func(ctx context.Context, uri string) (*provider, string, error) {
			return g.findResource(ctx, c.agent, uri)
		}
	}
	p, own, err := find(ctx, ref.text(key))
	if err != nil {
		// The upstream with no prefix may have completions for what it does not list.
		bare := g.catalog.Load().candidates("")
		if len(bare) == 0 {
			return answer{}, err
		}
		p, own = bare[0], ref.text(key)
	}
	asked := params.with("ref", ref.with(key, appendString(nil, own)))
	link, err := p.awaitLink(ctx)
	if err != nil {
		return answer{}, err
	}
	judged, _ := splitParams(asked)
	if link.offers.Completions == nil && link.revision > "2024-11-05" ||
		g.config.Gate.Judge(c.callOf(policyName(p.name, methodComplete), judged)).Action != gateway.Allow {
		return newAnswer("result", []byte(`{"completion":{"values":[]}}`)), nil
	}
	return g.relay(ctx, c, p, methodComplete, asked)
}
