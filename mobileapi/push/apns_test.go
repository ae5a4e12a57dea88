package push

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
	"github.com/airlock/airlock/mobileapi/push/pushtest"
)

func startIOS(t *testing.T) *fixture {
	f := start(t)
	f.device("phone", token.Push{APNs: "aa"})
	f.run(f.iosSpec())
	return f
}

func TestRequestIsPushedAndCleared(t *testing.T) {
	f := start(t)
	f.ios.InterruptionLevel = "time-sensitive"
	f.device("phone", token.Push{APNs: "aa"})
	must(0, f.tokens.Revoke(t.Context(), f.device("lost", token.Push{APNs: "bb"}).ID, ada))
	f.run(f.iosSpec())
	id := f.hold("fs/write", `{"path":"a\nb","n":1.10}`)
	req, push := f.gate.Pending()[0], f.next(f.apple)
	f.want(push, map[string]any{
		"apns-push-type": "alert", "apns-priority": "10", "apns-collapse-id": id, "apns-expiration": fmt.Sprint(req.ExpiresAt.Unix()),
		"aps.alert.title": "coder: fs/write", "aps.alert.body": "(in): /p, session s1\nn: 1.10\npath: a‹\\n›b\nThe agent says: because",
		"aps.category": categoryRoutine, "aps.badge": 1.0, "aps.sound": "default", "aps.thread-id": "airlock-approvals", "aps.interruption-level": "time-sensitive",
		"approval_id": id, "code": req.Code, "tool": "fs/write", "agent_id": "coder", "airlock.approval.timeoutMs": 300000.0, "airlock.approval.escalated": nil,
	})
	if !strings.Contains(string(push.Body), `{"key":"n","value":"1.10"}`) || push.Device != "aa" {
		t.Errorf("%s got %s", push.Device, push.Body)
	}
	f.deny(id)
	f.want(f.next(f.apple), map[string]any{
		"apns-push-type": "background", "apns-priority": "5", "apns-collapse-id": "resolved-" + id, "apns-expiration": "0",
		"aps.content-available": 1.0, "aps.alert": nil, "event": "approval_resolved", "approval_id": id, "result": "denied",
	})
}

func TestButtonsGoOnlyWithAWholeCall(t *testing.T) {
	f := startIOS(t)
	for _, c := range []struct{ tool, args, category string }{
		{"exec/run", `{"command":"ls"}`, categoryPlain},
		{"fs/write", `{}`, categoryRoutine},
		{gateway.QuestionTool, `{"question":"Ship it?"}`, categoryPlain},
		{gateway.QuestionTool, `{"question":"Where?","choices":["a","b"]}`, categoryReview},
		{"fs/write", `{"a":"` + strings.Repeat("x", maxValue) + `"}`, categoryRoutine},
		{"fs/write", `{"a":"` + strings.Repeat("x", maxValue+1) + `"}`, categoryReview},
		{"fs/write", `{"a":"` + strings.Repeat("x", 1<<20) + `"}`, categoryReview},
		{"fs/write", `{"a":1,"b":1,"c":1,"d":1}`, categoryReview},
		{"py/run", `{"code":"print()"}`, categoryReview},
		{"fs/write", `{"password":"sesame"}`, categoryReview},
		{"exec/run", `{"command":"curl -H 'Authorization: Bearer sesame0123456789abcdef'"}`, categoryReview},
	} {
		f.hold(c.tool, c.args)
		if push := f.next(f.apple); push.at("aps.category") != c.category || strings.Contains(string(push.Body), "sesame") {
			t.Errorf("%.60s: %s", c.args, push.Body)
		}
	}
}

func TestNoPreviewSendsNothingOfTheCall(t *testing.T) {
	f := start(t)
	f.ios.Preview = new(false)
	f.device("phone", token.Push{APNs: "aa"})
	f.device("browser", f.browser)
	f.run(f.iosSpec(), f.webSpec(WebSettings{Preview: new(false)}))
	id := f.hold("payroll/raise", `{"who":"grace"}`)
	first := f.next(f.apple)
	f.want(first, map[string]any{"aps.category": categoryReview, "approval_id": id})
	bodies := string(first.Body) + string(f.next(f.web).Body)
	f.deny(id)
	bodies += string(f.next(f.apple).Body)
	for _, word := range []string{"payroll", "grace", "coder", "because", "/p", "s1"} {
		if strings.Contains(bodies, word) {
			t.Errorf("%s is in %s", word, bodies)
		}
	}
}

func TestBacklogIsGathered(t *testing.T) {
	f := start(t)
	f.device("phone", token.Push{APNs: "aa"})
	first, second, flagged := f.hold("fs/write", `{"a":1}`), f.hold("fs/write", `{"a":2}`), f.hold("exec/run", `{}`)
	f.run(f.iosSpec())
	batch, single := f.next(f.apple), f.next(f.apple)
	if batch.at("approval_id") != first {
		batch, single = single, batch
	}
	id := mobileapi.BatchID([]string{f.gate.Pending()[0].Code, f.gate.Pending()[1].Code})
	f.want(batch, map[string]any{"aps.category": categoryBatch, "aps.alert.title": "coder: 2 requests", "aps.badge": 3.0, "batch_id": id, "apns-collapse-id": id, "airlock.batch.size": 2.0})
	f.want(single, map[string]any{"aps.category": categoryPlain, "approval_id": flagged, "airlock.approval.escalated": true})
	for i, ended := range []string{second, first} {
		f.deny(ended)
		f.want(f.next(f.apple), map[string]any{"approval_id": ended, "batch_id": id, "batch_pending": float64(1 - i)})
	}

	f.run()
	for range 200 {
		f.hold("fs/write", `{}`)
	}
	f.run(f.iosSpec())
	f.want(f.next(f.apple), map[string]any{"aps.category": categoryReview, "aps.alert.title": "200 requests are waiting"})
}

func TestDeadTokenIsDropped(t *testing.T) {
	f := startIOS(t)
	f.apple.AnswerWith(func(*http.Request, pushtest.Push) (int, string) { return 410, "Unregistered" })
	f.hold("fs/write", `{}`)
	f.awaitHealth(channel.Down, "phone: Apple answered 410 Unregistered")
	if device := f.tokens.List()[0]; device.Push.APNs != "" {
		t.Errorf("device = %+v", device)
	}
}

func TestRefusalsThatAreNotRetried(t *testing.T) {
	for reason, want := range map[string]struct {
		status int
		hint   string
	}{"BadDeviceToken": {400, "production"}, "InvalidProviderToken": {403, "key_id"}, "InternalServerError": {500, "500"}} {
		f := startIOS(t)
		var tries atomic.Int32
		f.apple.AnswerWith(func(_ *http.Request, push pushtest.Push) (int, string) {
			if strings.Contains(string(push.Body), "fs/later") {
				return 0, ""
			}
			tries.Add(1)
			return want.status, reason
		})
		f.hold("fs/write", `{}`)
		f.awaitHealth(channel.Down, want.hint)
		if parts := channel.All[Channel](f.runner)[0].Test(t.Context(), ""); len(parts) != 1 || !strings.Contains(parts[0].Detail, reason) {
			t.Errorf("test push = %+v", parts)
		}
		time.Sleep(600 * time.Millisecond) // past the first back-off
		f.hold("fs/later", `{}`)
		f.next(f.apple)
		f.awaitHealth(channel.OK, "")
		if tries.Load() != 2 || f.tokens.List()[0].Push.APNs == "" {
			t.Errorf("%s: %d tries, %+v", reason, tries.Load(), f.tokens.List())
		}
	}
}

func TestOnlyTheThrottledDeviceIsTriedAgain(t *testing.T) {
	f := startIOS(t)
	f.device("busy", token.Push{APNs: "bb"})
	var throttled atomic.Pointer[time.Time]
	f.apple.AnswerWith(func(_ *http.Request, push pushtest.Push) (int, string) {
		if push.Device == "bb" && throttled.CompareAndSwap(nil, &push.At) {
			return 429, "TooManyRequests"
		}
		return 0, ""
	})
	f.hold("fs/write", `{}`)
	first, second := f.next(f.apple), f.next(f.apple)
	f.awaitHealth(channel.OK, "")
	if first.Device != "aa" || second.Device != "bb" || second.At.Sub(*throttled.Load()) < throttleWait || len(f.apple.Accepted) > 0 {
		t.Errorf("%s, then %s after %s", first.Device, second.Device, second.At.Sub(*throttled.Load()))
	}
}

func TestProviderTokenIsKeptUntilItExpires(t *testing.T) {
	f := startIOS(t)
	f.device("other", token.Push{APNs: "bb"})
	bearers := func() (first, second string) {
		f.hold("fs/write", `{}`)
		return f.next(f.apple).Header.Get("Authorization"), f.next(f.apple).Header.Get("Authorization")
	}
	old, _ := bearers()
	if again, _ := bearers(); again != old {
		t.Error("it was renewed for no reason")
	}
	f.apple.AnswerWith(func(_ *http.Request, push pushtest.Push) (int, string) {
		if push.Header.Get("Authorization") == old {
			return 403, "ExpiredProviderToken"
		}
		return 0, ""
	})
	renewed, other := bearers()
	if renewed != other {
		t.Error("it was renewed for each device")
	}
	f.apple.AnswerWith(func(_ *http.Request, push pushtest.Push) (int, string) {
		if push.Header.Get("Authorization") != renewed {
			t.Error("it was renewed twice within 20 minutes")
		}
		return 403, "ExpiredProviderToken"
	})
	f.hold("fs/write", `{}`)
	f.awaitHealth(channel.Down, "clock")
}

func hang(r *http.Request, _ pushtest.Push) (int, string) {
	<-r.Context().Done()
	return 500, ""
}

func TestHangingAPNsDelaysNothingElse(t *testing.T) {
	f := start(t)
	f.device("phone", token.Push{APNs: "aa"})
	f.device("browser", f.browser)
	f.apple.AnswerWith(hang)
	f.run(f.iosSpec(), f.webSpec(WebSettings{}))
	for range 20 {
		id := f.hold("fs/write", `{}`)
		f.want(f.next(f.web), map[string]any{"request": id})
		f.deny(id)
	}
	f.awaitHealth(channel.OK, "") // not even its first push has timed out yet
}

func TestHangingPushIsGivenUpAndTriedAgain(t *testing.T) {
	f := start(t)
	f.device("phone", token.Push{APNs: "aa"})
	f.apple.AnswerWith(hang)
	f.run(f.spec("ios", f.ios, Options{Transport: f.apple.Client().Transport, Patience: time.Second}))
	id := f.hold("fs/write", `{}`)
	f.awaitHealth(channel.Down, "did not answer in time")
	f.apple.AnswerWith(nil)
	f.want(f.next(f.apple), map[string]any{"approval_id": id})
}

func TestEveryPayloadFits(t *testing.T) {
	f := startIOS(t)
	desk := channel.All[*apns](f.runner)[0].desk
	f.ios.InterruptionLevel = "time-sensitive"
	text := rapid.Custom(func(t *rapid.T) string {
		piece := rapid.SampledFrom([]string{"a", `"`, `\`, "\n", "\u202e", "😀", "<", "/"}).Draw(t, "piece")
		return strings.Repeat(piece, rapid.SampledFrom([]int{0, 1, 19, 39, 79, 159, 5000}).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		message := &channel.Message{Pending: 10000}
		for range rapid.IntRange(1, 7).Draw(t, "requests") {
			call := gateway.Call{Agent: "a" + text.Draw(t, "agent"), Tool: text.Draw(t, "tool") + "/x", Project: text.Draw(t, "project"), Reason: text.Draw(t, "reason")}
			call.Args = must(json.Marshal(rapid.MapOfN(text, text, 0, 8).Draw(t, "args")))
			req := &gateway.Request{ID: strings.Repeat("f", 32), Code: "ABCDEFGH", Call: call, Verdict: policy(call), Status: gateway.Pending, ExpiresAt: time.Now()}
			message.Prompts = append(message.Prompts, desk.Prompt(req))
			p := f.ios.requestPayload(&channel.Message{Prompts: message.Prompts[len(message.Prompts)-1:]})
			if size := len(must(json.Marshal(p))); size > pushtest.MaxBytes {
				t.Fatalf("%d bytes", size)
			}
			for key, value := range mobileapi.Arguments(call.Args) {
				if p.APS.Category != categoryReview && !strings.Contains(p.APS.Alert.Body, gateway.VisibleLine(key+": "+value)) {
					t.Fatalf("%s without %s", p.APS.Category, key)
				}
			}
		}
		if size := len(must(json.Marshal(f.ios.requestPayload(message)))); size > pushtest.MaxBytes {
			t.Fatalf("%d bytes together", size)
		}
	})
}

func TestFullestBatchFits(t *testing.T) {
	f := start(t)
	f.device("phone", token.Push{APNs: "aa"})
	for range mobileapi.MaxBatch {
		f.hold("fs/"+strings.Repeat("t", 60), `{"a":"`+strings.Repeat("x", 60)+`"}`)
	}
	f.run(f.iosSpec())
	f.want(f.next(f.apple), map[string]any{"airlock.batch.size": float64(mobileapi.MaxBatch)})
}

func TestAgentsReasonDoesNotRepeatWhatIsMasked(t *testing.T) {
	f := startIOS(t)
	must(f.gate.Propose(t.Context(), gateway.Call{Agent: "coder", Tool: "site/login", Args: []byte(`{"password":"sesame"}`), Reason: "trying sesame"}))
	if push := f.next(f.apple); strings.Contains(string(push.Body), "sesame") {
		t.Errorf("got %s", push.Body)
	}
}

func TestEscalatedPushSaysWhy(t *testing.T) {
	f := startIOS(t)
	f.hold("exec/run", `{"command":"ls"}`)
	f.want(f.next(f.apple), map[string]any{"aps.alert.body": "(in): /p, session s1\ncommand: ls\nThe agent says: because\nHeld because: (rule: shell)"})
}
