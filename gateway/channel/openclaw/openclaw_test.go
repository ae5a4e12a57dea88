package openclaw_test

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/channel/channeltest"
	"github.com/airlock/airlock/gateway/channel/openclaw"
)

const token = "claw-secret"

type object = map[string]any

type approval struct {
	ID          string `json:"id"`
	ExpiresAtMs int64  `json:"expiresAtMs"`
	Request     params `json:"request"`
	Decision    string `json:"decision"`
	ResolvedBy  string `json:"resolvedBy"`
}

type params struct {
	PluginID         string   `json:"pluginId"`
	ToolCallID       string   `json:"toolCallId"`
	Description      string   `json:"description"`
	AllowedDecisions []string `json:"allowedDecisions"`

	ID, Decision, Title, SessionKey string
	Caps                            []string
	TimeoutMs                       int64
	Auth                            struct{ Token string }
	Client                          struct{ DisplayName, Platform string }
	Device                          struct{ ID, PublicKey, Signature string }
}

// A claw stands in for OpenClaw's gateway. Like it, it masks some words on its own.
type claw struct {
	*channeltest.World

	mu       sync.Mutex
	sockets  []*websocket.Conn
	open     map[string]approval
	resolved []approval
	down     bool
}

func start(t *testing.T, token string) *claw {
	t.Parallel()
	c := &claw{World: channeltest.New(t, channeltest.Options{}), open: map[string]approval{}}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	c.Start("openclaw", &openclaw.Settings{GatewayURL: "ws" + strings.TrimPrefix(server.URL, "http"), Token: token, SessionKey: "agent:main:chat"})
	return c
}

func (c *claw) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer socket.CloseNow() //nolint:errcheck // the client has gone
	var name string
	for err = wsjson.Write(r.Context(), socket, object{"type": "event", "event": "connect.challenge", "payload": object{"nonce": "n1", "ts": 5}}); err == nil; {
		var call struct {
			ID, Method string
			Params     params
		}
		if wsjson.Read(r.Context(), socket, &call) != nil {
			return
		}
		c.mu.Lock()
		if name = cmp.Or(name, call.Params.Client.DisplayName); slices.Contains(call.Params.Caps, "plugin-approvals") {
			c.sockets = append(c.sockets, socket)
		}
		payload, refusal := c.answer(call.Method, call.Params, name)
		err = wsjson.Write(r.Context(), socket, object{"type": "res", "id": call.ID, "ok": refusal == "", "payload": payload, "error": object{"code": "INVALID_REQUEST", "message": refusal}})
		c.mu.Unlock()
	}
}

func (c *claw) answer(method string, p params, name string) (payload any, refusal string) {
	switch method {
	case "connect":
		key, _ := base64.RawURLEncoding.DecodeString(p.Device.PublicKey)
		signature, _ := base64.RawURLEncoding.DecodeString(p.Device.Signature)
		claim := fmt.Sprintf("v3|%s|gateway-client|backend|operator|operator.approvals|5|%s|n1|%s|", p.Device.ID, token, p.Client.Platform)
		if c.down {
			return nil, "starting"
		} else if p.Auth.Token != token || !ed25519.Verify(key, []byte(claim), signature) {
			return nil, "token mismatch: " + p.Auth.Token
		}
		return object{"auth": object{"scopes": []string{"operator.approvals"}}}, ""
	case "plugin.approval.list":
		return slices.AppendSeq([]approval{}, maps.Values(c.open)), ""
	case "plugin.approval.resolve":
		return object{}, c.resolve(p.ID, p.Decision, name)
	}
	if utf8.RuneCountInString(p.Description) > 512 || len(p.Title) > 80 || p.TimeoutMs > 600_000 || p.SessionKey != "agent:main:chat" {
		c.Errorf("%s: %+v", method, p)
	}
	p.Description = strings.ReplaceAll(p.Description, "gsk_hidden", "***")
	a := approval{ID: "plugin:" + rand.Text(), ExpiresAtMs: time.Now().UnixMilli() + p.TimeoutMs, Request: p}
	c.open[a.ID] = a
	return object{"status": "accepted", "id": a.ID}, ""
}

func (c *claw) resolve(id, decision, by string) (refusal string) {
	a := c.open[id]
	if !slices.Contains(a.Request.AllowedDecisions, decision) {
		return "unknown approval or decision"
	}
	a.Decision, a.ResolvedBy = decision, by
	delete(c.open, id)
	c.resolved = append(c.resolved, a)
	c.emit("plugin.approval.resolved", a)
	return ""
}

func (c *claw) emit(event string, payload any) {
	for _, socket := range c.sockets {
		_ = wsjson.Write(c.Context(), socket, object{"type": "event", "event": event, "payload": payload}) // some have closed
	}
}

func (c *claw) do(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// shown waits for a request's approval with these decisions.
func (c *claw) shown(held *channeltest.Held, decisions ...string) (found approval) {
	c.Helper()
	c.Eventually("the approval", func() bool {
		c.do(func() {
			for _, a := range c.open {
				if a.Request.ToolCallID == held.ID && slices.Equal(a.Request.AllowedDecisions, decisions) {
					found = a
				}
			}
		})
		return found.ID != ""
	})
	return found
}

func (c *claw) history() (text string) {
	c.do(func() { raw, _ := json.Marshal(c.resolved); text = string(raw) })
	return text
}

func TestOnlyItsOwnApprovalDecides(t *testing.T) {
	c := start(t, token)
	first, second := c.Command("make deploy"), c.Command("make clean")
	one, two := c.shown(first, "allow-once", "deny"), c.shown(second, "allow-once", "deny")
	c.do(func() {
		c.emit("session.message", object{"senderIsOwner": true, "message": object{"role": "user", "content": "approve " + first.Code}})
		c.emit("plugin.approval.resolved", approval{ID: "plugin:another", Request: one.Request, Decision: "allow-once"})
		c.resolve(one.ID, "deny", "ada")
		c.resolve(two.ID, "allow-once", "ada")
	})
	first.WantDenied("")
	second.WantRun("ada via openclaw")
}

func TestDecisionElsewhereClosesTheApproval(t *testing.T) {
	c := start(t, token)
	held := c.Command("make deploy")
	c.shown(held, "allow-once", "deny")
	c.Decide(held, true)
	c.AwaitText(c.history, `"decision":"allow-once","resolvedBy":"Airlock (Approved by bob via tray)"`)
}

func TestWhatOpenClawCannotShowCanOnlyBeDenied(t *testing.T) {
	c := start(t, token)
	for _, command := range []string{strings.Repeat("é", 500), strings.Repeat("x", 1<<20), "echo ``` [a](b)", "echo gsk_hidden"} {
		held := c.Command(command)
		a := c.shown(held, "deny")
		if !strings.Contains(a.Request.Description, channeltest.Dashboard+held.ID) {
			t.Errorf("no link in %q", a.Request.Description)
		}
		held.WantPending()
		c.do(func() { c.resolve(a.ID, "deny", "ada") })
		held.WantDenied("")
	}
}

func TestOutageLosesNothingAndRepeatsNothing(t *testing.T) {
	c := start(t, token)
	kept, forgotten := c.Command("one"), c.Command("two")
	one, two := c.shown(kept, "allow-once", "deny"), c.shown(forgotten, "allow-once", "deny")
	c.do(func() {
		delete(c.open, two.ID)
		c.down = true
		_ = c.sockets[0].CloseNow()
	})
	c.AwaitHealth(channel.Down, "starting")
	during := c.Command("three")
	c.do(func() { c.down = false })
	c.shown(forgotten, "allow-once", "deny")
	c.shown(during, "allow-once", "deny")
	c.do(func() {
		if c.resolve(one.ID, "allow-once", "ada"); len(c.open) != 2 {
			t.Errorf("open: %+v", c.open)
		}
	})
	kept.WantRun("ada via openclaw")
}

func TestWrongTokenShowsWithoutTheToken(t *testing.T) {
	start(t, "wrong-one").AwaitHealth(channel.Down, "token mismatch: [REDACTED]")
}

func TestOnlyAQuestionWithoutChoicesCanBeAllowed(t *testing.T) {
	c := start(t, token)
	c.shown(c.Question("Where?", "staging", "production"), "deny")
	c.shown(c.Question("Ship it?"), "allow-once", "deny")
}
