package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// An invocation is a command being worked out.
type invocation struct {
	*analyzer
	c *Command
	// in is the state it starts in; dirs are where its own options move it to.
	in   state
	dirs []string
	// rest is the command that a wrapper wraps.
	rest []Word
}

// A setting is what a command gets from the line and the wrappers around it.
type setting struct {
	part       string
	variables  []Word
	incidental bool
}

func (a *analyzer) call(call *syntax.CallExpr, in state) outcome {
	words, around := a.fields(call.Args, in), setting{part: a.part(call)}
	for _, assign := range call.Assigns {
		name, value := assign.Name.Value, a.assigned(assign, in)
		if len(words) == 0 {
			a.setsVariable(name, value, false)
			in = in.with(name, value)
			continue
		}
		if name != "IFS" || words[0].Text != "read" { // there it only says how to split the line
			around.variables = append(around.variables, assignment(name, value, true)...)
		}
		in = in.without(name)
	}
	return a.run(words, around, in)
}

func (a *analyzer) run(words []Word, around setting, in state) outcome {
	if len(words) == 0 || !a.enter() {
		return always(in)
	}
	defer a.leave()
	if !a.spend(len(words) * workPerStep) {
		return always(in)
	}
	if words[0].Unknown || words[0].globbed {
		a.Doubt(around.part, "the program is not known until the command runs")
		if words[0].Unknown && len(words) > 1 && words[0].splits {
			around.incidental = true
			a.run(words[1:], around, in) // an empty variable leaves the next word to run
		}
	}
	c, rest := newCommand(words)
	c.Part, c.Variables, c.Incidental = around.part, around.variables, around.incidental
	c.fed = in.input.fed || slices.ContainsFunc(words, func(w Word) bool { return w.Text == stream })
	c.Opaque = c.program.operands == opaque && c.program.wraps != transparent || !c.isSystem()
	inv := &invocation{analyzer: a, c: c, in: in, dirs: in.dirs, rest: rest}
	out := inv.workOut()
	a.report(c)
	return out
}

// isSystem reports whether the program is the one that the table describes.
func (c *Command) isSystem() bool { return systemName(c.Words[0].Text) == c.Name }

func (a *analyzer) report(c *Command) {
	for _, variable := range c.Variables {
		name, _, _ := strings.Cut(variable.Text, "=")
		c.Risks = append(c.Risks, Risk{Part: variable.Part, Reason: name + " can change what runs", option: variable.Text})
		if variable.Unknown {
			a.Doubt(variable.Part, name+" can change what runs, and its value is not known")
		}
	}
	a.glanceAtVariables(c.Variables)
	a.Command(c)
}

func (inv *invocation) workOut() outcome {
	c, p := inv.c, inv.c.program
	if p.doubt != "" {
		inv.Doubt(c.Part, c.Name+" "+p.doubt)
	}
	if c.wild != nil && !p.calm {
		inv.Doubt(c.wild.Part, unknownOption(c.Name))
	}
	if !p.calm && slices.ContainsFunc(c.Words, func(w Word) bool { return w.found != nil && w.found.filter.Splitters != "" }) {
		inv.Doubt(c.Part, "a file's name may be split into options of "+c.Name+": use find -print0 and xargs -0")
	}
	if p.evaluates && slices.ContainsFunc(c.Words, func(w Word) bool { return hasLiveSubscript(w.Text) }) {
		inv.Doubt(c.Part, subscriptDoubt)
	}
	inv.optionEffects()
	inv.glanceAtArguments()
	if c.Opaque {
		inv.mentions()
	}
	switch {
	case p.handle != nil:
		return p.handle(inv)
	case p.wraps != 0:
		return inv.wrap(inv.rest)
	}
	files := inv.files()
	inv.operandEffects(files)
	out := always(inv.in)
	out.found = inv.printedNames(files)
	return out
}

func unknownOption(program string) string {
	return "an argument of " + program + " is not known until it runs, and may be any option"
}

// mentions reports all that an opaque program may take for a path.
func (inv *invocation) mentions() {
	c := inv.c
	inv.use(inv.here(), disk.List)
	if strings.Contains(systemName(c.Words[0].Text), "/") {
		inv.use(c.Words[0], disk.List)
	}
	for _, o := range c.operands[c.subcommands:] {
		if c.program.wraps == 0 || c.program.wraps == runner {
			inv.use(o.Word, disk.Mention)
		}
	}
	for _, word := range c.Words[1:] {
		// -I/usr/include
		if i := strings.IndexAny(word.known(), "/.~"); i == len("-I") && word.Text[0] == '-' && !c.program.table[word.Text[:i]].listed {
			inv.use(word.from(i), disk.Mention)
		}
	}
	if text := inv.in.input.text; text != nil && (!c.program.isListed || c.program.scope < 0 || c.program.scope == moduleScope) {
		inv.use(*text, disk.Mention)
	}
}

// here stands for the folder that the command works in.
func (inv *invocation) here() Word { return Word{Text: ".", Part: inv.c.Part} }

func (inv *invocation) use(word Word, mode disk.Mode) { inv.useTree(word, mode, nil) }

func (inv *invocation) useTree(word Word, mode disk.Mode, tree *disk.Filter) {
	inv.c.Writes = inv.c.Writes || mode == disk.Write
	inv.access(word, inv.dirs, disk.Access{Mode: mode, Tree: tree})
}

func (inv *invocation) optionEffects() {
	for _, o := range inv.c.options {
		if o.value == nil {
			continue
		}
		switch value := *o.value; {
		case o.has(movesDir):
			inv.use(value, disk.List)
			inv.dirs = inv.enterDir(inv.dirs, value, false)
		case o.has(readsValue):
			inv.use(value, disk.Read)
		case o.has(readsRevision):
			inv.readAfterColon(value)
		case o.has(writesValue):
			inv.use(value, disk.Write)
		case o.has(namesFiles):
			inv.use(value, disk.Read)
			inv.use(unknown(o.part), disk.Read)
		case o.has(scriptValue):
			inv.script(value, state{dirs: inv.dirs, input: input{fed: true}})
		case o.has(mentionsValue|runs) || !o.listed && inv.c.program.operands != asText:
			inv.use(value, disk.Mention)
		}
	}
}

// wrap works out the command that a wrapper runs.
func (inv *invocation) wrap(words []Word) outcome {
	c, p := inv.c, inv.c.program
	for _, skipped := range words[:min(p.skip, len(words))] {
		if skipped.splits || skipped.Unknown && !skipped.number {
			inv.Doubt(skipped.Part, "an argument of "+c.Name+" is not known until it runs")
		}
	}
	if words = words[min(p.skip, len(words)):]; len(words) == 0 || c.has(mode) {
		return always(inv.in)
	}
	around, inner := setting{part: c.Part, incidental: c.Incidental || p.wraps == runner}, inv.in
	inner.dirs = inv.dirs
	if c.Name == "env" || c.Name == "sudo" {
		if words[0].Text == "-" { // the old spelling of -i
			words = words[1:]
		}
		for len(words) > 0 && strings.Contains(words[0].known(), "=") && !words[0].splits {
			name, _, _ := strings.Cut(words[0].Text, "=")
			around.variables = append(around.variables, assignment(name, words[0].from(len(name)+1), true)...)
			words = words[1:]
		}
		if len(words) == 0 {
			return always(inv.in)
		}
	}
	if inv.passThrough() && !p.joins {
		around.variables, c.Variables = append(around.variables, c.Variables...), nil
	}
	var out outcome
	if p.joins {
		out = inv.script(join(words, c.Part), inner)
	} else {
		out = inv.run(words, around, inner)
	}
	// Only some wrappers run cd in the shell itself.
	return always(merge(inv.in, out.either()))
}

// passThrough spares a transparent wrapper a rule of its own.
func (inv *invocation) passThrough() bool {
	c := inv.c
	passes := c.program.wraps == transparent && c.isSystem()
	c.Incidental = c.Incidental || passes
	return passes
}

func join(words []Word, part string) Word {
	if len(words) == 1 {
		return words[0]
	}
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return Word{Text: strings.Join(texts, " "), Part: part, Unknown: slices.ContainsFunc(words, isUnknown)}
}
