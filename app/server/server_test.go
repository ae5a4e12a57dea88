package server

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/gateway/token"
)

const baseConfig = `
approvals: {provider: {type: dashboard, port: 0}}
server:
  port: 0
  api_secret: shared
  allowed_origins: [https://gate.example]
  management_api: {port: 0, api_secret: admin}
agents:
  coder: {token: coder, default: allow}
  plain: {default: allow}
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startIn(t *testing.T, dir string) *Server {
	h := home.Home{Dir: dir}
	must(t, h.Create())
	must(t, os.WriteFile(h.Config(), []byte(baseConfig), 0o600))
	s, err := Start(t.Context(), Options{Home: h, Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func TestConfigReloadsAndABrokenOneDoesNot(t *testing.T) {
	s := startIn(t, t.TempDir())
	save := func(text string, until func() bool) {
		t.Helper()
		must(t, os.WriteFile(s.home.Config(), []byte(text), 0o600))
		mcptest.Eventually(t, "the reload", until)
	}
	denies := func() bool {
		return s.gate.Judge(gateway.Call{Agent: "plain", Tool: "a/b", Args: []byte("{}")}).Action == gateway.Deny
	}
	complains := func(of string) func() bool {
		return func() bool { return strings.Contains(s.health().ConfigError, of) }
	}

	save(strings.ReplaceAll(baseConfig, "default: allow", "default: deny"), denies)
	save(baseConfig+"  broken: {alow: []}", complains("airlock.yaml:11:"))
	_, secret, err := s.tokens.Issue(t.Context(), token.Token{Role: token.Admin, Name: "ada"}, Owner())
	must(t, err)
	save(baseConfig+"  sly: {token: "+secret+"}", complains("would share"))
	if !denies() {
		t.Error("a refused config took effect")
	}
	save(baseConfig, func() bool { return !denies() && s.health().ConfigError == "" })

	var events []string
	for entry, err := range s.store.Log(t.Context(), gateway.LogQuery{}) {
		must(t, err)
		if event := entry.Event(); strings.HasPrefix(event, "config_") {
			events = append(events, strings.TrimPrefix(event, "config_"))
		}
	}
	if want := []string{"loaded", "loaded", "refused", "refused", "loaded"}; !slices.Equal(events, want) {
		t.Errorf("the log has %q, want %q", events, want)
	}
}

func TestHomeWithALongPathIsPrivateAndReachable(t *testing.T) {
	s := startIn(t, filepath.Join(t.TempDir(), strings.Repeat("long ", 30)))
	if _, err := Start(t.Context(), Options{Home: s.home}); !errors.As(err, new(*home.BusyError)) {
		t.Errorf("a second gate: %v", err)
	}
	client, detach, err := Attach(t.Context(), s.home, "app")
	must(t, err)
	_, err = client.Health(t.Context())
	must(t, err)
	detach()
	if _, err = client.Health(t.Context()); err == nil {
		t.Error("the token outlived detach")
	}
	if info, err := os.Stat(s.home.Dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the home is %v: %v", info.Mode(), err)
	}
}
