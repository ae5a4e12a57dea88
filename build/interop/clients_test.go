//go:build interop

package interop

import (
	"fmt"
	"path/filepath"
	"runtime"
)

// cpu is this machine's architecture as npm spells it.
var cpu = map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]

var packages = []string{
	"@anthropic-ai/claude-code@2.1.358",
	"@openai/codex@0.177.4",
	"@google/gemini-cli@0.72.0",
	"@github/copilot@1.0.102",
	"openclaw@2026.9.6",
	"node-linux-" + cpu + "@24.24.0", // for what does not run on an older one
	"@modelcontextprotocol/conformance@0.2.0-alpha.11",
	"@modelcontextprotocol/server-everything@2026.8.31",
	"@modelcontextprotocol/server-filesystem@2026.8.31",
	"@modelcontextprotocol/server-memory@2026.8.31",
}

func installed(path string) string { return filepath.Join(toolsDir, "node_modules", path) }

func node() string { return installed("node-linux-" + cpu + "/bin/node") }

// A client is a real coding agent, set up to talk to a scripted model.
type client struct {
	name string
	// command is a headless run, and lenient the flags that switch off the client's own prompts.
	command, lenient []string
	env              func(modelURL string) []string
	// files are its settings, by path from the home folder. relay is the
	// command line of its MCP server, which is named airlock.
	files func(modelURL string, relay []string) map[string]string

	shell func(command string) toolCall
	write func(path, line string) toolCall
	mcp   func(tool string, args object) toolCall
}

func mcpServers(relay []string) object {
	if relay == nil {
		return object{}
	}
	return object{"airlock": object{"command": relay[0], "args": relay[1:]}}
}

func shellTool(name, key string) func(string) toolCall {
	return func(command string) toolCall {
		return toolCall{name: name, args: object{key: command, "description": "A step"}}
	}
}

func writeTool(name, pathKey, contentKey string) func(string, string) toolCall {
	return func(path, line string) toolCall {
		return toolCall{name: name, args: object{pathKey: path, contentKey: line + "\n"}}
	}
}

func mcpTool(prefix string) func(string, object) toolCall {
	return func(tool string, args object) toolCall { return toolCall{name: prefix + tool, args: args} }
}

func claudeCode() client {
	return client{
		name:    "claude-code",
		command: []string{installed("@anthropic-ai/claude-code-linux-" + cpu + "/claude"), "-p", "go", "--permission-mode", "default"},
		lenient: []string{"--allowedTools", "Bash,Write,Edit,Read,mcp__airlock"},
		env: func(url string) []string {
			return []string{
				"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=fake", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
				"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "ENABLE_TOOL_SEARCH=false",
			}
		},
		files: func(_ string, relay []string) map[string]string {
			return map[string]string{".claude.json": encode(object{"mcpServers": mcpServers(relay)})}
		},
		shell: shellTool("Bash", "command"),
		write: writeTool("Write", "file_path", "content"),
		mcp:   mcpTool("mcp__airlock__"),
	}
}

const codexConfig = `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.apps = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
`

const codexServer = `
[mcp_servers.airlock]
command = %s
args = %s
required = true
`

func codex() client {
	programs, _ := filepath.Glob(installed("@openai/codex-linux-" + cpu + "/vendor/*/bin/codex"))
	return client{
		name:    "codex",
		command: append(programs, "exec", "--skip-git-repo-check", "go"),
		lenient: []string{"-s", "danger-full-access"},
		env:     func(string) []string { return []string{"MOCK_KEY=fake"} },
		files: func(url string, relay []string) map[string]string {
			config := fmt.Sprintf(codexConfig, url)
			if relay != nil {
				config += fmt.Sprintf(codexServer, encode(relay[0]), encode(relay[1:]))
			}
			return map[string]string{".codex/config.toml": config}
		},
		shell: func(command string) toolCall { return toolCall{name: "exec_command", args: object{"cmd": command}} },
		write: func(path, line string) toolCall {
			return toolCall{name: "apply_patch", text: "*** Begin Patch\n*** Add File: " + path + "\n+" + line + "\n*** End Patch\n"}
		},
		mcp: func(tool string, args object) toolCall {
			return toolCall{name: tool, namespace: "mcp__airlock", args: args}
		},
	}
}

func gemini() client {
	return client{
		name: "gemini",
		command: []string{
			node(), installed("@google/gemini-cli/bundle/gemini.js"), "-m", "gemini-2.5-flash", "-p", "go",
		},
		lenient: []string{"--approval-mode", "yolo"},
		env: func(url string) []string {
			return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=fake", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true"}
		},
		files: func(_ string, relay []string) map[string]string {
			return map[string]string{".gemini/settings.json": encode(object{
				"security":   object{"auth": object{"selectedType": "gemini-api-key"}},
				"model":      object{"disableLoopDetection": true},
				"general":    object{"enableAutoUpdate": false},
				"privacy":    object{"usageStatisticsEnabled": false},
				"telemetry":  object{"enabled": false},
				"mcpServers": mcpServers(relay),
			})}
		},
		shell: shellTool("run_shell_command", "command"),
		write: writeTool("write_file", "file_path", "content"),
		mcp:   mcpTool("mcp_airlock_"),
	}
}

func copilot() client {
	return client{
		name:    "copilot",
		command: []string{installed("@github/copilot-linux-" + cpu + "/copilot"), "-p", "go"},
		lenient: []string{"--allow-all-tools"},
		env: func(url string) []string {
			return []string{
				"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_PROVIDER_BASE_URL=" + url + "/v1",
				"COPILOT_PROVIDER_API_KEY=fake", "COPILOT_MODEL=mock",
			}
		},
		files: func(_ string, relay []string) map[string]string {
			return map[string]string{".copilot/mcp-config.json": encode(object{"mcpServers": mcpServers(relay)})}
		},
		shell: shellTool("bash", "command"),
		write: writeTool("create", "path", "file_text"),
		mcp:   mcpTool("airlock-"),
	}
}
