package connect

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tailscale/hujson"
)

// ClaudeDesktop is the ID of the one client that has MCP servers but no hook.
const ClaudeDesktop = "claude-desktop"

// An MCPClient is a program as the file that lists its MCP servers sees them.
type MCPClient struct {
	ID, Name string

	path   string
	format serverFormat
	// timeoutKey is empty if the wait for a tool cannot be set.
	timeoutKey  string
	timeoutUnit time.Duration
	// required are the other members that an entry must have.
	required map[string]any
	// A client that expands variables writes one as "${" + variablePrefix + "NAME}".
	expands        bool
	variablePrefix string
	// bareVariables means that $NAME is one too, and urlIsSSE that "url" alone means the older transport.
	bareVariables, urlIsSSE bool
	// restricts reports whether the client has settings elsewhere that limit a server by its name.
	restricts func(server string) bool
}

// FindMCP returns the client with the given ID.
func FindMCP(id string) (MCPClient, error) {
	m := MCPClient{ID: id, Name: "Claude Desktop", format: jsonServers{}, restricts: func(string) bool { return false }}
	if id == ClaudeDesktop {
		dir, err := os.UserConfigDir()
		m.path = filepath.Join(dir, "Claude", "claude_desktop_config.json")
		return m, err
	}
	c, err := Find(id)
	if err == nil && c.dir() == "" {
		err = c.homeless()
	}
	m.Name, m.timeoutKey, m.timeoutUnit, m.expands = c.Name, "timeout", time.Millisecond, true
	switch id {
	case "claude-code":
		m.path = filepath.Join(cmp.Or(os.Getenv(c.folderVariable), filepath.Dir(c.dir())), ".claude.json")
		m.restricts = func(server string) bool { return claudeRestricts(c, m.path, server) }
	case "codex":
		m.path, m.format, m.expands = filepath.Join(c.dir(), "config.toml"), tomlServers{}, false
		m.timeoutKey, m.timeoutUnit = "tool_timeout_sec", time.Second
	case "gemini":
		m.path, m.bareVariables, m.urlIsSSE = c.path(), true, true
		m.restricts = func(server string) bool {
			settings := settingAt(c.path())
			return member(settings, "mcp", "allowed") != nil ||
				mentions(server, member(settings, "mcp"), member(settings, "tools"), settingAt(filepath.Join(c.dir(), "mcp-server-enablement.json")))
		}
	case "copilot":
		m.path, m.bareVariables = filepath.Join(c.dir(), "mcp-config.json"), true
		m.required = map[string]any{"type": "local", "tools": []string{"*"}}
	case "cursor":
		m.path, m.timeoutKey, m.variablePrefix = filepath.Join(c.dir(), "mcp.json"), "", "env:"
	}
	return m, err
}

func claudeRestricts(c Client, statePath, server string) bool {
	settings := settingAt(c.path())
	places := []*hujson.Value{member(settings, "permissions", "deny"), member(settings, "permissions", "ask"), member(settings, "hooks"), member(settings, "deniedMcpServers")}
	for _, project := range membersOf(settingAt(statePath, "projects")) {
		places = append(places, member(&project.Value, "disabledMcpServers"))
	}
	return mentions(server, places...)
}

// mentions reports whether any of values names a server or one of its tools.
func mentions(server string, values ...*hujson.Value) bool {
	for _, value := range values {
		if value == nil {
			continue
		}
		for v := range value.All() {
			if text := textOf(v); strings.EqualFold(text, server) || strings.Contains(text+"__", "mcp__"+server+"__") || strings.HasPrefix(text, "mcp_"+server+"_") {
				return true
			}
		}
	}
	return false
}
