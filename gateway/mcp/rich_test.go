package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
)

const richVariable = "RICH_UPSTREAM_REVISION"

func serveRichUpstream() {
	if revision := os.Getenv(richVariable); revision != "" {
		_ = newRich("rich", revision).Run(context.Background(), &sdk.StdioTransport{})
		os.Exit(0)
	}
}

// rich is the SDK's own server, with one of everything.
type rich struct {
	*sdk.Server
	// testOver ends a call that hangs, whose cancellation a closing gateway may not get to send.
	testOver      <-chan struct{}
	subscriptions atomic.Int32
}

func said(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

var anyObject = map[string]any{"type": "object"}

func newRich(name string, revisions ...string) *rich {
	s := new(rich)
	s.Server = sdk.NewServer(&sdk.Implementation{Name: name, Version: "1"}, &sdk.ServerOptions{
		SupportedProtocolVersions: revisions, PageSize: 1, Instructions: "Be kind to " + name,
		SubscribeHandler:   func(context.Context, *sdk.SubscribeRequest) error { s.subscriptions.Add(1); return nil },
		UnsubscribeHandler: func(context.Context, *sdk.UnsubscribeRequest) error { s.subscriptions.Add(-1); return nil },
		CompletionHandler: func(_ context.Context, req *sdk.CompleteRequest) (*sdk.CompleteResult, error) {
			return &sdk.CompleteResult{Completion: sdk.CompletionResultDetails{Values: []string{req.Params.Ref.Name + req.Params.Argument.Value}}}, nil
		},
	})
	// Left alone, the SDK agrees to initialize whatever it supports.
	s.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method == "initialize" && slices.Equal(revisions, []string{"2026-07-28"}) {
				return nil, errors.New("there is no such method")
			}
			return next(ctx, method, req)
		}
	})
	read := func(_ context.Context, req *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: req.Params.URI, Text: name + " has " + req.Params.URI}}}, nil
	}
	s.AddResource(&sdk.Resource{Name: "shared", URI: "doc://shared"}, read)
	s.AddResource(&sdk.Resource{Name: "own", URI: "doc://" + name}, read)
	s.AddResourceTemplate(&sdk.ResourceTemplate{Name: "pages", URITemplate: "doc://" + name + "/{page}"}, read)
	s.AddPrompt(&sdk.Prompt{Name: "poem"}, func(_ context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		return &sdk.GetPromptResult{Description: name + " on " + req.Params.Arguments["topic"]}, nil
	})
	// The SDK turns this into a request of its own for a client with a session.
	s.AddTool(&sdk.Tool{Name: "interview", InputSchema: anyObject}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if answer, ok := req.Params.InputResponses["who"].(*sdk.ElicitResult); ok {
			return said(fmt.Sprintf("met %s with %s in %s", answer.Content["name"], req.Params.Arguments, req.Params.RequestState)), nil
		}
		question := &sdk.ElicitParams{Message: "Who is " + string(req.Params.Arguments), RequestedSchema: anyObject}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"who": question}, RequestState: "the-upstreams-state"}, nil
	})
	s.AddTool(&sdk.Tool{Name: "chatter", InputSchema: anyObject}, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		for _, level := range []string{"debug", "error"} {
			_ = req.Session.Log(ctx, &sdk.LoggingMessageParams{Level: sdk.LoggingLevel(level), Data: "a log at " + level}) //nolint:staticcheck // deprecated, but in use
		}
		return said("chattered"), nil
	})
	s.AddTool(&sdk.Tool{Name: "hang", InputSchema: anyObject}, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		_ = req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Message: "hanging"})
		select {
		case <-ctx.Done():
		case <-s.testOver:
		}
		return nil, context.Canceled
	})
	region := map[string]any{"type": "object", "properties": map[string]any{"region": map[string]any{"type": "string", "x-mcp-header": "Region"}}}
	s.AddTool(&sdk.Tool{Name: "route", InputSchema: region}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return said("routed " + string(req.Params.Arguments)), nil
	})
	return s
}

func (s *rich) handler(stateless bool) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.Server },
		&sdk.StreamableHTTPOptions{Stateless: stateless, PropagateRequestCancellation: true})
}

func (f *fixture) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	f.t.Cleanup(func() {
		f.gate.Close()
		f.Close()
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func (f *fixture) use(upstreams map[string]mcp.Upstream) {
	f.t.Helper()
	f.SetUpstreams(upstreams)
	for name := range upstreams {
		f.awaitState(name, mcp.StateOK)
	}
}

var richTransports = []string{"stdio", "stateless stdio", "http", "stateless http", "sse"}

// useRich puts a server named "rich" behind the gate. It is nil over stdio.
func (f *fixture) useRich(transport string) (s *rich) {
	upstream, stateless := mcp.Upstream{SSE: transport == "sse"}, strings.HasPrefix(transport, "stateless")
	s = newRich("rich")
	switch s.testOver = f.t.Context().Done(); {
	case strings.HasSuffix(transport, "stdio"):
		s, upstream.Command, upstream.Env = nil, f.up.Command, map[string]string{richVariable: map[bool]string{false: "2025-06-18", true: "2026-07-28"}[stateless]}
	case upstream.SSE:
		upstream.URL = f.serve(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return s.Server }, nil))
	default:
		upstream.URL = f.serve(s.handler(stateless))
	}
	f.use(map[string]mcp.Upstream{"rich": upstream})
	return s
}

// eachClient connects in every way that a client can.
func (f *fixture) eachClient(options *sdk.ClientOptions, test func(session *sdk.ClientSession)) {
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		pipes := startRelay(f.t, f.relay())
		transports := []sdk.Transport{&sdk.StreamableClientTransport{Endpoint: f.url, HTTPClient: web}, &sdk.IOTransport{Reader: pipes.out, Writer: pipes}}
		if revision == "2025-06-18" {
			transports = append(transports, &sdk.SSEClientTransport{Endpoint: strings.TrimSuffix(f.url, "mcp") + "sse", HTTPClient: web})
		}
		for _, transport := range transports {
			f.t.Logf("%T, %s", transport, revision)
			session := connect(f.t, transport, revision, options)
			test(session)
			session.Close()
		}
	}
}

func answersAs(name string) *sdk.ClientOptions {
	return &sdk.ClientOptions{ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"name": name}}, nil
	}}
}

func callText(t *testing.T, session *sdk.ClientSession, tool string, args any) string {
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return err.Error()
	}
	return textOf(result)
}

func readText(t *testing.T, session *sdk.ClientSession, uri string) string {
	result, err := session.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uri})
	if err != nil {
		return err.Error()
	}
	return result.Contents[0].Text
}

func inBackground(get func() string) chan string {
	got := make(chan string, 1)
	go func() { got <- get() }()
	return got
}

func TestEveryClientReachesEverythingOfEveryUpstream(t *testing.T) {
	for _, transport := range richTransports {
		t.Run(transport, func(t *testing.T) {
			f := newFixture(t)
			f.useRich(transport)
			f.eachClient(answersAs("Ada"), func(session *sdk.ClientSession) {
				contains(t, session.InitializeResult().Instructions, "# rich\n\nBe kind to rich")
				listed(t, session)
				contains(t, callText(t, session, "rich_route", map[string]string{"region": "é "}), `routed {"region":"é "}`)
				contains(t, callText(t, session, "rich_interview", map[string]int{}), "met Ada with {} in the-upstreams-state")
				contains(t, readText(t, session, "doc://rich/7"), "rich has doc://rich/7")
				contains(t, readText(t, session, "doc://none"), "not found")
				prompt, err := session.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "rich_poem", Arguments: map[string]string{"topic": "tea"}})
				check(t, err)
				contains(t, prompt.Description, "rich on tea")
				completed, err := session.Complete(t.Context(), completionOf("x"))
				check(t, err)
				contains(t, fmt.Sprint(completed.Completion.Values), "[poemx]")
			})
		})
	}
}

func completionOf(value string) *sdk.CompleteParams {
	return &sdk.CompleteParams{Ref: &sdk.CompleteReference{Type: "ref/prompt", Name: "rich_poem"}, Argument: sdk.CompleteParamsArgument{Name: "topic", Value: value}}
}

func TestACallThatNeedsInputIsApprovedOnceAndKeepsItsEdit(t *testing.T) {
	for _, transport := range []string{"stdio", "stateless http"} {
		t.Run(transport, func(t *testing.T) {
			f := newFixture(t)
			f.useRich(transport)
			f.eachClient(answersAs("Ada"), func(session *sdk.ClientSession) {
				got := inBackground(func() string { return callText(t, session, "rich_interview", map[string]int{"hold": 1}) })
				f.decide(gateway.Decision{Approve: true, Args: []byte(`{"n":2}`)})
				contains(t, <-got, `met Ada with {"n":2}`)
			})
		})
	}
}

func TestEverythingElseIsUnderPolicy(t *testing.T) {
	f := newFixture(t)
	f.useRich("http")
	session := f.client("2025-11-25", answersAs("Ada"))

	got := inBackground(func() string { return readText(t, session, "doc://rich/hold") })
	if call := f.decide(gateway.Decision{Approve: true, Args: []byte(`{"uri":"doc://rich/2"}`)}).Call; call.Tool != "rich/resources:read" {
		t.Errorf("asked about %s", call.Tool)
	}
	contains(t, <-got, "rich has doc://rich/2")

	got = inBackground(func() string { return callText(t, session, "rich_interview", map[string]int{"hold": 1}) })
	f.decide(approve)
	if call := f.decide(gateway.Decision{Reason: "too nosy"}).Call; call.Tool != "rich/elicitation:create" || call.Agent != "coder" {
		t.Errorf("asked about %s of %s", call.Tool, call.Agent)
	}
	contains(t, <-got, "too nosy")

	completed, err := session.Complete(t.Context(), completionOf("hold"))
	if check(t, err); len(completed.Completion.Values) != 0 {
		t.Errorf("a completion that is not allowed gave %q", completed.Completion.Values)
	}

	stranger := f.as("stranger")
	for method, key := range map[string]string{"resources/list": "resources", "resources/templates/list": "resourceTemplates", "prompts/list": "prompts"} {
		contains(t, stranger.post(`{"jsonrpc":"2.0","id":1,"method":"`+method+`"}`).rest(), `"`+key+`":[]`)
	}
	session = stranger.client("2025-11-25", nil)
	_, err = session.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "rich_poem"})
	contains(t, fmt.Sprint(err), "blocked by policy")
	contains(t, readText(t, session, "doc://rich"), "no upstream that this agent may read")
	if instructions := session.InitializeResult().Instructions; instructions != "" {
		t.Errorf("a stranger is told %q", instructions)
	}
}

func TestAQuestionReachesOnlyTheAgentThatCausedIt(t *testing.T) {
	for transport, want := range map[string]string{"http": "met Ada", "stateless stdio": "met Ada", "stdio": "cannot tell which agent", "sse": "cannot tell which agent"} {
		t.Run(transport, func(t *testing.T) {
			f := newFixture(t)
			f.useRich(transport)
			other := f.as("other").post(withMeta(callOf("rich_hang", "{}"), `{"progressToken":1}`))
			defer func() { _ = other.hangUp() }()
			contains(t, callText(t, f.client("2025-11-25", answersAs("Ada")), "rich_interview", nil), want)
		})
	}
}

func TestARequestStateServesOneCallOnce(t *testing.T) {
	f := newFixture(t)
	f.useRich("stateless http")
	options := answersAs("nobody")
	options.MultiRoundTrip = &sdk.MultiRoundTripOptions{Disabled: true}
	mine, theirs := f.client("2026-07-28", options), f.as("other").client("2026-07-28", options)
	first, err := mine.CallTool(t.Context(), &sdk.CallToolParams{Name: "rich_interview", Arguments: map[string]int{"n": 1}})
	check(t, err)
	again := func(session *sdk.ClientSession, n int, state string) string {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{
			Name: "rich_interview", Arguments: map[string]int{"n": n}, RequestState: state,
			InputResponses: sdk.InputResponseMap{"who": &sdk.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}},
		})
		if err != nil {
			return err.Error()
		}
		return textOf(result)
	}
	const refused = "requestState is not for this call"
	contains(t, again(theirs, 1, first.RequestState), refused)
	contains(t, again(mine, 2, first.RequestState), refused)
	contains(t, again(mine, 1, "the-upstreams-state"), refused)
	contains(t, again(mine, 1, first.RequestState), "met Ada")
	contains(t, again(mine, 1, first.RequestState), refused)
}

func TestLogsAreSiftedForEachClient(t *testing.T) {
	for _, transport := range []string{"http", "stateless http"} {
		t.Run(transport, func(t *testing.T) {
			f := newFixture(t)
			f.useRich(transport)
			for level, lines := range map[string]int{"debug": 2, "warning": 1, "alert": 0} {
				f.post(`{"jsonrpc":"2.0","id":1,"method":"logging/setLevel","params":{"level":"`+level+`"}}`, "Mcp-Session-Id", level).rest()
				if got := f.post(callOf("rich_chatter", "{}"), "Mcp-Session-Id", level).rest(); strings.Count(got, "a log at") != lines {
					t.Errorf("at %s: %s", level, got)
				}
			}
		})
	}
}

func TestResourcesFindTheirUpstream(t *testing.T) {
	f := newFixture(t)
	f.use(map[string]mcp.Upstream{"a": {URL: f.serve(newRich("a").handler(false))}, "b": {URL: f.serve(newRich("b").handler(true))}, "up": f.up.Upstream})
	session := f.client("2026-07-28", nil)
	contains(t, readText(t, session, "doc://b/1"), "b has doc://b/1")
	contains(t, readText(t, session, "doc://c"), "no upstream")
	var all string
	for resource, err := range session.Resources(t.Context(), nil) {
		check(t, err)
		all += readText(t, session, resource.URI) + ";"
	}
	contains(t, all, "a has doc://a;", "b has doc://b;", "a has doc://shared;", "b has doc://shared;")
}

func TestChangesReachTheClientsThatWantThem(t *testing.T) {
	for _, transport := range []string{"http", "stateless http"} {
		t.Run(transport, func(t *testing.T) {
			f := newFixture(t)
			s := f.useRich(transport)
			var updates, changes, leaks atomic.Int32
			f.as("other").client("2025-11-25", &sdk.ClientOptions{ResourceUpdatedHandler: func(context.Context, *sdk.ResourceUpdatedNotificationRequest) { leaks.Add(1) }})
			f.eachClient(&sdk.ClientOptions{
				ResourceUpdatedHandler:   func(context.Context, *sdk.ResourceUpdatedNotificationRequest) { updates.Add(1) },
				PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { changes.Add(1) },
			}, func(session *sdk.ClientSession) {
				updates.Store(0)
				changes.Store(0)
				check(t, session.Subscribe(t.Context(), &sdk.SubscribeParams{URI: "doc://rich"}))
				mcptest.Eventually(t, "an update", func() bool {
					check(t, s.ResourceUpdated(t.Context(), &sdk.ResourceUpdatedNotificationParams{URI: "doc://rich"}))
					return updates.Load() > 0
				})
				s.AddPrompt(&sdk.Prompt{Name: "new"}, nil)
				mcptest.Eventually(t, "a change", func() bool { return changes.Load() > 0 })
				check(t, session.Unsubscribe(t.Context(), &sdk.UnsubscribeParams{URI: "doc://rich"}))
				mcptest.Eventually(t, "the subscription to end", func() bool { return s.subscriptions.Load() == 0 })
			})
			if leaks.Load() > 0 {
				t.Error("an agent heard of another's resource")
			}
		})
	}
}

func TestOneUpstreamCanGoWithoutAPrefix(t *testing.T) {
	f := newFixture(t)
	bare := mcptest.New(t)
	bare.NoPrefix, bare.Env[mcptest.Tools] = true, "up_echo,prompts:get"
	f.use(map[string]mcp.Upstream{"bare": bare.Upstream, "up": f.up.Upstream})
	for name, want := range map[string]string{"echo": "bare/echo", "up_echo": "up/echo", "bare_up_echo": "bare/up_echo", "bare/prompts:get": ""} {
		if got, _ := f.Resolve(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestALateLogDoesNotReachTheNextAgent(t *testing.T) {
	f := newFixture(t)
	up := mcptest.New(t)
	up.Env[mcptest.Tools] = "late"
	f.use(map[string]mcp.Upstream{"logger": up.Upstream})
	contains(t, f.call("logger_late", "{}"), "of the last call")
	contains(t, f.call("logger_late", "{}"), "of the last call")
	if got := f.as("other").call("logger_late", "{}"); strings.Contains(got, "of the last call") || !strings.Contains(got, "done") {
		t.Errorf("another agent got %s", got)
	}
}

func TestTheAgentIsToldOfAnEditToAReadOrAPrompt(t *testing.T) {
	f := newFixture(t)
	s := f.useRich("http")
	s.AddPrompt(&sdk.Prompt{Name: "plain"}, func(context.Context, *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		return new(sdk.GetPromptResult), nil
	})
	session := f.client("2025-11-25", nil)
	read := inBackground(func() string {
		result, _ := session.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "doc://rich/hold"})
		text, _ := json.Marshal(result)
		return string(text)
	})
	f.decide(gateway.Decision{Approve: true, Args: []byte(`{"uri":"doc://rich/2"}`)})
	contains(t, <-read, "rich has doc://rich/2", "The approver edited")
	prompt := inBackground(func() string {
		result, _ := session.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "rich_plain", Arguments: map[string]string{"a": "hold"}})
		text, _ := json.Marshal(result)
		return string(text)
	})
	f.decide(gateway.Decision{Approve: true, Args: []byte(`{"name":"plain"}`)})
	contains(t, <-prompt, `"role":"user"`, "The approver edited")
}
