package shell

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// A use is what a program does with its operands.
type use uint8

const (
	opaque    use = iota // not known: any of them may be a file
	asText               // none is a file
	lists                // their names and sizes are shown
	reads                // and so, with a "deep" option, is all under them
	searches             // all under them is read
	revisions            // git's: a file, a revision, or revision:file
	writes               // and so, with a "deep" option, is all under them
	rewrites             // all under them is written
	copies               // the last is written, and the others are read
	moves                // all are written
)

// A wrapping is how a program runs the command in its operands.
type wrapping uint8

const (
	// transparent adds nothing to the command, so it needs no rule of its own.
	transparent wrapping = iota + 1
	// privileged needs a rule, and so does the command.
	privileged
	// runner needs a rule, which covers the command unless that is denied or asked for.
	runner
)

// A program is what is known about one program or subcommand.
type program struct {
	operands use
	// options is read by parseOptionTable. An unlisted option is taken to have
	// no value and no effect, unless strict makes it risky.
	options string
	strict  bool
	// benign reports whether a risky option does no harm with the value it has.
	benign func(option) bool
	// oneDash says that -abc is one option; optionsFirst, that none follows an operand.
	oneDash, optionsFirst bool
	// lead says that the first operand is a pattern, script or mode, and
	// plainLead whether that neither runs programs nor opens files.
	lead      bool
	plainLead func(string) bool
	// here says that no operand means the current folder.
	here bool
	// output says that a second operand is written.
	output bool
	// gitIgnore says that searches pass over what .gitignore lists.
	gitIgnore bool
	// filtersWith holds the options with which it still prints only whole lines of its input;
	// namesWith, those with which a "namesonly" option still prints only the names of its files.
	filtersWith, namesWith string
	// tracked says that, with no options, it prints the names that git tracks.
	tracked bool
	// followsLinks says that it reads what the links in a folder lead to.
	followsLinks bool
	// blind says that it writes files which its input names.
	blind bool
	// implies maps the first character of an operand to the option it stands for.
	implies map[byte]string
	// shorthands maps an option to the ones it stands for.
	shorthands map[string][]string
	// runsAfter is the operand that a command to run follows.
	runsAfter string

	// subcommands says that the first operand picks an entry such as "git push".
	// With inherits, the program's own options may also follow it.
	subcommands, inherits bool
	// aliasOf names the subcommand that this one is another name for.
	aliasOf string

	wraps wrapping
	// skip counts the operands before the wrapped command; joins says that
	// the rest are joined into a script.
	skip  int
	joins bool

	// scope counts the operands, after any subcommand, that a grant pins before
	// its "*". A negative scope pins every word.
	scope int
	// evaluates says that zsh reads some operands of this builtin as arithmetic.
	evaluates bool
	// doubt says why the program is never allowed.
	doubt string
	// handle replaces the usual reading of the operands.
	handle func(*invocation) outcome

	table     map[string]option
	spellings []string
	// calm says that no option makes it do more than read.
	calm     bool
	isListed bool
}

const exact = -1

// programs maps each name to a function that finishes its entry on first use.
// It is set in init only because the handlers refer back to it.
var programs func() map[string]func() *program

func init() {
	programs = sync.OnceValue(func() map[string]func() *program {
		byName := map[string]func() *program{}
		for _, table := range []map[string]program{readers(), writers(), wrappers(), builtins(), git(), tools()} {
			for names, p := range table {
				for name := range strings.SplitSeq(names, "|") {
					byName[name] = sync.OnceValue(func() *program { return finish(name, p) })
				}
			}
		}
		return byName
	})
}

func finish(name string, p program) *program {
	if parent, _, ok := strings.Cut(name, " "); ok && lookup(parent).inherits {
		p.options, p.oneDash = lookup(parent).options+" "+p.options, lookup(parent).oneDash
	}
	p.table, p.isListed = parseOptionTable(p.options), true
	p.spellings = slices.Sorted(maps.Keys(p.table))
	p.calm = p.operands >= asText && p.operands <= revisions && !p.output && p.plainLead == nil && !p.strict
	for _, o := range p.table {
		p.calm = p.calm && !o.has(risky|writesValue)
	}
	return &p
}

var unlisted program

func lookup(name string) *program {
	if entry, ok := programs()[name]; ok {
		return entry()
	}
	// python3.12 is python.
	if entry, ok := programs()[strings.TrimRight(name, "0123456789.")]; ok {
		return entry()
	}
	return &unlisted
}

// subcommand returns the entry for "parent name", and the subcommand's usual name.
func (p *program) subcommand(parent, name string) (*program, string) {
	entry, ok := programs()[parent+" "+name]
	switch {
	case ok && entry().aliasOf != "":
		return p.subcommand(parent, entry().aliasOf)
	case ok:
		return entry(), name
	case p.inherits:
		return &program{table: p.table, spellings: p.spellings, oneDash: p.oneDash, scope: p.scope, isListed: true}, name
	}
	return &program{scope: p.scope, isListed: true}, name
}

// programName is the name that a deny knows a program by, wherever it lies and
// however a case-blind file system lets it be spelled.
func programName(text string) string {
	name := strings.ToLower(text[strings.LastIndexAny(text, `/\`)+1:])
	return strings.TrimPrefix(strings.TrimSuffix(name, ".exe"), "=") // zsh expands =ls to its path
}

// systemName returns the name that an allow knows a program by: without its
// folder only if that is one of the system's.
func systemName(text string) string {
	switch dir, name := path.Split(text); dir {
	case "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/opt/homebrew/bin/":
		return name
	}
	return text
}
