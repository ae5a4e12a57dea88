//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/mobileapi"
)

const agentToken = "an-agents-token-of-more-than-32-characters"

const openConfig = `
server: {port: 0, management_api: {port: 0}}
approvals: {provider: {type: dashboard, port: 0}}
providers: {up: %s}
agents: {tester: {token: ` + agentToken + `, allow: ["up/*"]}}
`

// openGate serves one upstream, with no prefix, to an agent that may do anything.
// It returns that agent's endpoint, behind a proxy that only adds the token.
func openGate(t *testing.T, provider object) string {
	w := newWorld(t, client{})
	provider["prefix"] = false
	w.startGateWith(fmt.Sprintf(openConfig, encode(provider)))
	w.eventually("the upstream", func() bool {
		health, err := w.approver.Health(w.Context())
		return err == nil && health.Upstreams[0] == mobileapi.Part{Name: "up", State: "ok"}
	})
	running, _ := w.home.Running()
	gate, err := url.Parse(running.AgentURL)
	w.must(err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = gate.Scheme, gate.Host
		r.Out.Header.Set("Authorization", "Bearer "+agentToken)
	}})
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	return proxy.URL + "/agents/tester/mcp"
}

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting for %s", what)
		}
	}
}

// serveOnLoopback runs the command that is made for a free port, and returns its address.
func serveOnLoopback(t *testing.T, command func(port string) *exec.Cmd) string {
	w := &world{T: t}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	address := listener.Addr().String()
	listener.Close()
	_, port, _ := net.SplitHostPort(address)
	cmd := command(port)
	w.must(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	w.eventually(cmd.String(), func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address
}

type check struct{ ID, Status, ErrorMessage string }

func failed(c check) bool { return c.Status == "FAILURE" }

// conform returns the suite's checks by scenario.
func conform(t *testing.T, endpoint, revision string) map[string][]check {
	w, dir := &world{T: t}, t.TempDir()
	suite := exec.CommandContext(t.Context(), node(), installed("@modelcontextprotocol/conformance/dist/index.js"),
		"server", "--url", endpoint, "--requirements", revision, "-o", dir)
	suite.Env = []string{"HOME=" + dir}
	output, _ := suite.CombinedOutput() // the reports say how it went
	reports, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
	if len(reports) == 0 {
		t.Fatalf("the suite wrote no reports:\n%s", output)
	}
	scenarios := map[string][]check{}
	stamp := regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*`)
	for _, report := range reports {
		var checks []check
		text, err := os.ReadFile(report)
		w.must(err)
		w.must(json.Unmarshal(text, &checks))
		scenarios[stamp.ReplaceAllString(filepath.Base(filepath.Dir(report)), "")] = checks
	}
	return scenarios
}

func TestConformance(t *testing.T) {
	for revision, stateless := range map[string]bool{"2025-11-25": false, "2026-07-28": true} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			// Each run has its own, since some scenarios change the server.
			upstream := func() string {
				return serveOnLoopback(t, func(port string) *exec.Cmd {
					return exec.Command(sdkServer, "-http=127.0.0.1:"+port, fmt.Sprint("-stateless=", stateless))
				}) + "/mcp"
			}
			direct, gated := conform(t, upstream(), revision), conform(t, openGate(t, object{"type": "http", "url": upstream()}), revision)
			passing := 0
			for scenario, checks := range direct {
				if slices.ContainsFunc(checks, failed) {
					continue
				}
				if passing++; gated[scenario] == nil || slices.ContainsFunc(gated[scenario], failed) {
					t.Errorf("%s passes directly, but not through the gate: %q", scenario, gated[scenario])
				}
				for _, c := range checks {
					// The checks of an event stream do not apply where the gate answers in plain JSON.
					if c.Status == "SUCCESS" && !strings.HasPrefix(c.ID, "server-sse-") && !slices.Contains(gated[scenario], c) {
						t.Errorf("%s: %s succeeds only directly", scenario, c.ID)
					}
				}
			}
			if t.Logf("%d of %d scenarios pass directly", passing, len(direct)); passing < 30 {
				t.Error("that is too few to show anything")
			}
		})
	}
}
