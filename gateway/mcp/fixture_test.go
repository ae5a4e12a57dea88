package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/gateway/store/sqlite"
)

func TestMain(m *testing.M) {
	serveSDKUpstream()
	serveRichUpstream()
	mcptest.Main()
	os.Exit(m.Run())
}

// web is not the default client, whose connections every test server closes when it stops.
var web = &http.Client{Transport: new(http.Transport)}

// A fixture is a gateway on a real gate and database, with one upstream, "up".
type fixture struct {
	*mcp.Gateway
	t     *testing.T
	gate  *gateway.Gate
	store gateway.Store
	up    mcptest.Server
	url   string
}

// judge denies up/secret and the agent "stranger", holds up/write and any call that mentions "hold", and allows the rest.
func judge(call gateway.Call) gateway.Verdict {
	switch {
	case call.Tool == "up/secret" || call.Agent == "stranger":
		return gateway.Verdict{Action: gateway.Deny, Rule: "deny", Reason: "secrets are off limits"}
	case call.Tool == "up/write" || strings.Contains(string(call.Args), "hold"):
		return gateway.Verdict{Action: gateway.Ask, Rule: "ask"}
	}
	return gateway.Verdict{Action: gateway.Allow, Rule: "allow"}
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "airlock.db"))
	check(t, err)
	quiet := slog.New(slog.DiscardHandler)
	gate, err := gateway.New(t.Context(), gateway.Config{Settings: gateway.Settings{Policy: judge}, Store: store, Logger: quiet})
	check(t, err)
	f := &fixture{t: t, gate: gate, store: store, up: mcptest.New(t)}
	f.Gateway = mcp.New(mcp.Config{
		Gate: gate, Logger: quiet, Vault: new(vault),
		Lists: func(agent, tool string) bool { return agent != "stranger" && tool != "up/secret" || agent == "spy" },
		Patience: func(agent string) (time.Duration, bool) {
			limit, limited := map[string]time.Duration{"async": 0, "hybrid": time.Hour}[agent]
			return limit, limited
		},
	})
	f.SetUpstreams(map[string]mcp.Upstream{"up": f.up.Upstream})
	server := httptest.NewServer(f)
	f.url = server.URL + "/agents/coder/mcp"
	t.Cleanup(func() {
		gate.Close()
		f.Close()
		server.Close()
		store.Close()
	})
	return f
}

func (f *fixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := strings.Split(r.URL.Path, "/")
	map[string]func(http.ResponseWriter, *http.Request, string){"mcp": f.Serve, "sse": f.ServeSSE, "messages": f.ServeSSEMessage}[path[3]](w, r, path[2])
}

func (f *fixture) as(agent string) *fixture {
	other := *f
	other.url = f.url[:strings.Index(f.url, "/agents/")] + "/agents/" + agent + "/mcp"
	return &other
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("got %.600s\nwant it to contain %s", got, want)
		}
	}
}

func callOf(name, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, args)
}

func withMeta(call, meta string) string {
	return strings.TrimSuffix(call, "}}") + `,"_meta":` + meta + "}}"
}

// A response is open from when its headers arrive.
type response struct {
	t      *testing.T
	status int
	header http.Header
	body   *bufio.Reader
	hangUp func() error
}

func (f *fixture) post(body string, header ...string) *response {
	f.t.Helper()
	return f.request(http.MethodPost, strings.NewReader(body), header...)
}

func (f *fixture) request(method string, body io.Reader, header ...string) *response {
	f.t.Helper()
	req, err := http.NewRequestWithContext(f.t.Context(), method, f.url, body)
	check(f.t, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for pair := range slices.Chunk(header, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	res, err := web.Do(req) //nolint:bodyclose // it ends with the test
	check(f.t, err)
	return &response{f.t, res.StatusCode, res.Header, bufio.NewReader(res.Body), res.Body.Close}
}

func (r *response) rest() string {
	r.t.Helper()
	body, err := io.ReadAll(r.body)
	check(r.t, err)
	return string(body)
}

func (r *response) endsUnanswered() {
	r.t.Helper()
	if rest := r.rest(); strings.Contains(rest, "data:") {
		r.t.Errorf("a cancelled call was answered: %s", rest)
	}
}

func (f *fixture) call(name, args string) string {
	f.t.Helper()
	return f.post(callOf(name, args)).rest()
}

// text returns the first text block of a plain JSON answer.
func (f *fixture) text(name, args string) string {
	f.t.Helper()
	var answer struct{ Result sdk.CallToolResult }
	check(f.t, json.Unmarshal([]byte(f.call(name, args)), &answer))
	return textOf(&answer.Result)
}

func textOf(result *sdk.CallToolResult) string { return result.Content[0].(*sdk.TextContent).Text }

func (f *fixture) pending(n int) []gateway.Request {
	f.t.Helper()
	mcptest.Eventually(f.t, fmt.Sprint(n, " pending requests"), func() bool { return len(f.gate.Pending()) == n })
	return f.gate.Pending()
}

func (f *fixture) decide(decision gateway.Decision) gateway.Request {
	f.t.Helper()
	decision.By = gateway.Approver{Name: "ada"}
	result, err := f.gate.Decide(f.t.Context(), f.pending(1)[0].ID, decision)
	check(f.t, err)
	return result.Request
}

// record waits for the first audit record of an event.
func (f *fixture) record(event string) (record gateway.Record) {
	f.t.Helper()
	mcptest.Eventually(f.t, "a record of "+event, func() bool {
		for entry, err := range f.store.Log(context.Background(), gateway.LogQuery{}) {
			check(f.t, err)
			if record, _ = entry.Record(); record.Event == event {
				return true
			}
		}
		return false
	})
	return record
}

// ran returns the calls that the upstream has got, once it has caught up.
func (f *fixture) ran() []string {
	f.t.Helper()
	contains(f.t, f.call("up_env", "{}"), "PATH=")
	return slices.DeleteFunc(f.up.Ledger("tools/call"), func(line string) bool { return strings.Contains(line, `"name":"env"`) })
}

func (f *fixture) ranTimes(want int) {
	f.t.Helper()
	if ran := f.ran(); len(ran) != want {
		f.t.Errorf("the upstream got %d calls, want %d: %.600q", len(ran), want, ran)
	}
}

func (f *fixture) client(revision string, options *sdk.ClientOptions) *sdk.ClientSession {
	f.t.Helper()
	return connect(f.t, &sdk.StreamableClientTransport{Endpoint: f.url, HTTPClient: web}, revision, options)
}

func connect(t *testing.T, transport sdk.Transport, revision string, options *sdk.ClientOptions) *sdk.ClientSession {
	t.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, options)
	session, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	check(t, err)
	t.Cleanup(func() { session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("agreed on %s, want %s", got, revision)
	}
	return session
}

func listed(t *testing.T, session *sdk.ClientSession) map[string]*sdk.Tool {
	t.Helper()
	tools := map[string]*sdk.Tool{}
	for tool, err := range session.Tools(t.Context(), nil) {
		check(t, err)
		tools[tool.Name] = tool
	}
	return tools
}

func (f *fixture) awaitState(name, state string) (health mcp.Health) {
	f.t.Helper()
	mcptest.Eventually(f.t, name+" to be "+state, func() bool {
		for _, health = range f.Health() {
			if health.Name == name {
				return health.State == state
			}
		}
		return false
	})
	return health
}
