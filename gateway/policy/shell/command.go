package shell

import (
	"slices"
	"strings"
)

// A Command is one simple command that a line would run. One with no Words
// only sets Variables.
type Command struct {
	Part string
	// Variables holds each NAME=value that can change what runs.
	Variables []Word
	Words     []Word
	// Name is the program's name in lower case, without its folder.
	Name string
	// Incidental says that the command needs no allow of its own: it is a plain
	// wrapper, or what an allowed runner was told to run.
	Incidental bool
	// Risks are what the program's allow does not cover, those of Variables last.
	Risks []Risk
	// Opaque says that nothing is known of what the program does with its words.
	Opaque bool
	// Writes says that the program writes files that its words name.
	Writes bool

	arguments
	program *program
	// plain is Words without the harmless options before a subcommand.
	plain []Word
	// bare, if set, is plain without the options and patterns that only shape a listing.
	bare []Word
	// subcommands counts the operands that pick a subcommand.
	subcommands int
	// fed says that it gets input which its words do not show.
	fed bool
	// wrapped says that it is looked at only for the scope of its runner.
	wrapped bool
}

// A Risk is a part of a command that makes it write files or run programs.
type Risk struct {
	Part, Reason string
	// option is the option that a pattern must name to cover the risk, if any.
	option string
	runs   bool
}

// newCommand sorts words by the table of their program. It returns the command
// that a wrapper wraps as rest.
func newCommand(words []Word) (c *Command, rest []Word) {
	c = &Command{Words: words, plain: words, Name: programName(words[0].Text)}
	c.program, rest = lookup(c.Name), words[1:]
	if c.program.subcommands {
		rest = c.parseSubcommand(rest)
	}
	first := len(c.options)
	rest = c.parse(c.program, rest, c.program.wraps != 0)
	c.addRisks(c.options[first:])
	if c.onlyLists(c.options[first:]) {
		c.bare = c.plain[:1+c.subcommands]
	}
	c.spellOut(first)
	for _, word := range rest {
		c.operands = append(c.operands, operand{Word: word})
	}
	return c, rest
}

// onlyLists reports whether the options just shape what the bare command lists, as in "git branch -r --merged main".
func (c *Command) onlyLists(options []option) bool {
	return len(options) > 0 && c.Risks == nil && !c.HasUnknown() && (len(c.operands) == c.subcommands || c.has(selects)) &&
		!slices.ContainsFunc(options, func(o option) bool { return !o.listed || !o.has(shows) })
}

// spellOut puts the options from first on, and those that operands imply, in their plainest form.
func (c *Command) spellOut(first int) {
	p := c.program
	for i := first; i < len(c.options); i++ {
		if names := p.shorthands[c.options[i].name]; names != nil {
			c.options[i] = p.table[names[0]]
			for _, name := range names[1:] {
				c.options = append(c.options, p.table[name])
			}
		}
	}
	for _, o := range c.operands[c.subcommands:] {
		if o.Text != "" && p.implies[o.Text[0]] != "" {
			c.options = append(c.options, p.table[p.implies[o.Text[0]]])
		}
	}
}

func (c *Command) parseSubcommand(words []Word) (rest []Word) {
	parent := c.program
	rest = c.parse(parent, words, true)
	c.addRisks(c.options)
	if len(rest) == 0 {
		c.program = &program{scope: exact}
		return nil
	}
	name := rest[0]
	if name.Unknown {
		c.markWild(name)
	}
	afterUnlisted := slices.ContainsFunc(c.options, func(o option) bool { return !o.listed })
	c.program, name.Text = parent.subcommand(c.Name, name.Text)
	c.operands, c.subcommands = []operand{{name, afterUnlisted}}, 1
	if !afterUnlisted && c.Risks == nil {
		c.plain = slices.Concat(c.Words[:1], []Word{name}, rest[1:])
	}
	return rest[1:]
}

func (c *Command) addRisks(options []option) {
	for _, o := range options {
		risk := Risk{Part: o.part, option: o.name, runs: o.has(runs)}
		isKnown := o.value != nil && !o.value.Unknown
		switch {
		case isKnown && o.has(writesValue) && !o.has(runs) && o.value.Text == "/dev/null", isKnown && c.program.benign != nil && c.program.benign(o):
			continue
		case o.has(runs):
			risk.Reason = "can run other programs"
		case o.has(risky):
			risk.Reason = "writes files"
		case !o.listed && c.program.strict:
			risk.Reason, risk.runs = "is an option whose effect is not known", true
		default:
			continue
		}
		risk.Reason = c.Title() + " " + o.name + " " + risk.Reason
		c.Risks = append(c.Risks, risk)
	}
}

func isUnknown(w Word) bool { return w.Unknown }

// HasUnknown reports whether some word is not known until the command runs.
func (c *Command) HasUnknown() bool {
	return slices.ContainsFunc(c.Words, isUnknown) || slices.ContainsFunc(c.Variables, isUnknown)
}

// Title names the command briefly, as "git push".
func (c *Command) Title() string {
	if len(c.Words) == 0 {
		name, _, _ := strings.Cut(c.Variables[0].Text, "=")
		return "setting " + name
	}
	if c.subcommands > 0 {
		return c.Words[0].Text + " " + c.operands[0].Text
	}
	return c.Words[0].Text
}
