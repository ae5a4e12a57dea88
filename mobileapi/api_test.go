package mobileapi

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/sqlite"
	"github.com/airlock/airlock/gateway/token"
)

type fixture struct {
	*Client
	t      *testing.T
	gate   *gateway.Gate
	tokens *token.Keyring
	server *Server
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func policy(call gateway.Call) gateway.Verdict {
	cause := gateway.Cause{Rule: "default", Scope: gateway.Scope{Kind: gateway.ScopeTool, Value: call.Tool}}
	switch {
	case call.Tool == "fs/read":
		return gateway.Verdict{Action: gateway.Allow, Rule: "reads"}
	case strings.Contains(string(call.Args), "forbidden"):
		return gateway.Verdict{Rule: "no-forbidden"}
	case call.Tool == "exec/run":
		cause = gateway.Cause{Rule: "shell"}
	}
	return gateway.Verdict{Action: gateway.Ask, Rule: cause.Rule, Causes: []gateway.Cause{cause}}
}

func start(t *testing.T) *fixture {
	store := must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "db")))
	f := &fixture{t: t, tokens: must(token.Open(t.Context(), store))}
	f.gate = must(gateway.New(t.Context(), gateway.Config{Store: store, Settings: gateway.Settings{Policy: policy}}))
	secret := f.issue(token.Admin, "ada")
	f.server = NewServer(Config{Gate: f.gate, Store: store, Tokens: f.tokens, DashboardURL: "http://dashboard", Phone: PhoneHooks{Status: func() Phone {
		return Phone{URL: "https://gate.example.ts.net", Tailnet: &Tailnet{State: "ok", SignInURL: "https://control/a/1"}}
	}}})
	site := httptest.NewServer(heldToSpec(t, f.server))
	t.Cleanup(func() { f.gate.Close(); site.Close(); store.Close() })
	f.Client = must(Remote(site.URL, secret))
	return f
}

func (f *fixture) issue(role token.Role, name string) string {
	_, secret, err := f.tokens.Issue(f.t.Context(), token.Token{Role: role, Name: name}, gateway.Approver{Name: "owner"})
	return must(secret, err)
}

// call makes a call. If it is held, it returns its id; the channel gets what ran, or the refusal.
func (f *fixture) call(tool, args string) (string, <-chan string) {
	held, result := make(chan string, 2), make(chan string, 1)
	go func() {
		call := gateway.Call{Agent: "coder", Tool: tool, Args: []byte(args), Reason: "because", Project: "/p"}
		command, err := f.gate.Ask(f.t.Context(), call, gateway.OnHold(func(id string) { held <- id }))
		if err == nil {
			err = command.Run(f.t.Context(), func(_ context.Context, ran gateway.Call) error { call = ran; return nil })
		}
		if err != nil {
			call.Args = []byte(err.Error())
		}
		result <- string(call.Args)
		held <- ""
	}()
	return <-held, result
}

func (f *fixture) decided(tool, args, decision string) {
	id, result := f.call(tool, args)
	must(f.Decide(f.t.Context(), id, Decision{Decision: decision}))
	<-result
}

// send makes a request, with header as pairs that override the defaults.
func (f *fixture) send(method, path, body string, header ...string) (int, string) {
	request := must(http.NewRequestWithContext(f.t.Context(), method, f.URL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+f.Token)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := f.HTTP.Do(request)
	if err != nil {
		f.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (f *fixture) want(status int, pattern, method, path, body string, header ...string) string {
	f.t.Helper()
	got, text := f.send(method, path, body, header...)
	if got != status || !regexp.MustCompile(pattern).MatchString(text) {
		f.t.Errorf("%s %s %.80s = %d %.600s, want %d %s", method, path, body, got, text, status, pattern)
	}
	return text
}

func TestShapesThatCompanionAppsDecode(t *testing.T) {
	f := start(t)
	f.want(200, `^\{"approvals":\[\]\}$`, "GET", "/mobile/approvals", "")
	f.want(200, `^\{"approvals":\[\]\}$`, "GET", "/mobile/approvals/history", "")
	f.want(200, `^\{"events":\[\]\}$`, "GET", "/mobile/activity", "")
	f.want(200, `^\{"grants":\[\]\}$`, "GET", "/mobile/grants", "")
	id, result := f.call("fs/write", `{"n":12345678901234567890.10}`)
	for _, pattern := range []string{
		`"id":"[0-9a-f]{32}","code":"[A-Z0-9]{8}","agentId":"coder","tool":"fs/write","args":\{"n":12345678901234567890.10\}`,
		`"createdAt":"[\d-]+T[\d:]+\.\d{3}Z","timeoutMs":300000,"expiresAt":"[\d-]+T[\d:]+\.\d{3}Z"`,
		`"reason":"because","context":\{"reason":"because"\}`,
	} {
		f.want(200, pattern, "GET", "/mobile/approvals", "")
	}
	f.want(200, `"argsText":"\{\\"n\\":12345678901234567890.10\}"`, "GET", "/mobile/approvals?args=text", "")
	f.want(200, `"pendingApprovals":1`, "GET", "/health", "")
	f.want(200, `^\{"ok":true\}$`, "POST", "/mobile/approvals/"+id+"/decision", `{"decision":"denied","reason":"not today"}`)
	if told := <-result; !strings.Contains(told, "not today") {
		t.Errorf("the agent was told %q", told)
	}
	f.want(200, `"reason":"not today".*"status":"denied","resolvedAt":".*"decidedBy":"ada"`, "GET", "/mobile/approvals/history", "")
}

func TestBadDecisionsLeaveTheRequestPending(t *testing.T) {
	f := start(t)
	id, result := f.call("fs/write", `{"path":"a"}`)
	path := "/mobile/approvals/" + id + "/decision"
	for _, body := range []string{
		``, `{}`, `{"decision":"approve"}`, `{"decision":"denied","decision":"approved"}`, `{"decision":"denied","Decision":"approved"}`,
		`{"decision":"approved","arg":{}}`, `{"decision":"approved","args":[]}`, `{"decision":"approved","args":{"a":1,"A":2}}`,
		`{"decision":"denied","args":{}}`, `{"decision":"approved","allow":{}}`, `{"decision":"approved","allow":{"durationMs":-5}}`,
	} {
		f.want(400, `"invalid"`, "POST", path, body)
	}
	f.want(422, `no-forbidden`, "POST", path, `{"decision":"approved","args":{"path":"forbidden"}}`)
	f.want(404, `"not_found"`, "POST", "/mobile/approvals/"+f.gate.Pending()[0].Code+"/decision", `{"decision":"approved"}`)

	f.want(200, id, "POST", path, `{"decision":"approved","args":{"n": 1.10},"surface":"tray"}`)
	if ran := <-result; ran != `{"n": 1.10}` {
		t.Errorf("ran %s", ran)
	}
	f.want(409, `approved by ada via tray","code":"approval_resolved"`, "POST", path, `{"decision":"denied"}`)
}

func TestBulkApprovalSkipsEscalatedRequests(t *testing.T) {
	f := start(t)
	plain, _ := f.call("fs/write", `{}`)
	flagged, _ := f.call("exec/run", `{}`)
	result := must(f.DecideMany(t.Context(), Decisions{IDs: []string{plain, flagged, "gone"}, Decision: "approved"}))
	if !slices.Equal(result.Approved, []string{plain}) || !slices.Equal(result.Skipped, []string{flagged, "gone"}) {
		t.Errorf("result = %+v", result)
	}
}

func nextOf(t *testing.T, next func() (Message, error, bool), kind string) Message {
	t.Helper()
	for {
		if message, err, _ := next(); err != nil {
			t.Fatalf("waiting for %s: %v", kind, err)
		} else if message.Type == kind {
			return message
		}
	}
}

func TestStream(t *testing.T) {
	f := start(t)
	early, _ := f.call("fs/write", `{}`)
	plain := must(f.Open(t.Context(), "GET", "/mobile/approvals/stream", nil))
	defer plain.Close()
	next, stop := iter.Pull2(f.Stream(t.Context()))
	defer stop()
	if got := nextOf(t, next, "new"); got.Request.ID != early {
		t.Errorf("snapshot = %+v", got)
	}
	nextOf(t, next, "ready")
	late, _ := f.call("fs/write", "{\n\"a\": 1}")
	if got := nextOf(t, next, "new"); got.Request.ID != late || *got.BadgeCount != 2 {
		t.Errorf("new = %+v", got)
	}
	must(f.Decide(t.Context(), early, Decision{Decision: "denied"}))
	if got := nextOf(t, next, "resolved"); got.ID != early || got.Action != "denied" || *got.BadgeCount != 1 {
		t.Errorf("resolved = %+v", got)
	}
	f.issue(token.Admin, "eve")
	if got := nextOf(t, next, "activity"); !strings.Contains(got.Event.Body, "eve") {
		t.Errorf("activity = %+v", got.Event)
	}

	// Revoking its token ends a stream.
	must(0, f.RevokeDevice(t.Context(), f.tokens.List()[0].ID))
	text := string(must(io.ReadAll(plain)))
	if !regexp.MustCompile(`^: connected\n\n(data: \{"type":"(new|resolved|activity)".*\n\n)+$`).MatchString(text) {
		t.Errorf("the plain stream was %s", text)
	}
}

func TestLinkWorksOnceAndBindsABrowserToItsOrigin(t *testing.T) {
	f := start(t)
	link := must(f.Link(t.Context()))
	if dashboard, code, _ := ParseLink(link.URL); dashboard != "http://dashboard" || code != link.Code {
		t.Errorf("link = %+v", link)
	}
	body := fmt.Sprintf(`{"code":%q,"name":"Firefox"}`, link.Code)
	var session Session
	must(0, json.Unmarshal([]byte(f.want(200, `airlock_mobile_`, "POST", "/mobile/session", body, "Origin", f.URL)), &session))
	f.want(401, `already used`, "POST", "/mobile/session", body)

	f.Token = session.Token
	f.want(200, `"name":"Firefox","platform":"browser".*"current":true`, "GET", "/mobile/devices", "")
	f.want(401, `another address`, "GET", "/health", "", "Origin", "http://127.0.0.1:1")
	f.want(401, `another address`, "GET", "/health", "", "Host", "127.0.0.1:1")
	must(0, f.SignOut(t.Context()))
	f.want(401, ``, "GET", "/health", "")
}

func TestHistoryPagesThroughBothSources(t *testing.T) {
	f := start(t)
	var all, asked []string
	for i := range 20 {
		args := fmt.Sprintf(`{"i":"#%d."}`, i)
		switch i % 5 {
		case 0, 1:
			f.decided("fs/write", args, "denied")
			asked = append([]string{args}, asked...)
		case 2:
			args = fmt.Sprintf(`{"forbidden":%d}`, i)
			f.call("fs/write", args)
		default:
			f.call("fs/read", args)
		}
		all = append([]string{args}, all...)
	}
	for filter, want := range map[string][]string{
		"limit=3": asked, "automatic=1&limit=1": all, "automatic=1&limit=7": all, "automatic=1&q=%2313.": {`{"i":"#13."}`},
		"q=%2315.": {`{"i":"#15."}`}, "status=blocked&limit=3": {all[2], all[7], all[12], all[17]}, "automatic=1&agent=other": nil,
	} {
		var got []string
		for query := must(url.ParseQuery(filter)); ; {
			page := must(f.History(t.Context(), query))
			for _, row := range page.Approvals {
				got = append(got, string(row.Args))
			}
			if query.Set("cursor", page.Next); page.Next == "" {
				break
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %v\nwant %v", filter, got, want)
		}
	}
	f.want(200, `"status":"allowed".*"outcome":"success"`, "GET", "/mobile/approvals/history?automatic=1&q=%2313.", "")
	f.want(400, `limit`, "GET", "/mobile/approvals/history?limit=-1", "")
	f.want(400, `cursor`, "GET", "/mobile/approvals/history?cursor=x", "")
}

func TestExportIsRedactedAndHoldsNoFormula(t *testing.T) {
	f := start(t)
	f.decided("=cmd()", `{"password":"sesame","text":"a,\"b\"\n"}`, "denied")
	f.want(200, `^\{.*"password":"\[REDACTED\]".*\}\n$`, "GET", "/mobile/approvals/export?format=jsonl", "")
	rows := must(csv.NewReader(strings.NewReader(f.want(200, ``, "GET", "/mobile/approvals/export?format=csv", ""))).ReadAll())
	if len(rows) != 2 || rows[1][7] != "'=cmd()" || rows[1][8] != `{"password":"[REDACTED]","text":"a,\"b\"\n"}` {
		t.Errorf("rows = %q", rows)
	}
}

func TestFrequentPromptBecomesAGrant(t *testing.T) {
	f := start(t)
	stats := func() (calls, prompts int, frequent []Prompt) {
		got := must(call[Stats](t.Context(), f.Client, "GET", "/mobile/stats", nil))
		for _, bucket := range got.Buckets {
			calls, prompts = calls+bucket.Calls, prompts+bucket.Prompts
		}
		return calls, prompts, got.Frequent
	}
	for range 3 {
		f.decided("fs/write", `{}`, "approved")
		f.decided("exec/run", `{}`, "approved")
	}
	calls, prompts, frequent := stats()
	if calls != 6 || prompts != 6 || len(frequent) != 1 || frequent[0].Count != 3 {
		t.Fatalf("%d calls, %d prompts, %+v", calls, prompts, frequent)
	}
	f.want(200, `any call of fs/write`, "POST", "/mobile/approvals/"+frequent[0].ApprovalID+"/grant", `{"always":true}`)
	if id, _ := f.call("fs/write", `{}`); id != "" {
		t.Error("the granted call was held")
	}
	if calls, prompts, frequent = stats(); calls != 7 || prompts != 6 || len(frequent) != 0 {
		t.Errorf("%d calls, %d prompts, %+v", calls, prompts, frequent)
	}
	must(0, f.RevokeGrant(t.Context(), must(f.Grants(t.Context()))[0].ID))
	if failure, ok := errors.AsType[*Error](f.RevokeGrant(t.Context(), "gone")); !ok || failure.Status != 404 {
		t.Errorf("revoking nothing: %v", failure)
	}
}

func TestBriefIsWholeOnlyIfNothingIsHidden(t *testing.T) {
	for args, want := range map[string]string{
		`{}`:                                    "whole",
		`{"path":"a\n\u202eb","n":1.10}`:        `whole|path: a‹\n›‹U+202E›b|n: 1.10`,
		`{"token":"x"}`:                         "part|token: [REDACTED]",
		`{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1}`: "part|a: 1|b: 1|c: 1|d: 1|e: 1",
		`{"a":"` + strings.Repeat("x", 300) + `"}`: "part|a: " + strings.Repeat("x", 276) + "…",
	} {
		brief := briefOf(gateway.Call{Args: []byte(args)}, gateway.Redactor{})
		if got := strings.Join(append([]string{map[bool]string{true: "whole", false: "part"}[brief.Whole]}, brief.Lines...), "|"); got != want || brief.Masked != strings.Contains(want, gateway.Mask) {
			t.Errorf("%s: %s, masked %t", args, got, brief.Masked)
		}
	}
}

func TestPlainHTTPReachesOnlyPrivateAddresses(t *testing.T) {
	for address, allowed := range map[string]bool{"127.0.0.1:1": true, "[::1]:1": true, "100.101.1.2:1": true, "192.168.1.2:1": false, "203.0.113.1:1": false} {
		if err := onlyPrivate(t.Context(), "tcp", address, nil); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestGrantsKeepToUpstreamsKinds(t *testing.T) {
	got := grantsOf([]gateway.Grant{{Scope: gateway.Scope{Kind: gateway.ScopeCommand, Value: "npm test *"}}})[0].Scope
	if got.Kind != "profile" || got.Profile != "the command npm test *" {
		t.Errorf("scope = %+v", got)
	}
}
