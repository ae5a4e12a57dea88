package app

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/agent"
	"github.com/airlock/airlock/gateway/agent/agenttest"
)

// storeCommands are those with which scripts fill a store and look into it.
var storeCommands = map[string]func(*testscript.TestScript, bool, []string){
	"http":           callHTTP,
	"start-http":     startHTTP,
	"long-past":      longPast,
	"log-of-days":    logOfDays,
	"forge-trim":     forgeTrim,
	"start-upstream": startUpstream,
	"run-agent":      runAgent,
	"show-open":      showOpen,
	"keep-env":       keepEnv,
	"load-env":       loadEnv,
}

// http TOKEN METHOD URL [BODY] prints the answer, or the refusal.
func callHTTP(ts *testscript.TestScript, _ bool, args []string) { ts.Check(send(ts.Stdout(), args)) }

// start-http is http for a call that is never answered.
func startHTTP(_ *testscript.TestScript, _ bool, args []string) {
	go send(io.Discard, args) //nolint:errcheck // it fails when the gate is killed
}

func send(answer io.Writer, args []string) error {
	request, err := http.NewRequest(args[1], args[2], strings.NewReader(strings.Join(args[3:], "")))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+args[0])
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(answer, response.Body)
	return err
}

// long-past starts the log so late that a gate soon has a chapter of it to outline.
func longPast(ts *testscript.TestScript, _ bool, _ []string) {
	records := slices.Repeat([]gateway.Record{{Time: time.Now().UTC().AddDate(-1, 0, 0), Event: gateway.RecordClock}}, 253)
	withStore(ts, func(ctx context.Context, store gateway.Store) error {
		for range 32 {
			seq, err := store.Commit(ctx, gateway.Change{Records: records})
			ts.Check(err)
			ts.Check(gateway.Trim(ctx, store, seq))
		}
		return nil
	})
}

// start-upstream DESCRIPTION serves one tool, search, at $UPSTREAM_URL. A call to it outlasts the script.
func startUpstream(ts *testscript.TestScript, _ bool, args []string) {
	upstream := sdk.NewServer(&sdk.Implementation{Name: "notes"}, nil)
	over := make(chan struct{})
	ts.Defer(func() { close(over) })
	sdk.AddTool(upstream, &sdk.Tool{Name: "search", Description: args[0]}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		<-over
		return nil, nil, nil
	})
	listener := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return upstream }, &sdk.StreamableHTTPOptions{Stateless: true}))
	ts.Defer(func() { listener.Config.Close() }) // which does not wait for a gate to hang up
	ts.Setenv("UPSTREAM_URL", listener.URL)
}

// run-agent [ID] starts or resumes a run that needs one approval, and prints where it stands.
func runAgent(ts *testscript.TestScript, _ bool, args []string) {
	type refund struct {
		Cents int `json:"cents"`
	}
	withStore(ts, func(ctx context.Context, store gateway.Store) error {
		support, err := agent.New(ctx, agent.Config{
			Name:  "support",
			Model: agenttest.Script{agenttest.Call("refund", `{"cents":4999}`), agenttest.Echo},
			Tools: []agent.Tool{agent.Func("refund", "Refund an order.", agent.Sensitive, func(_ context.Context, r refund) (string, error) {
				return fmt.Sprint("refunded ", r.Cents), nil
			})},
			Gate: gateway.Config{Store: store, Settings: gateway.Settings{Timeout: gateway.NoTimeout}},
		})
		ts.Check(err)
		defer support.Close()
		var run agent.Run
		if len(args) == 0 {
			run, err = support.Run(ctx, "Refund the order.")
		} else {
			run, err = support.Resume(ctx, args[0])
		}
		fmt.Fprintf(ts.Stdout(), "run=%s status=%s request=%s output=%s\n", run.ID, run.Status, run.Request, run.Output)
		return err
	})
}

// show-open ID prints an open request as the store has it, whatever the time.
func showOpen(ts *testscript.TestScript, _ bool, args []string) {
	withStore(ts, func(ctx context.Context, store gateway.Store) error {
		open, err := store.OpenRequests(ctx)
		ts.Check(err)
		req, err := store.Request(ctx, args[0])
		if req.Open() && open[req.ID] == req.Version {
			fmt.Fprintf(ts.Stdout(), "%s by %s: %s, edited to %s\n", req.Status, req.Decision.By, req.Call.Args, req.Decision.Args)
		}
		return err
	})
}

// keep-env FILE NAME... writes variables down for load-env.
func keepEnv(ts *testscript.TestScript, _ bool, args []string) {
	var lines []byte
	for _, name := range args[1:] {
		lines = fmt.Appendf(lines, "%s=%s\n", name, ts.Getenv(name))
	}
	ts.Check(os.WriteFile(args[0], lines, 0o600))
}

// load-env FILE
func loadEnv(ts *testscript.TestScript, _ bool, args []string) {
	for line := range strings.FieldsSeq(ts.ReadFile(args[0])) {
		name, value, _ := strings.Cut(line, "=")
		ts.Setenv(name, value)
	}
}
