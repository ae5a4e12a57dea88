package shell

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// A glimpse passes on only the commands, and as ones that need no allow: a deny
// or an ask can catch them, and nothing else comes of a wrong guess.
type glimpse struct{ observer Observer }

func (g glimpse) Command(c *Command) {
	if len(c.Words) > 0 {
		c.Incidental, c.Risks, c.Variables = true, nil, nil
		g.observer.Command(c)
	}
}

func (glimpse) File(disk.Access)     {}
func (glimpse) Doubt(_, _ string)    {}
func (glimpse) Variable(_, _ string) {}

// glance looks at text that some program may run as a command.
func (a *analyzer) glance(text Word) {
	if text.Unknown && text.known() == "" {
		return
	}
	defer func(observer Observer) { a.Observer = observer }(a.Observer)
	a.Observer = glimpse{a.Observer}
	a.script(text, state{})
}

var namesProgram = nameSet(`*PAGER *EDITOR VISUAL BROWSER *ASKPASS GIT_SSH GIT_SSH_COMMAND GIT_EXTERNAL_DIFF SHELL CC CXX`)

// glanceAtVariables looks at the commands in variables such as PAGER.
func (a *analyzer) glanceAtVariables(variables []Word) {
	for _, variable := range variables {
		if name, _, _ := strings.Cut(variable.Text, "="); namesProgram(name) {
			a.glance(variable.from(len(name) + 1))
		}
	}
}

// glanceAtArguments looks at the commands that the program is told to run.
func (inv *invocation) glanceAtArguments() {
	c := inv.c
	for _, o := range c.options {
		if o.value == nil || !o.has(runs) || o.has(scriptValue) {
			continue
		}
		command := *o.value
		if key, value, ok := strings.Cut(command.Text, "="); ok && o.has(setsKey) {
			if command.Text = strings.TrimPrefix(value, "!"); command.Text == value && strings.HasPrefix(key, "alias.") {
				command.Text = c.Name + " " + value
			}
		}
		inv.glance(command)
	}
	// git keeps a program for each subcommand.
	if verb, ok := strings.CutPrefix(c.Name, "git-"); ok {
		inv.glance(join(slices.Concat([]Word{{Text: "git"}, {Text: verb}}, c.Words[1:]), c.Part))
	}
	if at := slices.IndexFunc(c.Words, func(w Word) bool { return w.Text == c.program.runsAfter }); c.program.runsAfter != "" && at >= 0 {
		rest := c.Words[at+1:]
		for len(rest) > 0 && strings.HasPrefix(rest[0].Text, "-") {
			rest = rest[1:]
		}
		inv.glance(join(rest, c.Part))
	}
}
