package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
)

type agentKey struct{}

// newLifecycle returns the SDK's server, which has no way to call an upstream.
// It keeps no sessions, so a client can go on after the gate restarts.
func (g *Gateway) newLifecycle() (*sdk.Server, http.Handler) {
	server := sdk.NewServer(g.identity, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}},
	})
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method != "tools/list" {
				return next(ctx, method, req)
			}
			agent, _ := ctx.Value(agentKey{}).(string)
			return &sdk.ListToolsResult{Tools: g.list(ctx, agent), Cacheable: sdk.Cacheable{CacheScope: "private"}}, nil
		}
	})
	return server, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless:                    true,
		JSONResponse:                 true,
		PropagateRequestCancellation: true,
		MaxRequestBodyBytes:          gateway.MaxCallBytes,
		DisableLocalhostProtection:   true, // the listener has checked Host, and knows which are its own
	})
}

func (g *Gateway) serveLifecycle(w http.ResponseWriter, r *http.Request, agent string, body []byte) {
	ctx, cancel := context.WithCancel(context.WithValue(r.Context(), agentKey{}, agent))
	defer cancel()
	defer context.AfterFunc(g.draining, cancel)()
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	g.lifecycle.ServeHTTP(w, r)
}

func (g *Gateway) list(ctx context.Context, agent string) []*sdk.Tool {
	for _, p := range g.catalog.Load().providers {
		p.awaitTools(ctx)
	}
	listings := []*sdk.Tool{}
	for _, t := range g.catalog.Load().tools {
		switch {
		case g.config.Lists != nil && !g.config.Lists(agent, t.fullName):
		case g.config.Gate.Judge(gateway.Call{Agent: agent, Tool: t.fullName, Args: []byte("{}")}).Action == gateway.Ask:
			listings = append(listings, t.heldListing())
		default:
			listings = append(listings, t.listing)
		}
	}
	return listings
}

// announceTools tells subscribed clients to list again. The SDK does that only
// when a tool is added to it, so it is given one that is never listed or called.
func (g *Gateway) announceTools() {
	g.server.AddTool(&sdk.Tool{Name: "changed", InputSchema: map[string]any{"type": "object"}}, nil)
}
