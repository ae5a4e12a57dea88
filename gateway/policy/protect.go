package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/disk"
	"github.com/airlock/airlock/gateway/policy/shell"
)

// ruleProtected is the built-in rule that no config and no grant lifts.
const ruleProtected = "protected"

// protects says what a path is, if using it in this way needs a person.
func (m *machine) protects(folded string, mode disk.Mode) string {
	if m.own == nil {
		for _, name := range m.facts.Protected {
			m.own = append(m.own, fold(name))
		}
	}
	if slices.ContainsFunc(m.own, func(own string) bool { return disk.Within(folded, own) }) {
		return "is one of Airlock's own files"
	}
	if mode == disk.Write && slices.ContainsFunc(m.facts.Program, func(own string) bool { return folded == fold(own) }) {
		return "is Airlock itself"
	}
	if mode != disk.Write && mode != disk.Mention {
		return ""
	}
	if namesSettings(folded, mode == disk.Write || path.Base(folded) != ".github") ||
		slices.ContainsFunc(m.hookSettings(), func(file string) bool { return disk.Within(folded, file) }) {
		return "holds a coding agent's hook settings"
	}
	return ""
}

// holdsProtected is protects for all that lies, or could be put, under a folder.
func (m *machine) holdsProtected(folded string, mode disk.Mode) string {
	holds := func(name string) bool { return disk.Within(fold(name), folded) }
	switch {
	case slices.ContainsFunc(m.facts.Protected, holds), mode == disk.Write && slices.ContainsFunc(m.facts.Program, holds):
		return "holds Airlock's own files"
	case mode == disk.Write && slices.ContainsFunc(slices.Concat(m.spellings(m.Home), m.project(), m.hookSettings(), systemSettings), holds):
		return "holds, or could be given, a coding agent's hook settings"
	}
	return ""
}

var (
	// harmlessVerbs are Airlock's commands that show nothing private and change nothing.
	harmlessVerbs = []string{"explain", "check", "doctor", "version", "completion", "help", "--help", "-h", "--version", "-v"}
	// ownVerbs are the others, as far as they must be known inside another program's text.
	ownVerbs = []string{
		"approve", "deny", "pending", "grants", "login", "logout", "link", "pair", "devices", "token", "pause", "resume",
		"connect", "disconnect", "init", "serve", "dashboard", "audit", "demo", "__complete", "__completenodesc",
	}
	clientPrograms = []string{"claude", "codex", "gemini", "copilot", "cursor-agent", "claude-code", "gemini-cli"}
	// clientVerbs change a client's settings, or start it without them.
	clientVerbs = []string{"config", "hooks", "mcp", "plugin", "plugins", "extensions", "features", "--bare", "--settings", "--setting-sources", "--disable", "-c", "--config"}
	stoppers    = []string{"kill", "pkill", "killall", "systemctl", "launchctl", "taskkill", "osascript"}
)

func isAirlock(program string) bool {
	program = withoutVersion(program)
	return program == "airlock" || program == "airlock-desktop"
}

func withoutVersion(program string) string {
	program, _, _ = strings.Cut(strings.TrimSuffix(program, ".exe"), "@")
	return program
}

// movesClient reports whether a NAME=value makes a client look for its settings elsewhere.
func movesClient(variable shell.Word) bool {
	name, _, _ := strings.Cut(variable.Text, "=")
	return slices.ContainsFunc(clients, func(c client) bool { return c.variable == name })
}

func (s *shellTrial) protectFromCommand(c *shell.Command) {
	args := c.Words[min(1, len(c.Words)):]
	hasArg := func(test func(string) bool) bool {
		return slices.ContainsFunc(args, func(w shell.Word) bool { return test(w.Text) })
	}
	reason := ""
	switch {
	case isAirlock(c.Name) && (len(args) == 0 || !slices.Contains(harmlessVerbs, args[0].Text)):
		reason = runsAirlock
	case slices.ContainsFunc(c.Variables, movesClient):
		reason = "this can start a coding agent without its hook settings"
	case slices.Contains(clientPrograms, withoutVersion(c.Name)) && hasArg(func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(clientVerbs, name)
	}):
		reason = "this can change or bypass " + c.Name + "'s hook settings"
	case slices.Contains(stoppers, c.Name) && hasArg(func(arg string) bool { return strings.Contains(fold(arg), "airlock") }):
		reason = "this can stop Airlock"
	case c.Opaque:
		for i := 1; i < len(args); i++ {
			if isAirlock(fold(path.Base(args[i-1].Text))) && slices.Contains(ownVerbs, args[i].Text) {
				reason = runsAirlock
			}
		}
	}
	if reason != "" {
		s.add(gateway.Ask, gateway.Cause{Rule: ruleProtected, Reason: reason, Arg: "command", Part: c.Part})
	}
}

const runsAirlock = "this runs one of Airlock's approver or set-up commands"

// protectFromText looks for protected paths and commands in text of any
// language. It finds what is written plainly, not what is disguised.
func (t *trial) protectFromText(text, arg, part, dir string) {
	m := t.machine
	report := func(reason string) {
		t.add(gateway.Ask, gateway.Cause{Rule: ruleProtected, Reason: reason, Arg: arg, Part: part})
	}
	text, previous := fold(text), ""
	for _, own := range m.facts.Protected {
		// A path with a space in it is not one token.
		if short := strings.TrimPrefix(fold(own), fold(m.Home)); strings.Contains(short, " ") && strings.Contains(disk.Unescape(text), short) {
			report(brief(own) + " is one of Airlock's own files")
		}
	}
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`=,;:@()[]<>|&", r) }) {
		if isAirlock(path.Base(previous)) && slices.Contains(ownVerbs, token) {
			report(runsAirlock)
		}
		if previous = token; !strings.ContainsAny(token, "/.") || len(token) > disk.MaxPathBytes {
			continue
		}
		for _, home := range []string{"$home/", "${home}/"} {
			if rest, ok := strings.CutPrefix(token, home); ok {
				token = "~/" + rest
			}
		}
		name := path.Clean(m.Join(dir, m.ExpandHome(token)))
		if what := m.protects(fold(name), disk.Mention); what != "" {
			report(brief(name) + " " + what)
		}
	}
}
