package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/gateway"
)

const (
	claudeAllow = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}`
	promptAllow = `{"hookSpecificOutput":{"decision":{"behavior":"allow"},"hookEventName":"PermissionRequest"}}`
)

func TestEachClientGetsTheFormThatItObeys(t *testing.T) {
	const (
		why        = `"Airlock did not let this call run: denied by the approver: not now"`
		note       = `"Airlock: the person who approved this call changed its arguments. It ran with {\"command\":\"b\"}"`
		claudeDeny = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":` + why + `}}`
		claudeEdit = `{"hookSpecificOutput":{"additionalContext":` + note + `,"hookEventName":"PreToolUse","permissionDecision":"allow","updatedInput":{"command":"b"}}}`
	)
	for client, want := range map[string]struct{ allow, deny, edit string }{
		"claude-code": {claudeAllow, claudeDeny, claudeEdit},
		"codex":       {"", claudeDeny, claudeEdit},
		"gemini": {
			`{"decision":"allow"}`, `{"decision":"deny","reason":` + why + `}`,
			`{"decision":"allow","hookSpecificOutput":{"hookEventName":"BeforeTool","tool_input":{"command":"b"}}}`,
		},
		"copilot": {
			`{"permissionDecision":"allow"}`, `{"permissionDecision":"deny","permissionDecisionReason":` + why + `}`,
			`{"additionalContext":` + note + `,"modifiedArgs":{"command":"b"},"permissionDecision":"allow"}`,
		},
		"cursor": {
			`{"permission":"allow"}`, `{"agent_message":` + why + `,"permission":"deny","user_message":` + why + `}`,
			`{"agent_message":` + note + `,"permission":"allow","updated_input":{"command":"b"},"user_message":` + note + `}`,
		},
	} {
		t.Run(client, func(t *testing.T) {
			r, input := newRig(t, always(gateway.Ask)), shellEvent(client, "a")
			r.decided(client, input, approve).want(t, want.allow)
			r.decided(client, input, gateway.Decision{Reason: "not now"}).want(t, want.deny)
			r.decided(client, input, edit(`{"command":"b"}`)).want(t, want.edit)
		})
	}
}

func TestNoOpinion(t *testing.T) {
	r := newRig(t, always(gateway.Allow))
	r.run("claude-code", eventFor("claude-code", "Bash", `{"command":"ls","dangerouslyDisableSandbox":false}`)).want(t, claudeAllow)
	r.run("claude-code", eventFor("claude-code", "Bash", `{"command":"ls","dangerouslyDisableSandbox":true}`)).want(t, "")
	r.run("claude-code", shellEvent("claude-code", "ls", `,"permission_mode":"plan"`)).want(t, "")
	r.server.Close()
	r.run("claude-code", eventFor("claude-code", "ExitPlanMode", `{}`)).want(t, "")
	r.run("claude-code", asPrompt(shellEvent("claude-code", "ls"))).want(t, "")
}

func TestBadInputIsDenied(t *testing.T) {
	r, good := newRig(t, always(gateway.Allow)), shellEvent("claude-code", "ls")
	r.run("claude-code", "\ufeff"+good+"\r\n").want(t, claudeAllow)
	r.run("claude", good).wantDenial(t, "unknown client")
	r.run("gemini", good).wantDenial(t, "does not handle the event")
	r.run("codex", shellEvent("codex", "ls", `,"tool_target_is_remote":true`)).wantDenial(t, "another machine")
	for input, cause := range map[string]string{
		"":                 "no input",
		"[]":               "expected a JSON object",
		"{}":               "names no tool",
		good + good:        "text after",
		good[:len(good)-9]: "bad JSON",
		`{"tool_name":1}`:  "tool_name",
		shellEvent("claude-code", "ls", `,"tool_name":"Read"`):                           "duplicate",
		shellEvent("claude-code", "ls", `,"Tool_Input":{}`):                              "only in case",
		eventFor("claude-code", "Bash", `{"command":"ls","Command":"rm"}`):               "only in case",
		eventFor("claude-code", "Bash", "{\"command\":\"\xff\"}"):                        "UTF-8",
		eventFor("claude-code", "Bash", `"ls"`):                                          "expected a JSON object",
		eventFor("claude-code", "X", strings.Repeat("[", 300)+strings.Repeat("]", 300)):  "deep",
		eventFor("claude-code", "X", `{"a":"`+strings.Repeat("x", gateway.MaxCallBytes)): "limit of 16 MiB",
	} {
		r.run("claude-code", input).wantDenial(t, cause)
	}
}

func TestInputThatNeverEndsIsDenied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdin, client := io.Pipe()
		defer client.Close()
		var stderr strings.Builder
		code := Command{Client: "gemini"}.Run(t.Context(), stdin, io.Discard, &stderr)
		exit{code: code, stderr: stderr.String()}.wantDenial(t, "did not finish writing")
	})
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestFrozenGateIsDeniedInTime(t *testing.T) {
	frozen := transportFunc(func(r *http.Request) (*http.Response, error) {
		<-r.Context().Done()
		return nil, r.Context().Err()
	})
	for client, cause := range map[string]string{"copilot": "deadline of 25s passed", "codex": "did not reply within 30s"} {
		synctest.Test(t, func(t *testing.T) {
			runHook(t.Context(), Command{Client: client, URL: "http://gate", Transport: frozen}, shellEvent(client, "ls")).wantDenial(t, cause)
		})
	}
}

func TestGateThatStaysAwayIsDenied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, up := time.Now(), true
		stopping := transportFunc(func(*http.Request) (*http.Response, error) {
			if !up {
				return nil, errors.New("refused")
			}
			up = false
			w := httptest.NewRecorder()
			w.Header().Set(heldHeader, "id")
			fmt.Fprint(w, `{"decision":"deny","retry":true}`)
			return w.Result(), nil
		})
		runHook(t.Context(), Command{Client: "codex", URL: "http://gate", Transport: stopping}, shellEvent("codex", "ls")).wantDenial(t, "cannot be reached")
		if waited := time.Since(began).Round(time.Second); waited != restartWait {
			t.Errorf("waited %s", waited)
		}
	})
}

func TestOnlyAGatesAllowAllows(t *testing.T) {
	for _, c := range []struct {
		status      int
		body, cause string
	}{
		{200, "<html>", "not from an Airlock gate"},
		{200, `{}`, "not from an Airlock gate"},
		{200, `{"decision":"ask"}`, "not from an Airlock gate"},
		{307, `{"decision":"allow"}`, "307"},
		{403, `{"error":"wrong Host"}`, "wrong Host"},
		{502, `{"decision":"allow"}`, "cannot be reached"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		runHook(t.Context(), Command{Client: "gemini", URL: server.URL, Transport: server.Client().Transport}, shellEvent("gemini", "ls")).wantDenial(t, c.cause)
		server.Close()
	}
}

func TestPanicIsDenied(t *testing.T) {
	surveying := Command{Client: "codex", Survey: func(gateway.Call) []byte { panic("oops") }}
	runHook(t.Context(), surveying, shellEvent("codex", "ls")).wantDenial(t, "oops")
	checking := Command{Client: "claude-code", Connected: func(string) bool { panic("oops") }}
	runHook(t.Context(), checking, shellEvent("cursor", "ls")).wantDenial(t, "oops")
}

func TestRequestEndsBeforeTheHooksDeadline(t *testing.T) {
	r := newRig(t, always(gateway.Ask))
	request, done := r.start(t.Context(), r.command("gemini"), shellEvent("gemini", "a"))
	if wait := request.ExpiresAt.Sub(request.CreatedAt); wait >= time.Minute || wait <= 0 {
		t.Errorf("the approver is shown %s", wait)
	}
	r.decide(request.ID, approve)
	<-done
	hasty := r.command("gemini")
	hasty.Deadline = time.Second
	runHook(t.Context(), hasty, shellEvent("gemini", "a")).wantDenial(t, "timed out")
}

func TestClientThatLeavesWithdrawsItsRequest(t *testing.T) {
	r := newRig(t, always(gateway.Ask))
	client, stdout, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer stdout.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, done := r.start(WhileHeard(ctx, stdout), r.command("codex"), shellEvent("codex", "a"))
	client.Close()
	(<-done).wantDenial(t, "stopped waiting")
	r.await("the withdrawal", func() bool { return len(r.gate.Pending()) == 0 })
}

func TestWaitingHookRidesOutARestart(t *testing.T) {
	for _, kept := range []bool{true, false} {
		r := newRig(t, always(gateway.Ask))
		request, done := r.start(t.Context(), r.command("claude-code"), shellEvent("claude-code", "a"))
		r.gate.Close()
		if !kept {
			r.store = gateway.NewMemoryStore()
			r.startGate()
			(<-done).wantDenial(t, "no longer has the request")
			continue
		}
		r.startGate()
		r.decide(request.ID, approve)
		(<-done).want(t, claudeAllow)
	}
}

func TestClaudesHookRunByAnotherClient(t *testing.T) {
	r := newRig(t, always(gateway.Deny))
	const fromCopilot = `{"hook_event_name":"PreToolUse","session_id":"s","timestamp":"now","tool_name":"Write","tool_input":{"path":"a","file_text":"b"}}`
	for _, c := range []struct{ input, denial, noOpinion, tool string }{
		{fromCopilot, `{"permissionDecision":"deny"`, "", "file/write"},
		{shellEvent("cursor", "ls"), `"permission":"deny"`, "{}", "exec/run"},
	} {
		command := r.command("claude-code")
		runHook(t.Context(), command, c.input).wantDenial(t, c.denial)
		if got := r.judged.Load(); got.Tool != c.tool || got.Agent != "claude-code" {
			t.Errorf("judged %s for %s", got.Tool, got.Agent)
		}
		command.Connected = func(string) bool { return true }
		runHook(t.Context(), command, c.input).want(t, c.noOpinion)
		runHook(t.Context(), command, shellEvent("claude-code", "ls")).wantDenial(t, "blocked")
	}
}

func FuzzDenyingGateIsNeverOverruled(f *testing.F) {
	for _, client := range Clients() {
		f.Add(client, shellEvent(client, "ls"))
	}
	denying := transportFunc(func(*http.Request) (*http.Response, error) { return nil, errors.New("down") })
	f.Fuzz(func(t *testing.T, client, input string) {
		ended := runHook(t.Context(), Command{Client: client, URL: "http://gate", Transport: denying}, input)
		if strings.Contains(ended.stdout, `:"allow"`) || strings.Contains(ended.stdout+ended.stderr, "the hook failed: runtime") {
			t.Errorf("%+v", ended)
		}
	})
}
