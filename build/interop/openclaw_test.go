//go:build interop

package interop

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/channel/channeltest"
	"github.com/airlock/airlock/gateway/channel/openclaw"
)

// The tests have a network of their own, so the port is free.
const (
	clawURL    = "ws://127.0.0.1:28789"
	clawToken  = "interop-token-0123456789"
	clawConfig = `{
		"gateway": {"mode": "local", "bind": "loopback", "port": 28789, "auth": {"mode": "token", "token": %q}},
		"logging": {"file": %q},
		"update": {"checkOnStart": false},
		"models": {"providers": {"mock": {"baseUrl": %q, "apiKey": "none", "api": "openai-completions", "models": [{"id": "mock", "name": "mock"}]}}},
		"agents": {"defaults": {"model": {"primary": "mock/mock"}}}
	}`
)

func startOpenClaw(t *testing.T) {
	w, output := newWorld(t, client{}), &channeltest.Text{}
	w.put(filepath.Join(w.user, ".openclaw/openclaw.json"), fmt.Sprintf(clawConfig, clawToken, filepath.Join(w.user, "openclaw.log"), w.model.url))
	node := node()
	cmd := exec.Command(node, installed("openclaw/openclaw.mjs"), "gateway", "run")
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = w.user, output, output, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = []string{
		"HOME=" + w.user, "TMPDIR=" + t.TempDir(), "PATH=" + filepath.Dir(node) + ":/usr/bin:/bin",
		"OPENCLAW_SKIP_CHANNELS=1", "OPENCLAW_DISABLE_BONJOUR=1", "OPENCLAW_NO_RESPAWN=1", "OPENCLAW_NO_AUTO_UPDATE=1",
	}
	w.must(cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("OpenClaw printed:\n%s", output)
		}
	})
}

// An operator is a person's client of OpenClaw.
type operator struct {
	*testing.T
	socket *websocket.Conn
	events []clawFrame
}

type clawFrame struct {
	ID, Event      string
	OK             bool
	Payload, Error json.RawMessage
}

type clawApproval struct {
	ID, Decision, ResolvedBy string
	Request                  struct {
		ToolCallID, Description, SessionKey string
		AllowedDecisions                    []string
	}
}

func signInOperator(t *testing.T) *operator {
	var err error
	for deadline := time.Now().Add(3 * patience); time.Now().Before(deadline); time.Sleep(time.Second) {
		o := &operator{T: t}
		if o.socket, _, err = websocket.Dial(t.Context(), clawURL, nil); err != nil { //nolint:bodyclose // the library does
			continue
		}
		o.socket.SetReadLimit(-1)
		t.Cleanup(func() { _ = o.socket.CloseNow() })
		if _, err = o.try("connect", object{
			"minProtocol": 4, "maxProtocol": 4, "role": "operator", "scopes": []string{"operator.admin"}, "caps": []string{"approvals"}, "auth": object{"token": clawToken},
			"client": object{"id": "cli", "mode": "cli", "displayName": "ada", "version": "1", "platform": "linux"},
		}); err == nil {
			return o
		}
	}
	t.Fatalf("OpenClaw did not start: %v", err)
	return nil
}

func (o *operator) try(method string, params object) (json.RawMessage, error) {
	id := rand.Text()
	err := wsjson.Write(o.Context(), o.socket, object{"type": "req", "id": id, "method": method, "params": params})
	for err == nil {
		var f clawFrame
		switch err = wsjson.Read(o.Context(), o.socket, &f); {
		case f.ID != id:
			o.events = append(o.events, f)
		case !f.OK:
			return nil, fmt.Errorf("%s: %s", method, f.Error)
		default:
			return f.Payload, nil
		}
	}
	return nil, err
}

func (o *operator) call(method string, params object) json.RawMessage {
	o.Helper()
	payload, err := o.try(method, params)
	if err != nil {
		o.Fatal(err)
	}
	return payload
}

// await takes the next event of a kind about a request.
func (o *operator) await(w *channeltest.World, event string, held *channeltest.Held) (approval clawApproval) {
	o.Helper()
	w.Eventually(event, func() bool {
		o.call("plugin.approval.list", object{}) // which reads the events that have come
		i := slices.IndexFunc(o.events, func(f clawFrame) bool {
			return f.Event == event && json.Unmarshal(f.Payload, &approval) == nil && approval.Request.ToolCallID == held.ID
		})
		if i < 0 {
			time.Sleep(100 * time.Millisecond)
			return false
		}
		o.events = slices.Delete(o.events, i, i+1)
		return true
	})
	return approval
}

func TestOpenClaw(t *testing.T) {
	const requested, resolved = "plugin.approval.requested", "plugin.approval.resolved"
	startOpenClaw(t)
	_ = signInOperator(t).socket.CloseNow()
	options := channeltest.Options{Store: gateway.NewMemoryStore(), Name: "home"}
	w := channeltest.New(t, options).Start("openclaw", &openclaw.Settings{GatewayURL: clawURL, Token: "wrong-token"})
	w.AwaitHealth(channel.Down, "token mismatch")
	settings := &openclaw.Settings{GatewayURL: clawURL, Token: clawToken}
	w.Start("openclaw", settings).AwaitHealth(channel.OK, "")

	t.Log("a request waits until OpenClaw has someone to show it to")
	held := w.Command("make deploy")
	w.AwaitHealth(channel.Down, "nowhere to show")
	ada := signInOperator(t)
	approval := ada.await(w, requested, held)
	if !strings.Contains(approval.Request.Description, "command: make deploy") || approval.Request.SessionKey != "agent:main:main" {
		t.Errorf("OpenClaw shows %+v", approval)
	}
	ada.call("plugin.approval.resolve", object{"id": approval.ID, "decision": "allow-once"})
	held.WantRun("ada via openclaw")

	t.Log("what the assistant says in the chat decides nothing, and a denial reaches the agent")
	held = w.Command("make clean")
	approval = ada.await(w, requested, held)
	ada.call("sessions.create", object{"key": "agent:main:main"})
	ada.call("chat.inject", object{"sessionKey": "agent:main:main", "message": "approve " + held.Code})
	ada.call("plugin.approval.resolve", object{"id": approval.ID, "decision": "deny"})
	held.WantDenied("")

	t.Log("a long call, and one that OpenClaw itself masks, can only be denied")
	held = w.Command(strings.Repeat("echo long; ", 100))
	if approval = ada.await(w, requested, held); !slices.Equal(approval.Request.AllowedDecisions, []string{"deny"}) {
		t.Errorf("OpenClaw shows %+v", approval)
	}
	held = w.Command("echo gsk_" + strings.Repeat("aB3", 12))
	ada.await(w, requested, held)
	if approval = ada.await(w, requested, held); !slices.Equal(approval.Request.AllowedDecisions, []string{"deny"}) {
		t.Errorf("OpenClaw shows %+v", approval)
	}
	held.WantPending()

	t.Log("after a restart, a decision elsewhere closes the approval and says who made it")
	held = w.Command("make test")
	approval = ada.await(w, requested, held)
	w.Stop()
	w = channeltest.New(t, options).Start("openclaw", settings)
	w.AwaitHealth(channel.OK, "")
	w.Decide(held, true)
	if end := ada.await(w, resolved, held); end.ID != approval.ID || end.Decision != "allow-once" || !strings.Contains(end.ResolvedBy, "bob via tray") {
		t.Errorf("OpenClaw shows %+v", end)
	}
}
