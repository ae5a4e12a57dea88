package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// A client keeps the settings that install, or switch off, its hooks in a
// folder of the user's and in one of each project.
type client struct {
	folder   string // starts with a dot
	settings []string
	// variable moves the user's folder to inVariable under its value.
	variable, inVariable string
}

var clients = []client{
	{folder: ".claude", settings: []string{"settings.json", "settings.local.json", "hooks", "plugins"}, variable: "CLAUDE_CONFIG_DIR"},
	{folder: ".codex", settings: []string{"hooks.json", "config.toml"}, variable: "CODEX_HOME"},
	{folder: ".gemini", settings: []string{"settings.json", "trustedfolders.json", "extensions", ".env"}, variable: "GEMINI_CLI_HOME", inVariable: ".gemini"},
	{folder: ".copilot", settings: []string{"hooks", "config.json", "settings.json", "mcp-config.json"}, variable: "COPILOT_HOME"},
	{folder: ".cursor", settings: []string{"hooks.json", "hooks", "mcp.json"}},
	{folder: ".github", settings: []string{"hooks", "copilot"}},
}

var (
	// looseSettings can route a client's MCP calls around the gate.
	looseSettings = []string{".claude.json", ".mcp.json", "claude_desktop_config.json"}
	// systemSettings are an administrator's, which override the user's.
	systemSettings = []string{
		"/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/cursor",
		"/library/application support/claudecode", "/library/application support/geminicli", "/library/application support/cursor",
		"c:/program files/claudecode", "c:/programdata/claudecode", "c:/programdata/gemini-cli", "c:/programdata/cursor",
	}
)

// namesSettings knows a client's settings by name, in any project. With
// orFolder, the client's folder itself counts.
func namesSettings(folded string, orFolder bool) bool {
	if slices.Contains(looseSettings, path.Base(folded)) || slices.ContainsFunc(systemSettings, func(dir string) bool { return disk.Within(folded, dir) }) {
		return true
	}
	for rest := folded; rest != ""; {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		if !strings.HasPrefix(step, ".") {
			continue
		}
		next, _, _ := strings.Cut(rest, "/")
		if slices.ContainsFunc(clients, func(c client) bool {
			return c.folder == step && (next == "" && orFolder || slices.Contains(c.settings, next))
		}) {
			return true
		}
	}
	return false
}

// hookSettings returns, folded, where the user's and the project's settings
// really lie: a link or a variable may have put them under any name.
func (m *machine) hookSettings() []string {
	if m.settings != nil {
		return m.settings
	}
	m.settings = []string{}
	for _, c := range clients {
		folders := []string{m.facts.ClientHomes[c.folder]}
		for _, base := range []string{m.Home, m.Slashed(m.call.Project)} {
			if m.IsAbs(base) {
				folders = append(folders, m.Join(base, c.folder))
			}
		}
		for i, folder := range folders {
			place, err := m.Resolve(folder)
			if err != nil || !place.Exists && i > 0 && path.Base(place.Path) == c.folder {
				continue
			}
			for _, name := range c.settings {
				for _, spelling := range spellings(&m.View, m.Join(place.Path, name)) {
					m.settings = append(m.settings, fold(spelling))
				}
			}
		}
	}
	return m.settings
}
