package hook

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/airlock/airlock/gateway"
)

func (r *rig) post(body string) (int, string) {
	resp, err := r.server.Client().Post(r.server.URL, "application/json", strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(reply)
}

func TestPlainCallers(t *testing.T) {
	r := newRig(t, always(gateway.Allow))
	r.handler.Load().Authorize = func(_ *http.Request, named string) (string, error) {
		if named != "" && named != "laptop" {
			return "", errors.New("this token is another agent's")
		}
		return "laptop", nil
	}
	for _, c := range []struct {
		body   string
		status int
		reply  string
	}{
		{`{"client":"claude-code","tool":"Read","input":{"file_path":"a"},"session_id":"s"}`, 200, `"decision":"allow","tool":"file/read"`},
		{`{"client":"script","tool":"deploy","agent":"laptop"}`, 200, `"decision":"allow","tool":"deploy"`},
		{`{"client":"script","tool":"deploy","agent":"other"}`, 403, `"decision":"deny"`},
		{`{"client":"script","tool":"deploy","stage":"unheard of"}`, 200, `"decision":"deny"`},
		{`{"client":"script"}`, 400, `"decision":"deny"`},
		{`{"client":"script","tool":"deploy","input":[]}`, 400, `"decision":"deny"`},
		{`{"client":"script","tool":"a","tool":"b"}`, 400, `"decision":"deny"`},
	} {
		if status, reply := r.post(c.body); status != c.status || !strings.Contains(reply, c.reply) {
			t.Errorf("%s: got %d %s", c.body, status, reply)
		}
	}
	if agent := r.judged.Load().Agent; agent != "laptop" {
		t.Errorf("judged for %s", agent)
	}
}

func TestLongWaitKeepsTheConnectionBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, policy: always(gateway.Ask)}
		r.startGate()
		w := httptest.NewRecorder()
		r.handler.Load().ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/hook", strings.NewReader(`{"client":"script","tool":"deploy","wait_ms":50000}`)))
		if reply := w.Body.String(); !strings.HasPrefix(reply, `   {"decision":"deny"`) || w.Header().Get(heldHeader) == "" {
			t.Errorf("got %q with %v", reply, w.Header())
		}
	})
}

func TestEditThatCannotBeAppliedRunsNothing(t *testing.T) {
	r := newRig(t, always(gateway.Ask))
	replied := make(chan string)
	go func() {
		_, reply := r.post(`{"client":"claude-code","tool":"Bash","input":{"command":"a"}}`)
		replied <- reply
	}()
	r.await("a request", func() bool { return len(r.gate.Pending()) > 0 })
	id := r.gate.Pending()[0].ID
	r.decide(id, edit(`{"command":"b"}`))
	if reply := <-replied; !strings.Contains(reply, `"decision":"deny"`) || !strings.Contains(reply, `{\"command\":\"b\"}`) {
		t.Errorf("got %s", reply)
	}
	if request, err := r.store.Request(t.Context(), id); err != nil || request.Outcome != gateway.NotRun {
		t.Errorf("the outcome is %q (%v)", request.Outcome, err)
	}

	r.decided("codex", shellEvent("codex", "a"), edit(`{"command":"a","cwd":"/safe"}`)).wantDenial(t, "cannot be set")
	r.decided("claude-code", eventFor("claude-code", "Read", `{"file_path":"a"}`), edit(`{"file_path":"/unjudged"}`)).wantDenial(t, "cannot be set")
	r.decided("claude-code", eventFor("claude-code", "PowerShell", `{"command":"a"}`), edit(`{"command":"a"}`)).wantDenial(t, "cannot be changed")
	r.decided("copilot", eventFor("copilot", "apply_patch", `"*** Begin Patch"`), edit(`{"patch":""}`)).wantDenial(t, "cannot apply an edit")
}

func TestClaudesPromptIsAnsweredOnlyForWhatAPersonApproved(t *testing.T) {
	r, call := newRig(t, always(gateway.Ask)), shellEvent("claude-code", "a")
	r.run("claude-code", asPrompt(call)).want(t, "")

	r.decided("claude-code", call, approve)
	r.run("claude-code", asPrompt(shellEvent("claude-code", "b"))).want(t, "")
	r.run("claude-code", strings.Replace(asPrompt(call), `"s"`, `"other"`, 1)).want(t, "")
	r.run("claude-code", asPrompt(call)).want(t, promptAllow)
	r.run("claude-code", asPrompt(call)).want(t, "")

	r.decided("claude-code", call, edit(`{"command":"b"}`))
	r.run("claude-code", asPrompt(call)).want(t, "")
	r.run("claude-code", asPrompt(shellEvent("claude-code", "b"))).want(t, promptAllow)

	r.decided("claude-code", call, gateway.Decision{Approve: true, By: gateway.Approver{Name: "ada", Via: "grant 1"}})
	r.run("claude-code", asPrompt(call)).want(t, "")

	r.decided("claude-code", call, approve)
	r.gate.Configure(gateway.Settings{Policy: always(gateway.Allow)})
	r.run("claude-code", call).want(t, claudeAllow)
	r.run("claude-code", asPrompt(call)).want(t, "")
}

func TestCodexLeavesItsSandboxOnlyIfThePersonSawThat(t *testing.T) {
	transcript := filepath.Join(t.TempDir(), "rollout.jsonl")
	line := fmt.Sprintf(`{"payload":{"type":"function_call","call_id":"c1","arguments":%q}}`+"\n",
		`{"cmd":"git push","sandbox_permissions":"require_escalated","justification":"network"}`)
	if err := os.WriteFile(transcript, []byte("cut off\n"+line), 0o600); err != nil {
		t.Fatal(err)
	}
	call := func(id string) string {
		return shellEvent("codex", "git push", fmt.Sprintf(`,"transcript_path":%q,"tool_use_id":%q`, transcript, id))
	}
	prompt := func(description string) string {
		return asPrompt(eventFor("codex", "Bash", `{"command":"git push","description":"`+description+`"}`))
	}
	r := newRig(t, always(gateway.Ask))

	r.decided("codex", call("c1"), approve)
	if shown := r.judged.Load(); string(shown.Args) != `{"command":"git push","sandbox_permissions":"require_escalated"}` || shown.Reason != "network" {
		t.Errorf("the approver saw %s, because %q", shown.Args, shown.Reason)
	}
	r.run("codex", prompt("retry without sandbox?")).want(t, "")
	r.run("codex", prompt("network")).want(t, promptAllow)

	r.decided("codex", call("not in the transcript"), approve)
	r.run("codex", prompt("")).want(t, "")

	r.gate.Configure(gateway.Settings{Policy: always(gateway.Allow)})
	r.run("codex", call("c1")).want(t, "")
	r.run("codex", prompt("network")).want(t, "")
}

func TestGeminisModelHearsOfAnEditAfterwards(t *testing.T) {
	r := newRig(t, always(gateway.Ask))
	r.decided("gemini", shellEvent("gemini", "a"), edit(`{"command":"b","cwd":"sub"}`))
	after := strings.Replace(eventFor("gemini", "run_shell_command", `{"dir_path":"sub","command":"b"}`), "BeforeTool", "AfterTool", 1)
	if ended := r.run("gemini", after); !strings.Contains(ended.stdout, `changed its arguments. It ran with {\"command\":\"b\",\"dir_path\":\"sub\"}`) {
		t.Errorf("got %+v", ended)
	}
	r.run("gemini", after).want(t, "")
}

func TestCallsBoundForTheGateway(t *testing.T) {
	for _, c := range []struct {
		server     string
		own, there gateway.Action
		want       string
	}{
		{"airlock", gateway.Deny, gateway.Allow, "allowed"},
		{"airlock", gateway.Allow, gateway.Deny, "denied"},
		{"airlock", gateway.Allow, gateway.Ask, "handed over git/push c1"},
		{"other", gateway.Ask, gateway.Ask, "handed over git/push c1"},
		{"other", gateway.Deny, gateway.Ask, "denied"},
		{"other", gateway.Ask, gateway.Allow, "approved other/git_push"},
		{"other", gateway.Allow, gateway.Ask, "allowed"},
	} {
		r := newRig(t, func(call gateway.Call) gateway.Verdict {
			if call.Tool == "git/push" {
				return always(c.there)(call)
			}
			return always(c.own)(call)
		})
		handed := make(chan string, 1)
		r.handler.Load().Resolve = func(name string) (string, bool) { return "git/push", name == "git_push" }
		r.handler.Load().HandOver = func(cmd *gateway.ApprovedCommand, id string) {
			if call, err := cmd.Release(t.Context()); err == nil {
				handed <- "handed over " + call.Tool + " " + id
			}
		}
		input, got := eventFor("claude-code", "mcp__"+c.server+"__git_push", `{}`, `,"tool_use_id":"c1"`), "denied"
		if strings.Contains(c.want, " ") {
			request, done := r.start(t.Context(), r.command("claude-code"), input)
			r.decide(request.ID, approve)
			(<-done).want(t, claudeAllow)
			got = "approved " + request.Call.Tool
		} else if r.run("claude-code", input).stdout == claudeAllow {
			got = "allowed"
		}
		if len(handed) > 0 {
			got = <-handed
		}
		if got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
