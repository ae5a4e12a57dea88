package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
)

var approve = gateway.Decision{Approve: true}

func TestEveryRevisionListsCallsAndWaits(t *testing.T) {
	for _, revision := range sdk.SupportedProtocolVersions() {
		t.Run(revision, func(t *testing.T) {
			f := newFixture(t)
			f.awaitState("up", "ok")
			progress := make(chan string, 8)
			session := f.client(revision, &sdk.ClientOptions{
				ProgressNotificationHandler: func(_ context.Context, req *sdk.ProgressNotificationClientRequest) {
					progress <- req.Params.Message
				},
			})
			tools := listed(t, session)
			if tools["up_echo"] == nil || tools["up_secret"] != nil || tools["changed"] != nil {
				t.Fatalf("listed %v", tools)
			}
			contains(t, fmt.Sprint(tools["up_echo"].InputSchema), "type:object") // the upstream gave none
			for name, want := range map[string]bool{"up_echo": false, "up_write": true} {
				if got := strings.Contains(fmt.Sprint(tools[name].InputSchema), "_airlock"); got != want {
					t.Errorf("%s offers _airlock: %v", name, got)
				}
			}
			if listed(t, f.as("spy").client(revision, nil))["up_secret"] == nil {
				t.Error("another agent's list was used")
			}

			params := &sdk.CallToolParams{Name: "up_write", Arguments: map[string]int{"n": 1}}
			params.SetProgressToken("p")
			var result *sdk.CallToolResult
			failed := make(chan error)
			go func() {
				var err error
				result, err = session.CallTool(t.Context(), params)
				failed <- err
			}()
			contains(t, <-progress, "Waiting for a person")
			f.ranTimes(0)
			f.decide(approve)
			check(t, <-failed)
			contains(t, textOf(result), `write {"n":1}`)
			f.ranTimes(1)
			if sent := f.ran()[0]; strings.Contains(sent, "io.modelcontextprotocol") {
				t.Errorf("an older upstream was sent the client's revision: %s", sent)
			}
		})
	}
}

func TestBytesSurviveBothWays(t *testing.T) {
	f := newFixture(t)
	args := `{ "n": 12345678901234567890.10, "s":"\u00e9<é>\/\n",` + "\r\n" + ` "z":1e400, "a":{"A":1,"a":2} }`
	res := f.post(`{"params":{"x-new":[1.0],"_meta":{"trace":9007199254740993},"arguments":` + args + `,"name":"up\u005fecho"},"id":9007199254740993,"method":"tools\/call","jsonrpc":"2.0"}`)
	if got := res.header.Get("Content-Type"); got != "application/json" {
		t.Errorf("an allowed call was answered as %s", got)
	}
	contains(t, res.rest(), `"id":9007199254740993,`, `"x-extra":12345678901234567890123`)
	contains(t, f.ran()[0], `"arguments":`+strings.ReplaceAll(args, "\r\n", "  "), `"x-new":[1.0]`, `"_meta":{"trace":9007199254740993}`)
}

func TestMissingArgumentsAreAnEmptyObject(t *testing.T) {
	f := newFixture(t)
	contains(t, f.call("up_echo", "null"), "echo {}")
	contains(t, f.post(`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"up_echo"}}`).rest(), `"id":"a"`, "echo {}")
}

func TestRefusalsSayWhy(t *testing.T) {
	f := newFixture(t)
	contains(t, f.call("up_secret", "{}"), `"isError":true`, "blocked by policy: secrets are off limits")
	contains(t, f.call("up_nothing", "{}"), `"code":-32602`, `unknown tool \"up_nothing\"`)
	contains(t, f.call("changed", "{}"), "unknown tool")

	held := f.post(callOf("up_write", "{}"))
	f.decide(gateway.Decision{Reason: "not on a Friday"})
	contains(t, held.rest(), `"isError":true`, "denied by the approver: not on a Friday")

	f.gate.Configure(gateway.Settings{Policy: judge, Timeout: time.Millisecond})
	contains(t, f.call("up_write", "{}"), `"isError":true`, "timed out waiting for approval")
	f.ranTimes(0)
}

func TestAnEditRunsAndIsReported(t *testing.T) {
	for tool, want := range map[string]string{"up_write": `"x-extra":123`, "up_refuse": `"data":[1]`, "up_die": "stopped during the call"} {
		t.Run(tool, func(t *testing.T) {
			f := newFixture(t)
			held := f.post(callOf(tool, `{"text":"hold"}`))
			f.decide(gateway.Decision{Approve: true, Args: []byte("{\n\"text\":\"hold, edited\"}")})
			body := held.rest()
			contains(t, body, want, `replacing its arguments with: {\n\"text\":\"hold, edited\"}`)
			if _, data, _ := strings.Cut(body, "data: "); !json.Valid([]byte(data)) {
				t.Errorf("not JSON: %s", data)
			}
			f.ranTimes(1)
			contains(t, f.ran()[0], `"arguments":{ "text":"hold, edited"}`)
		})
	}
}

func TestOutcomesAreRecorded(t *testing.T) {
	for _, c := range []struct {
		tool, answer, reason string
		outcome              gateway.Outcome
	}{
		{"up_echo", "echo {}", "", gateway.Succeeded},
		{"up_fail", `"isError":true`, "no such file", gateway.Failed},
		{"up_refuse", `"error":{"code":-32602,"message":"bad arguments","data":[1]}`, "bad arguments", gateway.Failed},
		{"up_die", "exit status 7", "may or may not", gateway.Failed},
	} {
		t.Run(c.tool, func(t *testing.T) {
			f := newFixture(t)
			contains(t, f.call(c.tool, "{}"), c.answer)
			record := f.record(gateway.RecordFinished)
			if record.Outcome != c.outcome {
				t.Errorf("outcome %q, want %q", record.Outcome, c.outcome)
			}
			contains(t, record.Reason, c.reason)
		})
	}
}

func TestTheReasonGoesToTheApproverOnly(t *testing.T) {
	f := newFixture(t)
	held := f.post(callOf("up_write", `{"_airlock":{"reason":"to save it"},"text":"a"}`))
	if call := f.pending(1)[0].Call; call.Reason != "to save it" || string(call.Args) != `{"text":"a"}` {
		t.Errorf("held %+v", call)
	}
	f.decide(approve)
	contains(t, held.rest(), `write {\"text\":\"a\"}`)
}

func TestProgressKeepsIncreasing(t *testing.T) {
	f := newFixture(t)
	progress := func(body string) (values []string) {
		for _, match := range regexp.MustCompile(`"progressToken":"mine","progress":(\d+)`).FindAllStringSubmatch(body, -1) {
			values = append(values, match[1])
		}
		return values
	}
	if got := progress(f.post(withMeta(callOf("up_steps", "{}"), `{"progressToken":"mine"}`)).rest()); !slices.Equal(got, []string{"0", "1", "2"}) {
		t.Errorf("an allowed call's progress is %v", got)
	}
	held := f.post(withMeta(callOf("up_steps", `{"hold":1}`), `{"progressToken":"mine"}`))
	f.decide(approve)
	body := held.rest()
	if got := progress(body); len(got) < 4 || !slices.IsSorted(got) || len(slices.Compact(got)) != len(progress(body)) {
		t.Errorf("a held call's progress is %v", progress(body))
	}
}

func TestAClosedConnectionWithdrawsTheRequest(t *testing.T) {
	f := newFixture(t)
	held := f.post(callOf("up_write", "{}"))
	if got := held.header.Get("Content-Type"); got != "text/event-stream" {
		t.Errorf("a held call was answered as %s", got)
	}
	f.pending(1)
	check(t, held.hangUp())
	f.record(string(gateway.Cancelled))
	f.pending(0)
	f.ranTimes(0)
}

func TestAnSDKClientWithdrawsOnlyItsOwnCall(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			f := newFixture(t)
			var calls sync.WaitGroup
			start := func(ctx context.Context, who string) {
				session := f.client(revision, nil)
				calls.Go(func() {
					_, _ = session.CallTool(ctx, &sdk.CallToolParams{Name: "up_write", Arguments: map[string]string{"who": who}})
				})
			}
			leaving, leave := context.WithCancel(t.Context())
			start(leaving, "leaves")
			start(t.Context(), "stays")
			f.pending(2)
			leave()
			f.decide(approve)
			calls.Wait()
			f.ranTimes(1)
			contains(t, f.ran()[0], "stays")
		})
	}
}

const cancelFirst = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`

func TestACancellationReachesOnlyItsClientsCall(t *testing.T) {
	f := newFixture(t)
	hold := func(header ...string) *response { return f.post(callOf("up_write", "{}"), header...) }
	a, b := hold("Mcp-Session-Id", "a"), hold("Mcp-Session-Id", "b")
	anonymous := hold()
	f.post(cancelFirst, "Mcp-Session-Id", "c")
	f.post(cancelFirst, "Mcp-Protocol-Version", "2026-07-28")
	f.as("spy").post(cancelFirst, "Mcp-Session-Id", "b")
	hold()
	f.post(cancelFirst) // could mean either of two
	f.post(cancelFirst, "Mcp-Session-Id", "a")
	a.endsUnanswered()
	f.pending(3)

	f.request(http.MethodDelete, nil, "Mcp-Session-Id", "b")
	b.endsUnanswered()
	f.pending(2)
	check(t, anonymous.hangUp())
	mcptest.Eventually(t, "the last call to be cancelled", func() bool {
		f.post(cancelFirst)
		return len(f.gate.Pending()) == 0
	})
}

func TestACancelledRunningCallIsCancelledUpstream(t *testing.T) {
	f := newFixture(t)
	held := f.post(callOf("up_hang", `{"hold":1}`))
	f.decide(approve)
	mcptest.Eventually(t, "the call to run", func() bool { return len(f.up.Ledger("tools/call")) == 1 })
	f.post(cancelFirst)
	held.endsUnanswered()
	mcptest.Eventually(t, "the cancellation", func() bool { return len(f.up.Ledger("notifications/cancelled")) == 1 })
	var sent struct{ ID json.RawMessage }
	check(t, json.Unmarshal([]byte(f.ran()[0]), &sent))
	contains(t, f.up.Ledger("notifications/cancelled")[0], `"requestId":`+string(sent.ID)+"}")
	if got := f.record(gateway.RecordFinished).Outcome; got != gateway.Unknown {
		t.Errorf("outcome %q", got)
	}
}

func TestTheSessionIsTheAgentsOwn(t *testing.T) {
	f := newFixture(t)
	base := f.url
	for _, c := range []struct{ meta, header, query, want string }{
		{"m", "h", "q", "m"}, {"", "h", "q", "h"}, {"not valid", "", "a.b:c@d", "a.b:c@d"}, {strings.Repeat("x", 129), "", "", ""},
	} {
		f.url = base + "?session=" + c.query
		held := f.post(withMeta(callOf("up_write", "{}"), fmt.Sprintf(`{"dev.airlock/session":%q}`, c.meta)),
			"X-Airlock-Session-Id", c.header, "Mcp-Session-Id", "transport", "X-Airlock-Project", t.TempDir())
		if call := f.decide(gateway.Decision{}).Call; call.Session != c.want || call.Project != "" {
			t.Errorf("%+v gave session %q and, over TCP, project %q", c, call.Session, call.Project)
		}
		held.rest()
	}
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	f := newFixture(t)
	var callers sync.WaitGroup
	for caller := range 16 {
		callers.Go(func() {
			for n := range 10 {
				text := fmt.Sprint(caller, "-", n, strings.Repeat("x", n*n*1000))
				contains(t, f.call("up_echo", `{"text":"`+text+`"}`), `\"`+text+`\"`)
			}
		})
	}
	callers.Wait()
	f.ranTimes(160)
}

func TestClosingTheGateKeepsTheRequest(t *testing.T) {
	f := newFixture(t)
	held := f.post(callOf("up_write", "{}"))
	f.Close()
	check(t, f.gate.Close())
	contains(t, held.rest(), `"isError":true`, "Make the same call again")
	open, err := f.store.OpenRequests(t.Context())
	if check(t, err); len(open) != 1 {
		t.Errorf("%d requests are open", len(open))
	}
}
