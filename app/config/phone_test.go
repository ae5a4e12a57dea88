package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/mobileapi/push/pushtest"
)

func TestPhoneMistakes(t *testing.T) {
	const ios = "approvals:\n  provider:\n    {type: ios, team_id: T, key_id: K, bundle_id: b, "
	for text, want := range map[string]string{
		"tailnet:\n  hostname: my gate":                                    ":2: hostname",
		"tailnet:\n  allowed_users: []":                                    ":2: allowed_users is empty",
		"tailnet:\n  allowed_users: ['*@example.com']":                     ":2: allowed_users takes no patterns",
		"tailnet:\n  tags: ['tag:gate']":                                   ":2: a tagged node has no owner",
		"tailnet:\n  cert_file: a.crt":                                     ":2: cert_file and key_file",
		"tailnet:\n  control_url: headscale.example":                       ":2: control_url",
		"tailnet:\n  allowed_user: [a]":                                    `did you mean "allowed_users"`,
		ios + "key_path: missing.p8}":                                      ":3: cannot read the key",
		ios + "key_path: airlock.yaml}":                                    ":3: key_path must be",
		ios + "key_path: k, interruption_level: critical}":                 ":3: interruption_level",
		"approvals: {provider: {type: webpush, contact: ada@example.com}}": "mailto:",
	} {
		if _, err := load(t, text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
}

func TestWebPushIsOnWhereAPhoneCanReachTheGate(t *testing.T) {
	for text, want := range map[string]int{
		"agents: {}":                0,
		"tailnet: {enabled: false}": 0,
		"tailnet: {enabled: true}":  1,
		"server: {allowed_origins: [https://gate.example]}":                                 1,
		"{tailnet: {agents: true}, approvals: {provider: {type: webpush, delay_ms: 5}}}":    1,
		"{tailnet: {agents: true}, approvals: {provider: {type: webpush, enabled: false}}}": 0,
	} {
		if c, err := load(t, text, ""); err != nil || len(c.Channels) != want {
			t.Errorf("%s: %+v, %v", text, c, err)
		}
	}
}

func TestApplesKeyIsProtected(t *testing.T) {
	apple, key := pushtest.Apple()
	apple.Close()
	path := filepath.ToSlash(filepath.Join(t.TempDir(), "signing"))
	if err := os.WriteFile(path, key, 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := load(t, "agents: {coder: {default: allow}}\napprovals: {provider: {type: ios, team_id: T, key_id: K, bundle_id: b, key_path: '"+path+"'}}", "")
	if err != nil {
		t.Fatal(err)
	}
	if verdict := c.Policy.Judge(gateway.Call{Agent: "coder", Tool: "file/read", Args: []byte(`{"path":"` + path + `"}`)}); verdict.Action == gateway.Allow {
		t.Errorf("verdict = %+v", verdict)
	}
}
