package server_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy"
	"github.com/airlock/airlock/gateway/process"
)

func TestHookOverTCPIsNeverJudgedByTheGatesDisk(t *testing.T) {
	const secret = "a-long-enough-token-for-the-laptop-agent"
	h, project := home.Home{Dir: t.TempDir()}, t.TempDir()
	config := `
server: {port: 0, management_api: {port: 0}}
approvals: {provider: {type: dashboard, port: 0}}
agents: {laptop: {token: ` + secret + `, allow: [file/read], paths: {read: {allow: ["./**"], default: deny}}}}`
	for path, text := range map[string]string{h.Config(): config, filepath.Join(project, "notes"): ""} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	gate, err := server.Start(t.Context(), server.Options{Home: h, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer gate.Close()
	url, _, _ := gate.URLs()
	call := gateway.Call{Agent: "laptop", Tool: "file/read", Args: []byte(`{"path":"notes"}`), Dir: project, Project: project}

	for _, c := range []struct {
		name, token, machine, want string
		transport                  http.RoundTripper
	}{
		{"the socket", "", "null", `"allow"`, h.AgentTransport()},
		{"a remote survey", secret, string(policy.Survey(call, process.Self(), true, "")), `"allow"`, http.DefaultTransport},
		{"a local survey", secret, string(policy.Survey(call, process.Self(), false, "")), `"deny"`, http.DefaultTransport},
		{"no survey", secret, "null", `"deny"`, http.DefaultTransport},
		{"no token", "", "null", "token is needed", http.DefaultTransport},
	} {
		body := fmt.Sprintf(`{"client":"laptop","tool":"file/read","input":%s,"cwd":%q,"project":%[2]q,"wait_ms":1,"machine":%s}`, call.Args, project, c.machine)
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/hook", strings.NewReader(body))
		req.Header.Set("Authorization", "Bearer "+c.token)
		resp, err := c.transport.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		reply, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		if !strings.Contains(string(reply), c.want) {
			t.Errorf("with %s: %s", c.name, reply)
		}
	}
}
