package mobileapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
)

func (f *fixture) codeOf(id string) string {
	return must(f.gate.Store().Request(f.t.Context(), id)).Code
}

func TestRememberAndGrantAsUpstreamsAppsSendThem(t *testing.T) {
	for fields, want := range map[string]time.Duration{
		`"remember":"always"`:                           0,
		`"remember":"temporary"`:                        time.Hour,
		`"remember":"temporary","duration_ms":60000.0`:  time.Minute,
		`"grant":{"scope":"tool"}`:                      15 * time.Minute,
		`"grant":{"scope":"tool","durationMs":3600000}`: time.Hour,
		`"grant":{"scope":"tool","duration_ms":1e30}`:   24 * time.Hour,
		`"remember":"temporary","duration_ms":1,"grant":{"scope":"tool","duration_ms":120000,"same_provider":true}`: 2 * time.Minute,
	} {
		f := start(t)
		flagged, _ := f.call("exec/run", `{}`)
		f.want(400, `whole tool`, "POST", "/mobile/approvals/"+flagged+"/decision", `{"decision":"approved",`+fields+`}`)
		id, _ := f.call("fs/write", `{"a":1}`)
		other, _ := f.call("fs/write", `{"a":2}`)
		f.want(200, `"approved":\["`+id+`","`+other+`"\].*"grant":\{"id"`, "POST", "/mobile/approvals/"+id+"/decision", `{"decision":"approved",`+fields+`}`)
		grant := f.gate.Grants()[0]
		if got := max(grant.ExpiresAt.Sub(grant.CreatedAt), 0); got != want || grant.AnyProject || len(f.gate.Pending()) != 1 {
			t.Errorf("%s: %+v", fields, grant)
		}
	}
}

func TestWiderGrantsAreRefused(t *testing.T) {
	f := start(t)
	id, _ := f.call("fs/write", `{}`)
	f.call("exec/run", `{}`)
	if list := must(f.Pending(t.Context())); len(list[0].GrantOptions) != 1 || list[1].GrantOptions != nil || !list[1].Escalated {
		t.Errorf("pending = %+v", list)
	}
	for _, fields := range []string{
		`"grant":{"scope":"provider"}`, `"grant":{"scope":"tier","tier":"write"}`, `"grant":{"scope":"profile","profile":"p"}`, `"grant":{}`,
		`"grant":{"scope":"tool","max_uses":-1}`, `"grant":{"scope":"tool","session_only":true}`, `"grant":{"scope":"tool","duration_ms":-1}`,
		`"remember":"forever"`, `"remember":"always","allow":{"always":true}`, `"answer":"yes"`,
	} {
		f.want(400, `"invalid"`, "POST", "/mobile/approvals/"+id+"/decision", `{"decision":"approved",`+fields+`}`)
	}
	f.want(400, `"invalid"`, "POST", "/mobile/grants", `{"agent":"coder","scope":{"kind":"tool","tool":"fs/*"}}`)
	f.want(400, `"invalid"`, "POST", "/mobile/grants", `{"agent":"coder","scope":{"kind":"provider","provider":"fs"}}`)
	f.want(200, `"source":"operator"`, "POST", "/hitl/grants", `{"agent":"coder","scope":{"kind":"tool","tool":"exec/run"}}`)
	if len(f.gate.Pending()) != 2 {
		t.Error("a request was cleared")
	}
}

func TestApprovalCountsAsTheFirstUse(t *testing.T) {
	f := start(t)
	for uses := 1; uses <= 3; uses++ {
		id, _ := f.call("fs/write", `{}`)
		f.want(200, ``, "POST", "/mobile/approvals/"+id+"/decision", fmt.Sprintf(`{"decision":"approved","grant":{"scope":"tool","max_uses":%d}}`, uses))
		for left := uses - 1; left > 0; left-- {
			f.want(200, fmt.Sprintf(`"usesRemaining":%d`, left), "GET", "/mobile/grants", "")
			if id, _ := f.call("fs/write", `{}`); id != "" {
				t.Fatalf("held with %d of %d uses left", left, uses)
			}
		}
		f.want(200, `"grants":\[\]`, "GET", "/hitl/grants", "")
	}
}

func TestBatchCoversOnlyItsMembers(t *testing.T) {
	f := start(t)
	first, _ := f.call("fs/write", `{}`)
	second, _ := f.call("fs/write", `{}`)
	later, _ := f.call("fs/write", `{}`)
	path := "/mobile/batches/" + BatchID([]string{f.codeOf(first), f.codeOf(second)}) + "/decision"
	f.want(400, `ids`, "POST", path, `{"decision":"approved","ids":["`+later+`"]}`)
	f.want(200, `"approved":\["`+first+`","`+second+`"\],"skipped":\[\]`, "POST", path, `{"decision":"approved"}`)
	f.want(404, ``, "POST", path, `{"decision":"denied"}`)
	f.want(200, `unavailable`, "POST", "/mobile/approvals/"+later+"/preview", "")
	f.want(409, ``, "POST", "/approval-preview/"+first, "")
}

func TestOlderRoutes(t *testing.T) {
	f := start(t)
	f.want(200, `^\[\]$`, "GET", "/hitl/pending", "")
	f.want(200, `^\[\]$`, "GET", "/audit", "")
	f.want(200, `"version"`, "GET", "/version", "")
	id, result := f.call("fs/write", `{"password":"sesame"}`)
	f.want(200, `^\[\{"id":"`+id, "GET", "/hitl/pending", "")
	f.want(400, `route`, "POST", "/hitl/deny/"+id, `{"decision":"approved"}`)
	f.want(200, `^\{"ok":true\}$`, "POST", "/hitl/deny/"+id, `{"reason":"no way"}`)
	if told := <-result; !strings.Contains(told, "no way") {
		t.Errorf("the agent was told %q", told)
	}
	f.want(404, ``, "POST", "/hitl/approve/"+id, "")
	f.want(200, `^\[\{[^{]*"args":"\{\}","result":"denied".*REDACTED.*"result":"held"`, "GET", "/audit?agent=coder&tool=fs/write", "")
	f.want(200, `^\[\]$`, "GET", "/audit?since=2999-01-01T00:00:00Z", "")
	f.want(400, `since`, "GET", "/audit?since=yesterday", "")

	id, _ = f.call("fs/write", `{}`)
	f.want(200, id, "POST", "/hitl/approve/"+id, "")
	id, _ = f.call("fs/write", `{}`)
	f.want(400, ``, "POST", "/approve", "")
	f.want(404, ``, "POST", "/deny?code=NOSUCH00", "")
	f.want(200, `"grant":`, "POST", "/approve?remember=temporary&duration_ms=5000&code="+strings.ToLower(f.codeOf(id)), "")
}

func TestWebSocketCarriesEventsAndDecisions(t *testing.T) {
	f := start(t)
	id, result := f.call("fs/write", `{}`)
	phone := f.pairedPhone()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, f.URL+"/mobile/approvals/socket", &websocket.DialOptions{Subprotocols: []string{"airlock", "bearer." + phone.Token}}) //nolint:bodyclose // the library does
	if err != nil || conn.Subprotocol() != "airlock" {
		t.Fatal(err)
	}
	defer func() { _ = conn.CloseNow() }()
	next := func(kind, schema string) (data []byte) {
		for !strings.HasPrefix(string(data), `{"type":"`+kind+`"`) {
			if _, data, err = conn.Read(ctx); err != nil {
				t.Fatalf("waiting for %s: %v", kind, err)
			}
		}
		conforms(t, kind, spec().Components.Schemas[schema], data)
		return data
	}
	ask := func(command string) (reply Reply) {
		must(0, conn.Write(ctx, websocket.MessageText, []byte(command)))
		must(0, json.Unmarshal(next("reply", "Reply"), &reply))
		return reply
	}
	if first := next("new", "Message"); !strings.Contains(string(first), id) {
		t.Errorf("first = %s", first)
	}
	approval := `{"type":"decision","ref":"7","id":"` + id + `","body":{"decision":"approved","args":{"n":1.10}}}`
	for _, step := range []struct {
		command string
		status  int
	}{{`nonsense`, 400}, {strings.Replace(approval, "args", "arg", 1), 400}, {approval, 200}, {approval, 409}} {
		if reply := ask(step.command); reply.Status != step.status || step.command == approval && reply.Ref != "7" {
			t.Errorf("%s: %+v", step.command, reply)
		}
	}
	if ran := <-result; ran != `{"n":1.10}` {
		t.Errorf("ran %s", ran)
	}
	must(0, f.RevokeDevice(ctx, phone.ID))
	for err == nil {
		_, _, err = conn.Read(ctx)
	}
	if ctx.Err() != nil {
		t.Error("the socket outlived its token")
	}
	f.want(http.StatusBadRequest, `WebSocket`, "GET", "/mobile/approvals/socket", "")
}
