package mcp

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
)

var allLists = []string{toolsChanged, promptsChanged, resourcesChanged}

func emptyResult() answer { return newAnswer("result", []byte("{}")) }

func (g *Gateway) setLevel(_ context.Context, c *caller, params object) (answer, error) {
	level := params.text("level")
	if !slices.Contains(logLevels, level) {
		return answer{}, fault(jsonrpc.CodeInvalidParams, fmt.Sprintf("the level must be one of %q", logLevels))
	}
	return emptyResult(), g.watchers.change(clientKey{c.agent, c.client}, func(w *watcher) error {
		w.logLevel = level
		return nil
	})
}

func (g *Gateway) subscribe(ctx context.Context, c *caller, params object) (answer, error) {
	return emptyResult(), g.addSubscription(ctx, c, clientKey{c.agent, c.client}, params.text("uri"))
}

func (g *Gateway) addSubscription(ctx context.Context, c *caller, key clientKey, uri string) error {
	p, own, err := g.findResource(ctx, c.agent, uri)
	if err != nil {
		return err
	}
	return g.judged(ctx, c, p, methodSubscribe, closeObject(appendMember([]byte{'{'}, "uri", own)), func(ctx context.Context, link *link, approved gateway.Call) error {
		args, _ := parseLenient(approved.Args)
		r := resource{p.name, args.text("uri")}
		p.subscribing.Lock()
		err := g.watchers.change(key, func(w *watcher) error {
			if len(w.resources) >= maxSubscriptions {
				return fmt.Errorf("a client may subscribe to at most %d resources", maxSubscriptions)
			}
			w.resources[r] = uri
			return nil
		})
		p.subscribing.Unlock()
		if err == nil {
			if err = link.session.Subscribe(ctx, &sdk.SubscribeParams{URI: r.uri}); err != nil {
				g.dropSubscription(key, uri)
			}
		}
		return err
	})
}

func (g *Gateway) unsubscribe(_ context.Context, c *caller, params object) (answer, error) {
	g.dropSubscription(clientKey{c.agent, c.client}, params.text("uri"))
	return emptyResult(), nil
}

func (g *Gateway) dropSubscription(key clientKey, uri string) {
	var dropped []resource
	_ = g.watchers.change(key, func(w *watcher) error { // with no watcher there is nothing to drop
		maps.DeleteFunc(w.resources, func(r resource, known string) bool {
			if known == uri {
				dropped = append(dropped, r)
			}
			return known == uri
		})
		return nil
	})
	g.release(dropped)
}

// release unsubscribes upstream from what no other client wants.
func (g *Gateway) release(resources []resource) {
	for _, p := range g.catalog.Load().providers {
		if slices.ContainsFunc(resources, func(r resource) bool { return r.provider == p.name }) {
			go p.release(resources)
		}
	}
}

func (p *provider) release(resources []resource) {
	ctx, cancel := context.WithTimeout(p.running, listPatience)
	defer cancel()
	p.subscribing.Lock()
	defer p.subscribing.Unlock()
	link, wanted := p.current().link, p.gateway.watchers.subscribed(p.name)
	for _, r := range resources {
		if r.provider == p.name && link != nil && !slices.Contains(wanted, r.uri) {
			_ = link.session.Unsubscribe(ctx, &sdk.UnsubscribeParams{URI: r.uri}) // its updates reach nobody either way
		}
	}
}

// listen is a stateless client's one subscription to everything. It leaves out the resources that are refused.
func (g *Gateway) listen(ctx context.Context, c *caller, params object) (answer, error) {
	var wanted sdk.NotificationSubscriptions
	if err := json.Unmarshal(params.find("notifications").value, &wanted); err != nil || len(wanted.ResourceSubscriptions) > maxSubscriptions {
		return answer{}, fault(jsonrpc.CodeInvalidParams, fmt.Sprintf("notifications must say what to listen for, with at most %d resources", maxSubscriptions))
	}
	key, reply := clientKey{c.agent, rand.Text()}, c.reply.Load()
	defer func() { g.release(g.watchers.forget(key)) }()
	wanted.ResourceSubscriptions = slices.DeleteFunc(wanted.ResourceSubscriptions, func(uri string) bool { return g.addSubscription(ctx, c, key, uri) != nil })
	var lists []string
	for method, on := range map[string]bool{toolsChanged: wanted.ToolsListChanged, promptsChanged: wanted.PromptsListChanged, resourcesChanged: wanted.ResourcesListChanged} {
		if on {
			lists = append(lists, method)
		}
	}
	meta := fmt.Appendf(nil, `"_meta":{%q:%s},`, sdk.MetaKeySubscriptionID, reply.id)
	granted, _ := json.Marshal(wanted, json.OmitZeroStructFields(true))
	err := g.watch(ctx, key, lists, meta, reply.send, func() {
		reply.send(notification("notifications/subscriptions/acknowledged", fmt.Appendf(nil, `{%s"notifications":%s}`, meta, granted)))
	})
	return newAnswer("result", closeObject(append([]byte{'{'}, meta...))), err
}

// watch sends a client its notices, each with the members in meta, until it leaves
// or the gateway drains. It calls begun once none can be missed.
func (g *Gateway) watch(ctx context.Context, key clientKey, lists []string, meta []byte, send func([]byte), begun func()) error {
	var watching *watcher
	if err := g.watchers.change(key, func(w *watcher) error {
		watching, w.lists = w, lists
		w.streams++
		return nil
	}); err != nil {
		return err
	}
	defer g.watchers.leave(watching)
	begun()
	for {
		for _, n := range g.watchers.take(watching) {
			params := append([]byte{'{'}, meta...)
			if n.uri != "" {
				params = appendMember(params, "uri", n.uri)
			}
			send(notification(n.method, closeObject(params)))
		}
		select {
		case <-watching.wake:
		case <-ctx.Done():
			return nil
		case <-g.draining.Done():
			return nil
		}
	}
}
