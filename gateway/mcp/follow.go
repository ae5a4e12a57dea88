package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// relistInterval catches the changes that an upstream does not announce.
	relistInterval = 5 * time.Minute
	maxPages       = 1000
)

// follow keeps the tools up to date until the link ends.
func (p *provider) follow(ctx context.Context, link *link, revision string) error {
	if err := p.shakeHands(ctx, link, revision); err != nil {
		return err
	}
	for first := true; ; first = false {
		switch tools, err := link.listTools(ctx); {
		case err == nil:
			// The catalog comes first, so that whoever sees the upstream ok finds its tools as they now are.
			if err := p.offerListed(tools); err != nil {
				return fmt.Errorf("its tools could not be pinned: %w", err)
			}
		case first:
			return fmt.Errorf("it could not list its tools: %w", err)
		case link.alive():
			p.gateway.config.Logger.Warn("upstream could not list its tools again", "provider", p.name, "error", p.output.redact(err.Error()))
		}
		if p.announced.Swap(false) {
			p.gateway.watchers.announce(toolsChanged, everyone)
		}
		if first {
			p.update(status{state: StateOK, link: link})
			p.resume(ctx, link)
		}
		select {
		case <-p.relist:
		case <-time.After(relistInterval):
		case <-link.ended:
			return nil
		}
	}
}

func (p *provider) listAgain() { nudge(p.relist) }

func (p *provider) shakeHands(ctx context.Context, link *link, revision string) error {
	watchers := &p.gateway.watchers
	client := sdk.NewClient(p.gateway.identity, &sdk.ClientOptions{
		// Not roots: a server takes them for its limits, and one session serves all agents.
		Capabilities: &sdk.ClientCapabilities{
			Sampling:    &sdk.SamplingCapabilities{}, //nolint:staticcheck // deprecated, but in use
			Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{}},
		},
		ToolListChangedHandler:     func(context.Context, *sdk.ToolListChangedRequest) { p.toolsChanged() },
		PromptListChangedHandler:   func(context.Context, *sdk.PromptListChangedRequest) { p.promptsChanged() },
		ResourceListChangedHandler: func(context.Context, *sdk.ResourceListChangedRequest) { p.resourcesChanged() },
		ResourceUpdatedHandler: func(_ context.Context, req *sdk.ResourceUpdatedNotificationRequest) {
			if req.Params != nil {
				watchers.updated(resource{p.name, req.Params.URI}, p.allows(methodSubscribe))
			}
		},
	})
	starting, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	session, err := client.Connect(starting, link.rest, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
		return fmt.Errorf("%w: %w", errHandshake, err)
	} else if err != nil {
		return fmt.Errorf("it did not finish the handshake: %w", err)
	}
	link.session, link.revision = session, session.InitializeResult().ProtocolVersion
	if offers := session.InitializeResult().Capabilities; offers != nil {
		link.offers = *offers
	}
	return nil
}

// allows returns whether an agent's policy leaves a method of this upstream undenied.
func (p *provider) allows(method string) func(agent string) bool {
	name := policyName(p.name, method)
	return func(agent string) bool { return p.gateway.lists(agent, name) }
}

// toolsChanged passes the announcement on once the catalog is up to date.
func (p *provider) toolsChanged() {
	p.announced.Store(true)
	p.listAgain()
}

func (p *provider) promptsChanged() {
	p.shelves[methodListPrompts].expire()
	p.gateway.watchers.announce(promptsChanged, p.allows(methodGetPrompt))
}

func (p *provider) resourcesChanged() {
	p.shelves[methodListResources].expire()
	p.shelves[methodListTemplates].expire()
	p.gateway.watchers.announce(resourcesChanged, p.allows(methodRead))
}

// resume picks up on a new link what clients had of the last one.
func (p *provider) resume(ctx context.Context, link *link) {
	if link.offers.Prompts != nil {
		p.promptsChanged()
	}
	if link.offers.Resources != nil {
		p.resourcesChanged()
	}
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	for _, uri := range p.gateway.watchers.subscribed(p.name) {
		if err := link.session.Subscribe(ctx, &sdk.SubscribeParams{URI: uri}); err != nil {
			p.gateway.config.Logger.Warn("upstream refused a subscription that it had before", "provider", p.name, "error", p.output.redact(err.Error()))
		}
	}
}

// listTools returns the upstream's tools, and its instructions as one more.
func (l *link) listTools(ctx context.Context) ([]definition, error) {
	items, err := l.list(ctx, methodListTools, "tools")
	// Asking first suits a server that has tools and forgets to say so.
	if err != nil && (l.offers.Tools != nil || !l.alive()) {
		return nil, err
	}
	var tools []definition
	seen := map[string]bool{"": true}
	for _, item := range items {
		fields, err := parseLenient(item)
		// One that can be read two ways could show the approver one text and the agent another.
		if name := fields.text("name"); err == nil && item.IsValid() && !seen[name] && !isReserved(name) {
			tools, seen[name] = append(tools, definition{Name: name, JSON: item}), true
		}
	}
	text, _ := json.Marshal(map[string]string{"description": l.session.InitializeResult().Instructions}, lenient...)
	return append(tools, definition{Name: instructionsName, JSON: text}), nil
}

// list returns the items of all pages, each as the upstream wrote it.
func (l *link) list(ctx context.Context, method, key string) ([]jsontext.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	var items []jsontext.Value
	req := request{method: method}
	for pages, size := 0, 0; pages < maxPages && size <= maxLineBytes; pages++ {
		result, err := l.request(ctx, req)
		if err != nil {
			return nil, err
		} else if !result.isResult() {
			return nil, result.refusal()
		}
		var page []jsontext.Value
		if list := result.members.find(key).value; list != nil {
			if err := json.Unmarshal(list, &page, lenient...); err != nil {
				return nil, err
			}
		}
		items, size = append(items, page...), size+len(result.value)
		cursor := result.members.text("nextCursor")
		if cursor == "" {
			return items, nil
		}
		req.params = appendMember(nil, "cursor", cursor)
	}
	return nil, fmt.Errorf("the list is over the limit of %d pages or %d MiB", maxPages, maxLineBytes>>20)
}
