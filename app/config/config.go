// Package config reads airlock.yaml. docs/config.md lists its keys.
package config

import (
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/builtin"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/policy"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi/tailnet"
)

// A Config is a checked config file.
type Config struct {
	// Path is absolute.
	Path string
	// Digest is the SHA-256 of the text, in hex.
	Digest   string
	Policy   *policy.Policy
	Timeout  time.Duration // as in [gateway.Settings]
	Redactor gateway.Redactor
	// Retention is how long the audit log and history are kept. Zero means for good.
	Retention time.Duration
	// RedisURL is empty for the home's own database.
	RedisURL string
	// Upstreams has the providers that are enabled.
	Upstreams map[string]mcp.Upstream
	// Patience is how long an MCP call is held, for each agent whose mode is not sync.
	Patience map[string]time.Duration
	// Builtins names the built-in providers that are enabled.
	Builtins []string
	Network  builtin.Network
	// ToolsAPI says which agents have the REST routes for tools.
	ToolsAPI map[string]bool
	Channels []Channel
	// BatchWindow is how long a channel's message waits for more requests.
	BatchWindow time.Duration
	Listeners   Listeners
	// Tailnet is nil if the gate is to join none.
	Tailnet *tailnet.Settings
	// AllowedOrigins are those from which pages other than the gate's own may call it.
	AllowedOrigins []string
	// Tokens are the credentials that the file names.
	Tokens []token.Token
	// SharedAgentHash is the hash of the secret for agents that have no token in
	// the file. It is empty if there is none.
	SharedAgentHash string

	limits policy.Limits
}

// Listeners are TCP addresses. An empty one is switched off.
type Listeners struct {
	Agents, Dashboard, Management string
}

// file is the YAML as it is written.
type file struct {
	policy.Spec `yaml:",inline"`
	Providers   map[string]provider `yaml:"providers"`
	Approvals   struct {
		Provider         channelEntries `yaml:"provider"`
		BatchWindowMs    int64          `yaml:"batch_window_ms"`
		TimeoutMs        *int64         `yaml:"timeout_ms"`
		Mode             string         `yaml:"mode"`
		SyncWaitMs       *int64         `yaml:"sync_wait_ms"`
		ExecuteOnApprove bool           `yaml:"execute_on_approve"`
	} `yaml:"approvals"`
	Server struct {
		address            `yaml:",inline"`
		APISecret          string   `yaml:"api_secret"`
		AuthRequired       *bool    `yaml:"auth_required"`
		RequireAgentTokens bool     `yaml:"require_agent_tokens"`
		AllowedOrigins     []string `yaml:"allowed_origins"`
		ExposeToolsAPI     exposure `yaml:"expose_tools_api"`
		ManagementAPI      struct {
			address            `yaml:",inline"`
			Enabled            *bool  `yaml:"enabled"`
			APISecret          string `yaml:"api_secret"`
			InsecureRemoteBind bool   `yaml:"insecure_remote_bind"`
		} `yaml:"management_api"`
	} `yaml:"server"`
	Security security      `yaml:"security"`
	Store    store         `yaml:"store"`
	Tailnet  *tailnetBlock `yaml:"tailnet"`
	Audit    struct {
		RedactFields  []string `yaml:"redact_fields"`
		RetentionDays *int64   `yaml:"retention_days"`
	} `yaml:"audit"`
}

type address struct {
	Host string `yaml:"host"`
	Port *int   `yaml:"port"`
}

func (a address) orDefault(port int) string {
	if a.Host == "" {
		a.Host = "127.0.0.1"
	}
	if a.Port != nil {
		port = *a.Port
	}
	return net.JoinHostPort(a.Host, strconv.Itoa(port))
}

// IsLoopback reports whether host, which has no port, means this machine only.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// on reads a switch that is on unless it is set to false.
func on(enabled *bool) bool { return enabled == nil || *enabled }
