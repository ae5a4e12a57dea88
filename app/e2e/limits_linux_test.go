package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/mobileapi"
)

const mib = 1 << 20

// staysUnder runs do, and fails if the gate's resident memory grew by more than limit at any moment of it.
func (w *world) staysUnder(limit int, what string, do func()) {
	w.t.Helper()
	proc := fmt.Sprint("/proc/", w.gate().PID)
	peak := func() (kib int) {
		status, err := os.ReadFile(proc + "/status")
		check(w.t, err)
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		_, err = fmt.Sscan(rest, &kib)
		check(w.t, err)
		return kib << 10
	}
	before := peak()
	do()
	grown := peak() - before
	if w.t.Logf("%s: %d MiB more", what, grown/mib); grown > limit {
		w.t.Errorf("%s took %d MiB, over the cap of %d", what, grown/mib, limit/mib)
	}
	contains(w.t, caller{w.gate().AgentURL, crowd[len(crowd)-1]}.call(w.t.Context(), overMCP, "echo", "{}"), overMCP.passed)
}

// awaitPending does not fetch the requests, which would count towards the gate's memory.
func (w *world) awaitPending(n int) {
	w.t.Helper()
	mcptest.Eventually(w.t, fmt.Sprint(n, " pending requests"), func() bool {
		health, err := w.approver().Health(w.t.Context())
		return err == nil && health.PendingApprovals == n
	})
}

func textOf(size int) string { return `{"text":"` + strings.Repeat("x", size) + `"}` }

func nested(depth int) string {
	return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

// endless is the inside of a string that never closes.
type endless struct{}

var filler = bytes.Repeat([]byte{'x'}, 32<<10)

func (endless) Read(into []byte) (int, error) { return copy(into, filler), nil }

// flood sends the start of a call, up to length or for ever if that is -1.
func (c caller) flood(t *testing.T, by way, length int64) string {
	body := by.around("echo", io.MultiReader(strings.NewReader(`{"text":"`), endless{}))
	if length >= 0 {
		body = io.LimitReader(body, length)
	}
	request := c.request(t.Context(), http.MethodPost, by.path, body)
	request.ContentLength = length
	return refusalOf(request)
}

// refusalOf reads on after a write has failed, where net/http's client would report only that.
func refusalOf(request *http.Request) string {
	conn, err := net.Dial("tcp", request.URL.Host)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	go request.Write(conn) //nolint:errcheck // the gate hangs up
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return string(answer)
}

func TestACallPastALimitIsRefusedByEveryWayIn(t *testing.T) {
	w := newWorld(t)
	w.serve()
	agent, ctx := w.caller(), t.Context()
	w.staysUnder(16*mib, "a declared terabyte", func() {
		for _, by := range ways {
			contains(t, agent.flood(t, by, 1<<40), "limit of 16 MiB")
		}
	})
	w.staysUnder(200*mib, "one call at a time", func() {
		for _, by := range ways {
			contains(t, agent.flood(t, by, -1), "limit of 16 MiB")
			contains(t, agent.call(ctx, by, "echo", textOf(gateway.MaxCallBytes)), "limit of 16 MiB")
			contains(t, agent.call(ctx, by, "echo", nested(gateway.MaxDepth+1)), "more than 200 deep")
			contains(t, agent.call(ctx, by, "echo", nested(mib)), "invalid")
		}
		for _, by := range []way{overHook, overAPI} {
			contains(t, agent.call(ctx, by.toShell(), "run", `{"command":"`+strings.Repeat("a;", mib/2)+`a"}`), "limit of 1 MiB")
		}
	})
	if ran := w.upstreamRuns(); len(ran) != 2 { // staysUnder's own
		t.Errorf("%d calls ran", len(ran))
	}

	hook := w.command("hook", "claude-code", "--agent", "coder")
	hook.Stdin = io.MultiReader(strings.NewReader(`{"tool_input":{"command":"`), endless{})
	output, _ := hook.CombinedOutput()
	if contains(t, string(output), "limit of 16 MiB"); hook.ProcessState.ExitCode() != 2 {
		t.Errorf("the hook ended with %s", hook.ProcessState)
	}
	relay := w.command("mcp", "--agent", "coder")
	relay.Stdin = io.MultiReader(overMCP.body("echo", textOf(gateway.MaxCallBytes)), strings.NewReader("\n"), overMCP.body("echo", "{}"))
	output, err := relay.Output()
	check(t, err)
	contains(t, string(output), "limit of 16 MiB")
	contains(t, string(output), overMCP.passed)
}

func TestAnEditPastALimitIsRefused(t *testing.T) {
	w := newWorld(t)
	w.serve()
	w.caller().start(t.Context(), overMCP, "write", "{}")
	id := w.pending(1)[0].ID
	w.staysUnder(200*mib, "the edits", func() {
		for edit, why := range map[string]string{textOf(gateway.MaxCallBytes): "limit of 16 MiB", nested(gateway.MaxDepth + 1): "more than 200 deep"} {
			_, err := w.approver().Decide(t.Context(), id, mobileapi.Decision{Decision: "approved", Args: []byte(edit)})
			contains(t, fmt.Sprint(err), why)
		}
	})
	w.pending(1)
}

func TestACallJustWithinTheLimitsPassesInProportion(t *testing.T) {
	const size = gateway.MaxCallBytes - 200
	for _, by := range ways {
		if by != overMCP && !*long {
			continue
		}
		t.Run(by.name, func(t *testing.T) {
			w := newWorld(t)
			w.serve()
			agent, ctx := w.caller(), t.Context()
			w.staysUnder(16*size, "millions of values", func() {
				// Before it is held, a call is checked against its tool's schema.
				agent.start(ctx, by, "write", `{"a":[`+strings.Repeat("{},", size/3)+"0]}")
				w.awaitPending(1)
			})
			w.staysUnder(20*size, "the largest call", func() {
				contains(t, agent.call(ctx, by, "echo", nested(gateway.MaxDepth-1)), by.passed) // some count their envelope
				contains(t, agent.call(ctx, by, "echo", textOf(size)), by.passed)
			})
		})
	}
	t.Run("shell", func(t *testing.T) {
		w := newWorld(t)
		w.serve()
		w.staysUnder(400*mib, "the longest command", func() {
			contains(t, w.caller().call(t.Context(), overHook.toShell(), "run", `{"command":"echo `+strings.Repeat("a ", mib/2-5)+`"}`), overHook.passed)
		})
	})
}

func (w way) toShell() way {
	w.before = strings.Replace(w.before, "up/", "exec/", 1)
	return w
}

func TestManyEndlessCallsAtOnce(t *testing.T) {
	w := newWorld(t)
	w.serve()
	agent, callers := w.caller(), 64
	if *long {
		callers = 200
	}
	w.staysUnder(600*mib, fmt.Sprint(callers, " endless calls"), func() {
		var flood sync.WaitGroup
		for i := range callers {
			flood.Go(func() { contains(t, agent.flood(t, ways[i%len(ways)], -1), " MiB") })
		}
		flood.Wait()
	})
	w.staysUnder(600*mib, fmt.Sprint(callers, " calls that break off at the limit"), func() {
		var flood sync.WaitGroup
		for i := range callers {
			flood.Go(func() { agent.flood(t, ways[i%len(ways)], gateway.MaxCallBytes) })
		}
		flood.Wait()
	})
	contains(t, agent.call(t.Context(), overHook, "echo", textOf(mib)), overHook.passed)
}

func TestOneOldStreamHasOnlySoMuchUnanswered(t *testing.T) {
	w := newWorld(t)
	w.serve()
	agent, ctx := w.caller(), t.Context()
	messages := readUntil(t, sendDeaf(t, agent.request(ctx, http.MethodGet, "/agents/{agent}/sse", nil)), "data: ")
	for id, size := range []int{11 * mib, 11 * mib, 11 * mib, 1} {
		by := overMCP
		by.path, by.before = messages, strings.Replace(by.before, `"id":1`, fmt.Sprint(`"id":`, id), 1)
		if answer := agent.call(ctx, by, "write", textOf(size)); strings.Contains(answer, "may take 32 MiB") != (id == 2) {
			t.Errorf("message %d got %q", id, answer)
		}
	}
	w.awaitPending(3)
}

// fill has an agent propose n calls that are held.
func (c caller) fill(t *testing.T, n int, args string) {
	var proposers sync.WaitGroup
	var made atomic.Int64
	for range 4 {
		proposers.Go(func() {
			for made.Add(1) <= int64(n) && !t.Failed() {
				contains(t, c.call(t.Context(), overAPI, "write", args), `"status":"pending"`)
			}
		})
	}
	proposers.Wait()
}

func (c caller) isTurnedAway(t *testing.T, args, why string) {
	t.Helper()
	for _, by := range ways {
		contains(t, c.call(t.Context(), by, "write", args), why)
	}
}

func TestAFullQueueRefusesMore(t *testing.T) {
	w := newWorld(t)
	url := w.serve().AgentURL
	w.staysUnder(64*mib, "one agent's requests", func() {
		w.caller().fill(t, gateway.MaxPendingPerAgent, "{}")
		w.caller().isTurnedAway(t, `{"one":"more"}`, "the limit is 1000 for one agent")
	})
	if !*long {
		return
	}
	w.staysUnder(256*mib, "all agents' requests", func() {
		for _, agent := range crowd[1:10] {
			caller{url, agent}.fill(t, gateway.MaxPendingPerAgent, "{}")
		}
		caller{url, crowd[10]}.isTurnedAway(t, "{}", "the limit is 10000")
	})
}

func TestAQueueFullOfLargeCallsRefusesMore(t *testing.T) {
	if !*long {
		t.Skip("needs -long")
	}
	w := newWorld(t)
	w.serve()
	agent := w.caller()
	w.staysUnder(6*gateway.MaxPendingBytes, "a queue full of large calls", func() {
		const size = 15 * mib
		for n := range gateway.MaxPendingBytes / size {
			agent.start(t.Context(), ways[n%len(ways)], "write", textOf(size+n))
			w.awaitPending(n + 1)
		}
		agent.isTurnedAway(t, textOf(2*mib), "together they may hold 256 MiB")
		var more sync.WaitGroup
		for n := range 40 {
			more.Go(func() {
				by := ways[n%len(ways)]
				contains(t, refusalOf(agent.request(t.Context(), http.MethodPost, by.path, by.body("write", textOf(size-1-n)))), " MiB")
			})
		}
		more.Wait()
	})
}
