package connect

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// Relative paths below are those of the project that doctor is run in.

func switchOff(path, setting string) Problem {
	path, _ = filepath.Abs(path)
	return Problem{fmt.Sprintf("%s switches the hook off with %s, so nothing is gated", path, setting), "Take that setting out"}
}

func switchedOn(key string, paths ...string) (problems []Problem) {
	for _, path := range paths {
		if literalOf(settingAt(path, key)).Bool() {
			problems = append(problems, switchOff(path, key))
		}
	}
	return slices.Compact(problems) // in the home folder, the project's file is the user's
}

// secondHooks finds Airlock's hook in a project's files too.
func secondHooks(c Client, paths ...string) (problems []Problem) {
	for _, path := range paths {
		path, _ = filepath.Abs(path)
		if doc := settingsAt(path); doc != nil && follow(path) != follow(c.path()) && len(c.hooksIn(doc)) > 0 {
			problems = append(problems, Problem{path + " has the hook too, so you may be asked twice", "Take it out of that file"})
		}
	}
	return problems
}

func claudeSwitches(c Client, _ []installed) []Problem {
	managed := filepath.Join(map[string]string{
		"linux": "/etc/claude-code", "darwin": "/Library/Application Support/ClaudeCode", "windows": `C:\Program Files\ClaudeCode`,
	}[runtime.GOOS], "managed-settings.json")
	shared, local := ".claude/settings.json", ".claude/settings.local.json"
	return slices.Concat(
		switchedOn("disableAllHooks", c.path(), shared, local, managed),
		switchedOn("allowManagedHooksOnly", managed),
		secondHooks(c, shared, local),
	)
}

func geminiSwitches(c Client, hooks []installed) (problems []Problem) {
	const project = ".gemini/settings.json"
	for _, path := range []string{c.path(), project} {
		if string(literalOf(settingAt(path, "hooksConfig", "enabled"))) == "false" {
			problems = append(problems, switchOff(path, "hooksConfig.enabled"))
		}
		for _, name := range elementsOf(settingAt(path, "hooksConfig", "disabled")) {
			if slices.ContainsFunc(hooks, func(h installed) bool { return textOf(member(h.entry, "command")) == textOf(&name) }) {
				problems = append(problems, switchOff(path, "hooksConfig.disabled"))
			}
		}
	}
	return append(slices.Compact(problems), secondHooks(c, project)...)
}

// geminiDistrust finds that the working directory is one where Gemini CLI runs no hook.
func geminiDistrust(c Client) []Problem {
	path := filepath.Join(c.dir(), "trustedFolders.json")
	here, _ := os.Getwd()
	var nearest, trust string
	for _, rule := range membersOf(settingAt(path)) {
		named, level := textOf(&rule.Name), textOf(&rule.Value)
		folder := named
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(named)
		}
		if relative, err := filepath.Rel(folder, here); err == nil && filepath.IsLocal(relative) && len(named) > len(nearest) {
			nearest, trust = named, level
		}
	}
	if trust != "DO_NOT_TRUST" {
		return nil
	}
	return []Problem{{"Gemini CLI does not trust " + nearest + ", so it runs no hook there and nothing is gated", "Trust the folder with /permissions, or in " + path}}
}

func copilotSwitches(c Client, _ []installed) []Problem {
	return switchedOn("disableAllHooks", c.path(), filepath.Join(c.dir(), "settings.json"), filepath.Join(c.dir(), "config.json"),
		".github/copilot/settings.json", ".github/copilot/settings.local.json")
}

func cursorSwitches(c Client, _ []installed) []Problem { return secondHooks(c, ".cursor/hooks.json") }
