package channel_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/channel/channeltest"
)

func chat(t *testing.T) (*channeltest.World, *channel.Desk) {
	w, r := channeltest.New(t, channeltest.Options{}), newRecorder(channel.Traits{Room: 4096, Replies: channel.Replies{Typed: true}})
	w.Runner.Set([]channel.Spec{r.spec()})
	return w, r.desk
}

func TestPromptText(t *testing.T) {
	_, desk := chat(t)
	request := &gateway.Request{Code: "7QK2M9XD", Status: gateway.Pending, Call: gateway.Call{
		Agent: "coder", Tool: "mail/send", Project: "/p", Dir: "/p/sub", Session: "s1", Reason: "it is\nsafe",
		Args: []byte(`{"to":"a@b.c","n": 1e400,"m":"1","a: b":"","body":"Hi\ncc: x\n","list":[1, "\u202e"]}`),
	}, Verdict: gateway.Verdict{Rule: "ask", Reason: "it sends", Causes: []gateway.Cause{{Scope: gateway.Scope{Kind: gateway.ScopeTool, Value: "mail/send"}}}}}
	want := strings.Join([]string{
		"Approval needed [7QK2M9XD]", "Agent: coder", "Tool: mail/send", "Project: /p", "Directory: /p/sub", "Session: s1",
		"│ to: a@b.c", "│ n: 1e400", `│ m: "1"`, `│ "a: b": ""`, "│ body:", "│   Hi", "│   cc: x", "│   ", `│ list: [1,"\u202e"]`,
		"Held because: it sends (rule: ask)", `The agent says: it is‹\n›safe`, "To approve: approve 7QK2M9XD",
		"To also allow any call of mail/send: approve 7QK2M9XD for 15m", "To deny: deny 7QK2M9XD [reason]",
	}, "\n")
	if got := desk.Prompt(request).Text; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestNoTextForgesALineOrOutgrowsTheRoom(t *testing.T) {
	w, desk := chat(t)
	random := rand.New(rand.NewPCG(6, 1))
	pieces := []string{"\n", "\r", "\u2028", "\u0085", "\x1b[1A", "\u202e", "\t", " ", ": ", `"`, "😀", "FORGED", "\nFORGED", strings.Repeat(" ", 70)}
	text := func(most int) (text string) {
		for range random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	own := regexp.MustCompile(`^(│[ ↳]|│?…$|Approval needed|Agent:|Tool:|Project:|Directory:|Session:|Held because:|The agent says:|This call is|Review:|To )`)
	for range 500 {
		args, err := json.Marshal(map[string]any{text(4) + "1": text(300), text(4) + "2": []string{text(9)}}, json.Deterministic(true))
		w.Must(err)
		prompt := desk.Prompt(&gateway.Request{Code: "CODE", Status: gateway.Pending, Verdict: gateway.Verdict{Reason: text(200)}, Call: gateway.Call{
			Agent: text(9), Tool: text(9), Dir: text(20), Project: text(20), Session: text(9), Reason: text(200), Args: args,
		}})
		if len(prompt.Text) > 4096 || !utf8.ValidString(prompt.Text) || gateway.Visible(prompt.Text) != prompt.Text || prompt.Whole != strings.Contains(prompt.Text, "\nTo approve") {
			t.Fatalf("the prompt is %q", prompt.Text)
		}
		for _, line := range channel.WrapColumns(prompt.Text, 40) {
			if !own.MatchString(line) || utf8.RuneCountInString(line) > 40 {
				t.Fatalf("the line %q is in\n%s", line, prompt.Text)
			}
		}
	}
}

func TestParseReply(t *testing.T) {
	const code = "7QK2M9XD"
	for text, want := range map[string]channel.Reply{
		"approve 7QK2M9XD":                  {Code: code, Approve: true},
		" APPROVE\u00a0[7qk2m9xd].\r\n":     {Code: code, Approve: true},
		"hitl approve 7QK2M9XD for 15M":     {Code: code, Approve: true, For: 15 * time.Minute},
		"approve 7QK2M9XD 45":               {Code: code, Approve: true, For: 45 * time.Minute},
		"Approve 7QK2M9XD for 2 h":          {Code: code, Approve: true, For: 2 * time.Hour},
		"Answer 7qk2m9xd: deny it":          {Code: code, Approve: true, Answer: "deny it"},
		"Deny 7QK2M9XD":                     {Code: code},
		"deny 7QK2M9XD, approve B\ninstead": {Code: code, Reason: "approve B\ninstead"},
	} {
		if got, ok := channel.ParseReply(text); !ok || got != want {
			t.Errorf("%q: got %+v", text, got)
		}
	}
	for _, text := range []string{
		"", "approve", "answer 7QK2M9XD ", "never approve 7QK2M9XD", "disapprove 7QK2M9XD", "approve 7QK2M9XD?", "approve 7QK2M9XD not", "no\napprove 7QK2M9XD",
		"approve 7QK2M9XD\nonly if tests pass", "approve 7QK2M9XDX", "approve 7QK2M9XD for 0m", "approve 7QK2M9XD for 99999999d",
		"approve 7QK2M9XD for 15m reads", "approve 7QK2M9XD for -5m", "approve 7QK2M9XD for 5ſ", "To approve: approve 7QK2M9XD",
	} {
		if got, ok := channel.ParseReply(text); ok {
			t.Errorf("%q was read as %+v", text, got)
		}
	}
}

func wantAnswer(t *testing.T, desk *channel.Desk, text, want string) {
	t.Helper()
	if got := desk.Hear(t.Context(), text, "ada").Text; !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%q: the answer is %q, want %q", text, got, want)
	}
}

func TestAnswers(t *testing.T) {
	w, desk := chat(t)
	command, tool := w.Command("echo ZZZZZZZZ"), w.Hold("mail/send", struct{}{})
	wantAnswer(t, desk, "good morning", "")
	wantAnswer(t, desk, "approve it all", channel.Usage)
	wantAnswer(t, desk, "approve "+command.Code+" for 5m", "needs a person every time")
	command.WantPending()
	w.Decide(command, false)
	wantAnswer(t, desk, "approve "+command.Code, "Too late, this request has ended. Denied by bob via tray.")
	wantAnswer(t, desk, "deny ZZZZZZZZ", "Unknown code")

	wantAnswer(t, desk, "approve "+tool.Code+" for 5m", "Also allowed for 5m0s: any call of mail/send.")
	tool.WantRun("ada via test")
	if grants := w.Gate.Grants(); len(grants) != 1 || grants[0].Scope.Value != "mail/send" || grants[0].AnyProject || grants[0].ExpiresAt.Sub(grants[0].CreatedAt) != 5*time.Minute {
		t.Errorf("the grants are %+v", grants)
	}
}

func TestWhatIsMaskedOrCutCannotBeApproved(t *testing.T) {
	w, desk := chat(t)
	for _, args := range []any{
		map[string]any{"nested": map[string]any{"monkey": []string{"hidden"}}},
		map[string]any{"command": "token='echo hidden'; $token"},
		map[string]any{"command": strings.Repeat("x", 4000) + "hidden"},
	} {
		held := w.Hold("any/tool", args)
		if prompt := desk.Prompt(&held.Request); strings.Contains(prompt.Text+string(prompt.Args[:min(len(prompt.Args), 99)]), "hidden") || len(prompt.Buttons(true)) != 1 {
			t.Errorf("the prompt is %q, with %v", prompt.Text, prompt.Buttons(true))
		}
		wantAnswer(t, desk, "approve "+held.Code, "Not approved: the whole call cannot be shown here. Review: "+channeltest.Dashboard+held.ID)
		wantAnswer(t, desk, "approve "+held.Code+" for 1h", "Not approved")
		wantAnswer(t, desk, "deny "+held.Code, "Denied")
		held.WantDenied("")
	}
	// Text that only looks like a mask hides nothing.
	wantAnswer(t, desk, "approve "+w.Command("grep "+gateway.Mask).Code, "Approved")
}

func TestReasonsDoNotRepeatWhatIsMasked(t *testing.T) {
	_, desk := chat(t)
	for _, padding := range []int{0, 5000} {
		prompt := desk.Prompt(&gateway.Request{
			Status:  gateway.Pending,
			Call:    gateway.Call{Reason: "signing in with hunter2", Args: []byte(`{"a":"` + strings.Repeat("x", padding) + `","password":"hunter2"}`)},
			Verdict: gateway.Verdict{Rule: "logins", Reason: `the rule could not be evaluated: invalid timestamp "hunter2"`},
		})
		if strings.Contains(prompt.Text+prompt.Reason, "hunter2") || !strings.Contains(prompt.Text, "logins") {
			t.Errorf("the prompt is\n%s", prompt.Text)
		}
	}
}

func TestQuestions(t *testing.T) {
	w, desk := chat(t)
	open, closed, call := w.Question("Which branch?"), w.Question("How many?", "2", "1\nChoice C: 3"), w.Command("ls")
	text := desk.Prompt(&closed.Request).Text
	if !strings.Contains(text, "\nChoice A: 2\nChoice B: 1‹\\n›Choice C: 3\nTo answer: answer "+closed.Code) || strings.Contains(text, "approve") {
		t.Errorf("the prompt is\n%s", text)
	}
	wantAnswer(t, desk, "approve "+closed.Code, "from A to B")
	wantAnswer(t, desk, "answer "+closed.Code+" 2", "from A to B")
	wantAnswer(t, desk, "answer "+closed.Code+" a", "Answered by ada")
	closed.WantAnswer("2")

	wantAnswer(t, desk, "answer "+open.Code+" A new one", "Answered")
	open.WantAnswer("A new one")
	wantAnswer(t, desk, "answer "+call.Code+" no", "not a question")
	call.WantPending()
	wantAnswer(t, desk, "answer "+w.Question("Use it?", "token=hidden", "no").Code+" A", "cannot be shown")
}
