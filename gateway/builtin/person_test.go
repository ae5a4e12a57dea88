package builtin_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/builtin"
)

const anyOwnTool = `{allow: [airlock/*]}`

func TestAQuestionWaitsForAPersonsAnswer(t *testing.T) {
	f := newFixture(t, anyOwnTool, builtin.Network{})
	result := f.start("airlock/ask_user", object{"question": "Where?", "choices": []string{"here", "there"}})
	id := f.held().ID
	for _, bad := range []gateway.Decision{
		{Approve: true, Answer: "elsewhere"},
		{Answer: "here"},
		{Approve: true, Args: []byte(`{"question":"Why?"}`)},
		{Approve: true, Remember: &gateway.Remember{Always: true}},
	} {
		if err := f.decide(id, bad); !errors.Is(err, gateway.ErrBadDecision) {
			t.Errorf("%+v: got %v", bad, err)
		}
	}
	f.must(f.decide(id, gateway.Decision{Approve: true, Answer: "there"}))
	f.has(<-result, "answer", "there")

	const secret = "use Bearer abcdefghijklmnopqrstuvwxyz012345"
	result = f.start("airlock/ask_user", object{"question": "How?"})
	id = f.held().ID
	f.must(f.decide(id, gateway.Decision{Approve: true, Answer: secret}))
	f.has(<-result, "answer", secret)
	if kept, _ := f.gate.Store().Request(t.Context(), id); kept.Decision.Answer != "use Bearer "+gateway.Mask {
		t.Errorf("the history has %q", kept.Decision.Answer)
	}

	result = f.start("airlock/ask_user", object{"question": "Now?"})
	f.must(f.decide(f.held().ID, gateway.Decision{Reason: "later"}))
	f.has(<-result, "error", "later")
	f.has(f.call("airlock/ask_user", object{"question": "Which?", "choices": []string{"a", "a"}}), "error", "different strings")
}

func TestNoticesAreSignedMaskedAndRationed(t *testing.T) {
	f := newFixture(t, anyOwnTool, builtin.Network{})
	f.has(f.call("airlock/notify_user", object{"title": "Done\u202e", "body": "Bearer abcdefghijklmnopqrstuvwxyz012345"}), "kind", "notification")
	if n := f.notices[0]; !strings.HasPrefix(n.Title, "a: Done") || strings.Contains(n.Title, "\u202e") || strings.Contains(n.Body, "abcdef") || n.Severity != "info" {
		t.Errorf("announced %+v", n)
	}
	for range 19 {
		f.has(f.call("airlock/log", object{"title": "Step"}), "kind", "log")
	}
	f.has(f.call("airlock/log", object{"title": "Step"}), "error", "a minute")
}

func TestStatusTellsOnlyOfWhatTheAgentSees(t *testing.T) {
	f := newFixture(t, `{allow: [airlock/status, http/get, http/head]}`, builtin.Network{})
	const want = "[map[id:airlock status:ok toolCount:1] map[id:http status:ok toolCount:2]]"
	if got := fmt.Sprint(f.call("airlock/status", object{})["providers"]); got != want {
		t.Errorf("got %s", got)
	}
}
