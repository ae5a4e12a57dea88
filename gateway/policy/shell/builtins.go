package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/gateway/policy/disk"
)

func builtins() map[string]program {
	return map[string]program{
		"cd|pushd|chdir":        {operands: lists, options: "-P:mode", handle: changeDir},
		"popd":                  {operands: asText, handle: changeDir},
		"break|continue":        {operands: asText, evaluates: true, handle: leaveLoop},
		"test|[":                {operands: asText, optionsFirst: true, evaluates: true, handle: testCommand},
		"read":                  {operands: asText, strict: true, evaluates: true, options: "-r -s -d= -n= -N= -p= -t=", handle: readInto},
		"unset":                 {operands: asText, strict: true, options: "-v", handle: readInto},
		"printf":                {operands: asText, optionsFirst: true, evaluates: true, options: "-v=:mode:runs", handle: printf},
		"echo|:|true|false|pwd": {operands: asText},
		"exit|return|shift":     {operands: asText, evaluates: true},
		"source|.":              {scope: exact, handle: sourceFile},
		"set":                   {operands: asText, scope: exact, options: "-k:runs -a:runs -o=", handle: shellOptions},
		"trap":                  {wraps: privileged, joins: true, doubt: "runs a command later"},
		"alias|shopt|setopt|unsetopt|emulate|enable|disable|hash|autoload|zmodload|bind|complete|compgen|fc": {
			doubt: "can change what later commands run",
		},
		// These reach the table only where the parser did not see them, as in "command export".
		"mapfile|readarray|getopts|let|export|declare|typeset|local|readonly|print": {
			doubt: "sets variables in a way that is not checked",
		},
		"wait": {operands: asText, options: "-p=:runs"},
	}
}

func changeDir(inv *invocation) outcome {
	c, moved := inv.c, inv.in
	target := unknown(c.Part)
	switch {
	case len(c.operands) == 1 && c.Name != "popd" && c.operands[0].Text != "-" && !strings.HasPrefix(c.operands[0].Text, "+"):
		target = c.operands[0].Word
	case len(c.Words) == 1 && c.Name == "cd" && inv.line.Disk.Home != "":
		target = Word{Text: inv.line.Disk.Home, Part: c.Part}
	}
	if first, _, _ := strings.Cut(target.Text, "/"); inv.line.CDPath && first != "" && first != "." && first != ".." {
		target = unknown(target.Part)
	}
	moved.dirs = inv.enterDir(inv.in.dirs, target, !c.has(mode))
	// A client that keeps its shell would start the next call from there.
	if moved.dirs == nil {
		target.Unknown, target.found = true, nil
		inv.use(target, disk.List)
	}
	for _, dir := range moved.dirs {
		inv.access(Word{Text: dir, Part: target.Part}, []string{""}, disk.Access{Mode: disk.List})
	}
	if c.Words[0].Text != "cd" || c.wild != nil {
		return always(merge(inv.in, moved))
	}
	return outcome{ok: moved, failed: inv.in}
}

// enterDir returns the folders that changing to target may lead to. The shell's
// own cd drops "name/.." without following the name, where it can.
func (a *analyzer) enterDir(dirs []string, target Word, logical bool) []string {
	view := a.line.Disk
	if view.IsAbs(view.Slashed(target.Text)) {
		dirs = []string{""}
	}
	if target.Unknown || dirs == nil {
		return nil
	}
	var entered []string
	for _, dir := range dirs {
		joined := view.Join(dir, target.Text)
		if len(joined) > disk.MaxPathBytes || !a.spend(len(joined)) {
			return nil
		}
		clean := path.Clean(joined)
		physical, err := view.Resolve(joined)
		if asWritten, _ := view.Resolve(clean); asWritten.Path == physical.Path && logical {
			joined = clean
		} else if logical {
			entered = append(entered, clean)
		} else if err == nil {
			joined = physical.Path
		}
		entered = append(entered, joined)
	}
	return union(nil, entered)
}

func leaveLoop(inv *invocation) outcome {
	inv.c.Incidental = inv.c.Incidental || inv.c.isSystem()
	inv.escapes = append(inv.escapes, inv.in)
	return always(inv.in)
}

func testCommand(inv *invocation) outcome {
	words := inv.c.Words
	for i := 1; i < len(words); i++ {
		previous, word := words[i-1], words[i]
		mayBeV := previous.Text == "-v" || previous.Text == "-R" || previous.Unknown && !previous.number
		if word.splits || mayBeV && (word.Unknown || strings.Contains(word.Text, "[")) {
			inv.Doubt(inv.c.Part, subscriptDoubt)
		}
		if isFileTest(previous.Text) {
			inv.use(word, disk.List)
		}
	}
	return always(inv.in)
}

func readInto(inv *invocation) outcome {
	out := inv.in
	for _, name := range inv.c.operands {
		out = inv.forget(name.Word, out)
	}
	return always(out)
}

func printf(inv *invocation) outcome {
	if operands := inv.c.operands; len(operands) > 1 {
		format := operands[0]
		sets := slices.ContainsFunc(strings.Split(format.Text, "%")[1:], func(verb string) bool {
			return strings.HasPrefix(strings.TrimLeft(verb, "0123456789.*$#'+- hjlLtz"), "n")
		})
		if sets || format.Unknown {
			inv.Doubt(format.Part, "this format may hold %n, which sets a variable")
		}
	}
	if o, ok := inv.c.find(mode); ok && o.value != nil {
		return always(inv.forget(*o.value, inv.in))
	}
	return always(inv.in)
}

// forget notes that a builtin sets the variable name to something unknown.
func (inv *invocation) forget(name Word, in state) state {
	if !syntax.ValidName(name.Text) {
		inv.Doubt(name.Part, subscriptDoubt)
		return in
	}
	inv.setsVariable(name.Text, unknown(name.Part), false)
	return in.without(name.Text)
}

func sourceFile(inv *invocation) outcome {
	if slices.ContainsFunc(inv.c.operands, func(o operand) bool { return isDevice(o.Text, disk.Read) }) {
		inv.Doubt(inv.c.Part, scriptFromInput)
	}
	return always(state{dirs: inv.in.dirs, input: inv.in.input})
}

// shellOptions doubts the values of -o that change how a script is read.
func shellOptions(inv *invocation) outcome {
	for _, o := range inv.c.options {
		if o.name == "-o" && o.value != nil && !slices.Contains([]string{"pipefail", "errexit", "nounset", "xtrace"}, o.value.Text) {
			inv.Doubt(o.value.Part, "this shell option can change what later commands do")
		}
	}
	return always(inv.in)
}
