package push

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi/push/pushtest"
)

const patience = time.Minute

var ada = gateway.Approver{Name: "ada"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type fixture struct {
	t          *testing.T
	gate       *gateway.Gate
	tokens     *token.Keyring
	runner     *channel.Runner
	apple, web *pushtest.Service
	browser    token.Push
	ios        *APNsSettings
}

func policy(call gateway.Call) gateway.Verdict {
	cause := gateway.Cause{Rule: "default", Scope: gateway.Scope{Kind: gateway.ScopeTool, Value: call.Tool}}
	if call.Tool == "exec/run" {
		cause = gateway.Cause{Rule: "shell", Scope: gateway.Scope{Kind: gateway.ScopeCommand, Value: "ls *"}}
	}
	return gateway.Verdict{Action: gateway.Ask, Rule: cause.Rule, Causes: []gateway.Cause{cause}}
}

func start(t *testing.T) *fixture {
	f := &fixture{t: t, gate: must(gateway.New(t.Context(), gateway.Config{Settings: gateway.Settings{Policy: policy}}))}
	f.tokens, f.runner = must(token.Open(t.Context(), f.gate.Store())), channel.NewRunner(channel.Config{Gate: f.gate})
	apple, key := pushtest.Apple()
	web, subscription := pushtest.Web(must(PublicKey(t.Context(), f.gate.Store())))
	f.apple, f.web = apple, web
	f.browser = token.Push{Endpoint: subscription.Endpoint, P256dh: subscription.Keys.P256dh, Auth: subscription.Keys.Auth}
	f.ios = &APNsSettings{TeamID: pushtest.TeamID, KeyID: pushtest.KeyID, BundleID: pushtest.BundleID, KeyPath: filepath.Join(t.TempDir(), "key.p8"), APIURL: apple.URL}
	must(0, os.WriteFile(f.ios.KeyPath, key, 0o600))
	must(0, f.ios.Check())
	t.Cleanup(func() { f.runner.Close(); f.gate.Close(); apple.Close(); web.Close() })
	return f
}

func (f *fixture) spec(name string, settings Settings, options Options) channel.Spec {
	options.Tokens = f.tokens
	return channel.Spec{Type: name, Open: func(desk *channel.Desk) channel.Channel { return settings.Open(desk, options) }}
}

func (f *fixture) iosSpec() channel.Spec {
	return f.spec("ios", f.ios, Options{Transport: f.apple.Client().Transport, Patience: patience})
}

func (f *fixture) webSpec(settings WebSettings) channel.Spec {
	return f.spec("webpush", &settings, Options{Transport: f.web.Client().Transport, Patience: patience})
}

func (f *fixture) run(specs ...channel.Spec) { f.runner.Set(specs) }

func (f *fixture) device(name string, push token.Push) token.Token {
	device, _, err := f.tokens.Issue(f.t.Context(), token.Token{Role: token.Device, Name: name, Push: push}, ada)
	return must(device, err)
}

func (f *fixture) hold(tool, args string) string {
	call := gateway.Call{Agent: "coder", Tool: tool, Args: []byte(args), Project: "/p", Session: "s1", Reason: "because"}
	return must(f.gate.Propose(f.t.Context(), call)).ID
}

func (f *fixture) deny(id string) { must(f.gate.Decide(f.t.Context(), id, gateway.Decision{By: ada})) }

// A received push has its body by paths such as aps.alert.title.
type received struct {
	pushtest.Push
	body map[string]any
}

func (r received) at(path string) any {
	var value any = r.body
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func (f *fixture) next(service *pushtest.Service) (r received) {
	f.t.Helper()
	select {
	case r.Push = <-service.Accepted:
		must(0, json.Unmarshal(r.Body, &r.body))
	case <-time.After(patience):
		f.t.Fatalf("no push came: %+v", f.runner.Health())
	}
	return r
}

func (f *fixture) want(r received, values map[string]any) {
	f.t.Helper()
	for path, want := range values {
		got := r.at(path)
		if strings.HasPrefix(path, "apns-") {
			got = r.Header.Get(path)
		}
		if got != want {
			f.t.Errorf("%s = %#v, want %#v in %s", path, got, want, r.Body)
		}
	}
}

// awaitHealth waits until the first channel is in a state with a detail.
func (f *fixture) awaitHealth(state channel.State, detail string) {
	f.t.Helper()
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		if health := f.runner.Health()[0]; health.State == state && strings.Contains(health.Detail, detail) {
			return
		} else if time.Since(began) > patience {
			f.t.Fatalf("health = %+v, want %s and %q", health, state, detail)
		}
	}
}
