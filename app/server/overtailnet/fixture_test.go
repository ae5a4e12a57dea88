// Package overtailnet tests the assembled gate on a real tailnet. It is apart from
// the server's other tests because it runs in a network namespace of its own.
package overtailnet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/mobileapi"
	"github.com/airlock/airlock/mobileapi/push/pushtest"
	"github.com/airlock/airlock/mobileapi/tailnet/tailnettest"
)

const (
	patience = 2 * time.Minute
	gateURL  = "https://" + tailnettest.GateName
)

var notIsolated error

func TestMain(m *testing.M) {
	mcptest.Main()
	if tailnettest.Isolated() {
		os.Exit(runTrusting(m))
	}
	self := exec.Command(must(os.Executable()), os.Args[1:]...)
	self.Stdout, self.Stderr = os.Stdout, os.Stderr
	if notIsolated = tailnettest.RunIsolated(self); errors.Is(notIsolated, tailnettest.ErrCannotIsolate) {
		os.Exit(m.Run())
	}
	os.Exit(self.ProcessState.ExitCode())
}

// runTrusting has the gate trust the stand-ins as it would the real services.
func runTrusting(m *testing.M) int {
	apple, _ := pushtest.Apple()
	apple.Close()
	roots := must(os.CreateTemp("", "roots"))
	defer os.Remove(roots.Name())
	must(roots.Write(append(apple.CertificatePEM(), tailnettest.Certificate().Cert...)))
	must(0, errors.Join(roots.Close(), os.Setenv("SSL_CERT_FILE", roots.Name())))
	return m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type fixture struct {
	*tailnettest.Network
	t        *testing.T
	ctx      context.Context
	home     home.Home
	upstream mcptest.Server
	gate     *server.Server
	owner    *mobileapi.Client
	channels string
}

func start(t *testing.T) *fixture {
	switch {
	case notIsolated != nil && os.Getenv("CI") != "":
		t.Fatal(notIsolated)
	case notIsolated != nil:
		t.Skip(notIsolated)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	f := &fixture{t: t, ctx: ctx, Network: must(tailnettest.Start(t.TempDir())), home: home.Home{Dir: t.TempDir()}, upstream: mcptest.New(t)}
	t.Cleanup(f.Close)
	return f
}

// issueCertificate puts a certificate where Tailscale keeps the one that it gets.
func (f *fixture) issueCertificate() {
	must(0, tailnettest.Certificate().Save(filepath.Join(f.home.Tailnet(), "127.0.0.1", "certs", tailnettest.GateName)))
}

// configure saves a config with more keys in its tailnet block, and starts the gate if need be.
func (f *fixture) configure(keys string) {
	var env []string
	for name, value := range f.upstream.Env {
		env = append(env, fmt.Sprintf("%s: %q", name, value))
	}
	must(0, os.WriteFile(f.home.Config(), fmt.Appendf(nil, `
server: {port: 0, management_api: {enabled: false}}
providers: {files: {type: stdio, command: %q, env: {%s}}}
agents: {coder: {token: coder-token, ask: [files/write]}}
approvals: {provider: [{type: dashboard, enabled: false}, %s]}
tailnet: {control_url: %q, %s}
`, f.upstream.Command, strings.Join(env, ", "), f.channels, f.Control.BaseURL(), keys), 0o600))
	if f.gate == nil {
		f.gate = must(server.Start(f.ctx, server.Options{Home: f.home, Logger: slog.New(slog.NewTextHandler(f.t.Output(), nil))}))
		f.t.Cleanup(func() { must(0, f.gate.Close()) })
		f.owner = f.gate.Client("ada")
	}
}

// await waits until the node is in a state whose detail has some text.
func (f *fixture) await(state, detail string) mobileapi.Tailnet {
	f.t.Helper()
	for last := (mobileapi.Tailnet{}); ; time.Sleep(10 * time.Millisecond) {
		phone, err := f.owner.Phone(f.ctx)
		if err != nil {
			f.t.Fatalf("waiting for %s and %q at %+v: %v", state, detail, last, err)
		}
		if phone.Tailnet != nil {
			if last = *phone.Tailnet; last.State == state && strings.Contains(last.Detail, detail) {
				return last
			}
		}
	}
}

// join adds a node, and returns once the gate's node knows of it.
func (f *fixture) join(address, hostname string, tags ...string) *mobileapi.Client {
	client := &mobileapi.Client{URL: address, HTTP: must(f.Join(f.ctx, hostname, tags...))}
	if _, err := client.Health(f.ctx); refusal(err).Status == 0 {
		f.t.Fatalf("%s cannot reach the gate: %v", hostname, err)
	}
	return client
}

func refusal(err error) mobileapi.Error {
	if failure, ok := errors.AsType[*mobileapi.Error](err); ok {
		return *failure
	}
	return mobileapi.Error{}
}

func (f *fixture) wantRefusal(client *mobileapi.Client, id string, status int, words string) {
	f.t.Helper()
	_, err := client.Decide(f.ctx, id, mobileapi.Decision{Decision: "approved"})
	if got := refusal(err); got.Status != status || !strings.Contains(got.Message, words) {
		f.t.Errorf("the decision got %d %v, want %d and %q", got.Status, err, status, words)
	}
}

// hold makes an MCP call, and returns its request's id and where its answer will come.
func (f *fixture) hold(via *http.Client, agentURL string) (string, <-chan string) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"files_write","arguments":{"path":"notes.txt"}}}`
	request := must(http.NewRequestWithContext(f.ctx, "POST", agentURL+"/agents/coder/mcp", strings.NewReader(call)))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer coder-token"}}
	answer := make(chan string, 1)
	go func() {
		response, err := via.Do(request)
		if err != nil {
			answer <- err.Error()
			return
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		answer <- string(body)
	}()
	for ; len(answer) == 0; time.Sleep(5 * time.Millisecond) {
		if pending := must(f.owner.Pending(f.ctx)); len(pending) > 0 {
			return pending[0].ID, answer
		}
	}
	f.t.Fatalf("the call was not held: %s", <-answer)
	return "", nil
}

func (f *fixture) holdLocally() (string, <-chan string) {
	agents, _, _ := f.gate.URLs()
	return f.hold(http.DefaultClient, agents)
}

func (f *fixture) approve(client *mobileapi.Client, id string, answer <-chan string) {
	f.t.Helper()
	must(client.Decide(f.ctx, id, mobileapi.Decision{Decision: "approved"}))
	if got := <-answer; !strings.Contains(got, `write {\"path\":\"notes.txt\"}`) {
		f.t.Errorf("the agent got %s", got)
	}
}

func (f *fixture) pair(client *mobileapi.Client) {
	client.Token = must(client.SignIn(f.ctx, must(f.owner.Pair(f.ctx)).Code, "phone")).Token
}
