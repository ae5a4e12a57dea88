// Package process holds all that a hook takes from its own process, so that the
// gate can stand in for it. For the sake of app/shortcut it imports only os.
package process

import "os"

// folderVariables are those by which coding agents name their project and their settings.
var folderVariables = [...]string{
	"CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "COPILOT_PROJECT_DIR", "CURSOR_PROJECT_DIR",
	"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME",
}

// A Process is a run of airlock. What is not known of it is empty.
type Process struct {
	// Program is its file, Dir its working folder, and Home its user's.
	Program, Dir, Home string
	// CDPath is the shell's $CDPATH.
	CDPath string
	// Folders has those of the folder variables that are set, by name.
	Folders map[string]string
}

// Self returns this process.
func Self() Process {
	p := Process{CDPath: os.Getenv("CDPATH"), Folders: map[string]string{}}
	p.Program, _ = os.Executable()
	p.Dir, _ = os.Getwd()
	p.Home, _ = os.UserHomeDir()
	for _, name := range folderVariables {
		if folder := os.Getenv(name); folder != "" {
			p.Folders[name] = folder
		}
	}
	return p
}
