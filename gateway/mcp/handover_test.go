package mcp_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
)

// handOver does what a hook does with a call that a person decides.
func (f *fixture) handOver(args, toolUseID string, decision gateway.Decision) {
	f.t.Helper()
	call := gateway.Call{Agent: "coder", Tool: "up/write", Args: []byte(args), Session: "hook", Dir: "/work"}
	command, err := f.gate.Ask(f.t.Context(), call, gateway.OnHold(func(string) { f.decide(decision) }))
	check(f.t, err)
	f.HandOver(command, toolUseID)
}

func (f *fixture) asksAgain(call string) {
	f.t.Helper()
	held := f.post(call)
	if held.header.Get("Content-Type") != "text/event-stream" {
		f.t.Fatalf("%s was not held: %s", call, held.rest())
	}
	f.decide(gateway.Decision{})
	held.rest()
}

func TestAHandedOverCommandRunsOnceForItsCall(t *testing.T) {
	f := newFixture(t)
	f.handOver(`{"a":"é","b":1}`, "use-1", approve)
	same := callOf("up_write", `{"b": 1, "a": "\u00e9", "_airlock": {"reason": "r"}}`)
	f.as("spy").asksAgain(same)
	f.asksAgain(callOf("up_write", `{"a":"é","b":2}`))
	f.asksAgain(withMeta(same, `{"claudecode/toolUseId":"use-2"}`))
	contains(t, f.post(withMeta(same, `{"callId":"use-1"}`)).rest(), `write {\"a\":\"é\",\"b\":1}`)
	f.asksAgain(same)
	f.ranTimes(1)
}

func TestAHandedOverEditNeedsNoToolUseID(t *testing.T) {
	f := newFixture(t)
	f.handOver(`{"a":1}`, "use-1", gateway.Decision{Approve: true, Args: []byte(`{"a":2,"_airlock":{}}`)})
	f.asksAgain(callOf("up_write", `{"a":1}`))
	contains(t, f.call("up_write", `{"a":2}`), `write {\"a\":2}`, "The approver edited")
}

func TestAHooksClaimsCannotLiftADenial(t *testing.T) {
	f := newFixture(t)
	f.gate.Configure(gateway.Settings{Policy: func(call gateway.Call) gateway.Verdict {
		if call.Tool == "up/write" && call.Dir == "" {
			return gateway.Verdict{Action: gateway.Deny, Rule: "here"}
		}
		return judge(call)
	}})
	f.handOver("{}", "", approve)
	contains(t, f.call("up_write", "{}"), "blocked by policy")
	f.ranTimes(0)
}

func TestAnUnclaimedCommandIsDiscarded(t *testing.T) {
	for name, abandon := range map[string]func(*mcp.Gateway){
		"in time":  func(*mcp.Gateway) { time.Sleep(3 * time.Minute) },
		"on close": (*mcp.Gateway).Close,
	} {
		synctest.Test(t, func(t *testing.T) {
			gate, err := gateway.New(t.Context(), gateway.Config{Settings: gateway.Settings{Policy: judge}})
			check(t, err)
			defer gate.Close()
			command, err := gate.Ask(t.Context(), gateway.Call{Agent: "coder", Tool: "up/echo"})
			check(t, err)
			g := mcp.New(mcp.Config{Gate: gate})
			g.HandOver(command, "")
			abandon(g)
			if _, err := command.Release(t.Context()); !errors.Is(err, gateway.ErrSpent) {
				t.Errorf("%s: the command is still usable: %v", name, err)
			}
		})
	}
}
