package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
)

type agentKey struct{}

// newLifecycle returns the SDK's server, which has no way to reach an upstream.
// It keeps no sessions, so a client can go on after the gate restarts.
func (g *Gateway) newLifecycle() http.Handler {
	// It offers everything, since a client may connect before the upstreams do.
	server := sdk.NewServer(g.identity, &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{
		Tools:       &sdk.ToolCapabilities{ListChanged: true},
		Prompts:     &sdk.PromptCapabilities{ListChanged: true},
		Resources:   &sdk.ResourceCapabilities{ListChanged: true, Subscribe: true},
		Completions: &sdk.CompletionCapabilities{},
		Logging:     &sdk.LoggingCapabilities{}, //nolint:staticcheck // deprecated, but in use
	}})
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			result, err := next(ctx, method, req)
			if agent, _ := ctx.Value(agentKey{}).(string); err == nil {
				switch result := result.(type) {
				case *sdk.InitializeResult:
					result.Instructions = g.instructions(agent)
				case *sdk.DiscoverResult:
					result.Instructions, result.CacheScope = g.instructions(agent), "private"
				}
			}
			return result, err
		}
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless:                  true,
		JSONResponse:               true,
		MaxRequestBodyBytes:        gateway.MaxCallBytes,
		DisableLocalhostProtection: true, // the listener has checked Host, and knows which are its own
	})
}

func (g *Gateway) serveLifecycle(w http.ResponseWriter, r *http.Request, agent string, body []byte) {
	r = r.WithContext(context.WithValue(r.Context(), agentKey{}, agent))
	r.Body = io.NopCloser(bytes.NewReader(body))
	g.lifecycle.ServeHTTP(w, r)
}

// instructions are those of the upstreams that an agent can use. It waits for none to start.
func (g *Gateway) instructions(agent string) string {
	for _, p := range g.catalog.Load().providers {
		<-p.remembered
	}
	tools := g.catalog.Load()
	usable := map[*provider]bool{}
	for _, t := range tools.tools {
		usable[t.provider] = usable[t.provider] || g.lists(agent, t.fullName)
	}
	var sections []string
	for _, p := range tools.providers {
		text := p.upstream.Instructions
		if offer := p.offer.Load(); offer != nil {
			fields, _ := parseLenient(offer.instructions.JSON)
			text += "\n\n" + fields.text("description")
		}
		if text = strings.TrimSpace(text); text == "" || !usable[p] && !p.allows(methodRead)(agent) {
			continue
		}
		if !p.upstream.NoPrefix {
			text = "# " + p.name + "\n\n" + text
		}
		sections = append(sections, text)
	}
	return strings.Join(sections, "\n\n")
}
