package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/disk"
	"github.com/airlock/airlock/gateway/policy/shell"
)

const (
	execTool    = "exec/run"
	ruleUnknown = "exec.unknown"
	// complexTool is upstream's name for a line with any shell syntax in it.
	complexTool = "bash/_complex"
)

type execRule struct {
	pattern *shell.Pattern
	ruling
}

// execRules judge the simple commands of exec/run.
type execRules struct {
	index      shell.Index[execRule]
	fallback   ruling
	complex    *ruling
	configured bool
}

// addCommand parses a pattern only once, however many agents extend its profile.
func (c *compiler) addCommand(exec *execRules, text string, r ruling) (err error) {
	pattern := c.commands[text]
	if pattern == nil {
		if pattern, err = shell.ParsePattern(text); err != nil {
			return err
		}
		c.commands[text] = pattern
	}
	exec.index.Add(pattern, execRule{pattern, r})
	return nil
}

func (c *compiler) compileExec(layers []layer, tools *toolRules) (execRules, error) {
	exec := execRules{fallback: ruling{action: tools.fallback, rule: "exec.default"}}
	if slices.ContainsFunc(layers, func(l layer) bool { return l.Exec != nil }) {
		exec.configured, exec.fallback.action = true, gateway.Deny
	}
	if err := c.addBashTools(&exec, layers, tools); err != nil {
		return exec, err
	}
	for _, l := range layers {
		if l.Exec == nil {
			continue
		}
		err := l.Exec.each(l.at.key("exec"), func(action gateway.Action, text string) error {
			return c.addCommand(&exec, text, listed("exec.", action, text))
		})
		if err != nil {
			return exec, err
		}
		if l.Exec.Default != nil {
			exec.fallback = ruling{action: *l.Exec.Default, rule: "exec.default"}
		}
	}
	return exec, nil
}

// addBashTools reads upstream's tool names for commands: bash/git is "git *".
func (c *compiler) addBashTools(e *execRules, layers []layer, tools *toolRules) error {
	found, permits := false, false
	for _, l := range layers {
		err := l.each(l.at, func(action gateway.Action, text string) error {
			program, ok := strings.CutPrefix(text, "bash/")
			found, permits = found || ok, permits || ok && action != gateway.Deny
			if !ok || program == "*" || strings.HasPrefix(program, "_") {
				return nil
			}
			return c.addCommand(e, program+" *", listed("", action, text))
		})
		if err != nil {
			return err
		}
	}
	if !found {
		return nil
	}
	if rest := tools.judge("bash/"); strings.Contains(rest.rule, "bash") || !e.configured {
		e.fallback = ruling{action: rest.action, rule: rest.rule}
	}
	if r := tools.judge(complexTool); strings.Contains(r.rule, "bash/_") && r.action != gateway.Allow {
		e.complex = &r
	}
	// Naming commands permits the tool that runs them, unless a pattern names that too.
	if r := tools.judge(execTool); permits && !strings.Contains(r.rule, "exec") {
		tools.rules = slices.Insert(tools.rules, 0, toolRule{execTool, listed("", gateway.Allow, "bash/")})
	}
	e.configured = e.configured || permits
	return nil
}

// A shellTrial judges what a command line would do. It is a [shell.Observer].
type shellTrial struct {
	*trial
	fallback ruling
	// readsUnknown is the part that reads a file whose name is not known.
	readsUnknown string
}

func (t *trial) judgeShell(fallback ruling) {
	s := shellTrial{trial: t, fallback: fallback}
	command, isText := t.arg("command").(string)
	switch {
	case !isText:
		t.add(gateway.Deny, gateway.Cause{Rule: gateway.RuleBadCall, Reason: `exec/run needs its "command" as a string`, Arg: "command"})
		return
	case len(command) > shell.MaxBytes:
		t.add(gateway.Deny, gateway.Cause{Rule: gateway.RuleLimit, Reason: fmt.Sprintf("the command is %d bytes, over the limit of 1 MiB", len(command)), Arg: "command"})
		return
	}
	if r := t.rules.exec.complex; r != nil && strings.ContainsAny(command, "\r\n`;|&$(){}<>") {
		t.add(r.action, gateway.Cause{Rule: r.rule, Reason: r.reason("a command with shell syntax"), Arg: "command"})
	}
	// The line is still read as bash, since a deny may show.
	if name := t.arg("shell"); name != nil && !slices.Contains([]any{"", "sh", "bash", "zsh"}, any(fmt.Sprint(name))) {
		s.Doubt("", brief(fmt.Sprint(name))+" is a shell whose commands are not checked")
	}
	if env, _ := t.arg("env").(map[string]any); len(env) > 0 {
		s.Doubt("", "the call sets variables outside the command, which are not checked")
	}
	shell.Analyze(shell.Line{Source: command, Dir: s.startDir(), CDPath: t.machine.facts.CDPath, Mac: t.machine.facts.Mac, Disk: &t.machine.View}, &s)
	// Where no path rule asks about unknown names, the line may still spell one out.
	if s.readsUnknown != "" {
		t.protectFromText(command, "command", s.readsUnknown, t.machine.dir())
	}
}

func (s *shellTrial) startDir() string {
	m := s.machine
	cwd, isText := s.arg("cwd").(string)
	if !isText && s.arg("cwd") != nil {
		s.Doubt("", `the call's "cwd" is not a string`)
	}
	if cwd != "" {
		s.judgeAccess(disk.Access{Mode: disk.List, Path: m.ExpandHome(cwd), Dirs: []string{m.dir()}, Part: cwd}, "cwd")
	}
	return m.shellDir(cwd)
}

// ShellStart returns the folder in which a call of exec/run with this cwd argument
// is judged to start on the gate's machine, and the one that "~" stands for.
func (p *Policy) ShellStart(call gateway.Call, cwd string) (dir, home string) {
	m := newMachine(p.here, call)
	return m.shellDir(cwd), m.Home
}

func (m *machine) shellDir(cwd string) string {
	if cwd == "" {
		return m.dir()
	}
	return m.Join(m.dir(), m.ExpandHome(cwd))
}

func (s *shellTrial) Doubt(part, reason string) {
	s.add(min(s.fallback.action, gateway.Ask), gateway.Cause{Rule: ruleUnknown, Reason: brief(reason), Arg: "command", Part: part})
}

func (s *shellTrial) Variable(part, name string) {
	cause := gateway.Cause{Arg: "command", Part: part}
	switch {
	case strings.HasPrefix(name, "AIRLOCK_"):
		cause.Rule, cause.Reason = ruleProtected, "$"+brief(name)+" is one of Airlock's own settings"
	case s.rules.read != nil && s.rules.read.strict != nil && looksSecret(name):
		cause.Rule, cause.Reason = "secret-variable", "$"+brief(name)+" may hold a secret"
	default:
		return
	}
	s.add(gateway.Ask, cause)
}

func looksSecret(variable string) bool {
	return variable == "DATABASE_URL" || slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL", "_DSN", "_PAT"}, func(word string) bool {
		return strings.Contains(strings.ReplaceAll(variable, "PATH", ""), word)
	})
}

func (s *shellTrial) File(access disk.Access) {
	if access.Unknown && access.Mode == disk.Read || access.Dirs == nil {
		s.readsUnknown = cmp.Or(s.readsUnknown, access.Part)
	}
	s.judgeAccess(access, "command")
	if !access.Redirect || access.Mode != disk.Write || s.rules.write != nil {
		return
	}
	// With no write rules, a redirect is judged as the tool that does the same.
	r := s.rules.tools.judge("file/write")
	if !r.listed || !strings.Contains(r.rule, "file") {
		r = s.fallback
	}
	for _, dir := range startDirs(access) {
		place, err := s.machine.Resolve(s.machine.Join(dir, access.Path))
		cause := gateway.Cause{Rule: r.rule, Reason: r.reason("writing " + access.Path), Arg: "command", Part: access.Part}
		if err == nil && !access.Unknown {
			cause.Scope = s.machine.scopeOf(place, disk.Write)
		}
		s.add(r.action, cause)
	}
}

func (s *shellTrial) Command(c *shell.Command) {
	if s.denial != nil {
		return
	}
	s.protectFromCommand(c)
	home, hasUnknown := s.machine.Home, c.HasUnknown()
	var allowedBy *ruling
	var uncovered []shell.Risk
	asked, matched := false, false
	for _, rule := range s.rules.exec.index.Candidates(c) {
		switch {
		case rule.action == gateway.Allow:
			if ok, risks := rule.pattern.Allows(c, home); ok && allowedBy == nil {
				if matched, uncovered = true, risks; risks == nil {
					allowedBy = &rule.ruling
				}
			}
		case rule.pattern.Catches(c, home):
			asked = true
			s.report(c, rule.ruling, rule.reason(c.Title()), c.Part)
		case hasUnknown && rule.pattern.MayCatch(c):
			s.Doubt(c.Part, "once its arguments are known, "+c.Title()+" may fall under "+rule.rule)
		}
	}
	switch {
	case asked || c.Incidental && c.Risks == nil:
	case allowedBy != nil:
		s.report(c, *allowedBy, "every command in the line is allowed", c.Part)
	case matched:
		s.report(c, s.fallback, uncovered[0].Reason, uncovered[0].Part)
	case c.Risks != nil:
		s.report(c, s.fallback, c.Risks[0].Reason, c.Part)
	default:
		s.report(c, s.fallback, s.fallback.reason(c.Title()), c.Part)
	}
}

func (s *shellTrial) report(c *shell.Command, r ruling, reason, part string) {
	cause := gateway.Cause{Rule: r.rule, Reason: brief(reason), Arg: "command", Part: part}
	if r.action == gateway.Ask {
		cause.Scope = gateway.Scope{Kind: gateway.ScopeCommand, Value: c.Scope(s.rules.write != nil)}
	}
	s.add(r.action, cause)
}
