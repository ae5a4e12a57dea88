package shell

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// star stands for an unquoted "*" in a pattern's words.
const star = "\x00"

// A Pattern matches one simple command. A final "*" stands for any further
// words, and any other for any text within one word.
type Pattern struct {
	variables []string
	words     []string
	open      bool // it ends in "*"
	// parsed holds the words as the program would read them.
	parsed *Command
}

// ParsePattern reads a pattern such as "git push --force *".
func ParsePattern(text string) (*Pattern, error) {
	errNotSimple := fmt.Errorf(`%q is not one simple command: write each command of a pipe or list as its own pattern, such as "git log *", and quote any | & ; < > $ that is plain text`, text)
	var p Pattern
	var words []Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return nil, errNotSimple
		}
		literal, ok := patternWord(word.Parts, unquoted)
		if !ok {
			return nil, errNotSimple
		}
		if name, _, ok := strings.Cut(literal, "="); ok && p.words == nil && syntax.ValidName(name) {
			p.variables = append(p.variables, literal)
			continue
		}
		p.words, words = append(p.words, literal), append(words, Word{Text: literal})
	}
	if p.words == nil && p.variables == nil {
		return nil, errors.New(`a command pattern is empty: write one such as "git status *"`)
	}
	if last := len(p.words) - 1; last >= 0 && strings.HasSuffix(p.words[last], star) {
		// "git log*", as a prefix, goes on past its last word too.
		if p.open = true; p.words[last] == star {
			p.words, words = p.words[:last], words[:last]
		}
	}
	if len(words) > 0 {
		p.parsed, _ = newCommand(words)
	}
	return &p, nil
}

func patternWord(parts []syntax.WordPart, q quoting) (text string, ok bool) {
	var b builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			value := p.Value
			if q == unquoted {
				value = strings.NewReplacer(`\\`, `\\`, `\*`, `\*`, "*", star).Replace(value)
			}
			b.addLiteral(value, q)
		case *syntax.SglQuoted:
			b.addText(p.Value)
		case *syntax.DblQuoted:
			inner, ok := patternWord(p.Parts, inQuotes)
			if !ok {
				return "", false
			}
			b.addText(inner)
		default:
			return "", false
		}
	}
	return b.word("").Text, true
}

// Wildcard reports whether text fits a pattern in which each wild stands for any text.
func Wildcard(pattern, wild, text string) bool {
	prefix, pattern, hasWild := strings.Cut(pattern, wild)
	text, ok := strings.CutPrefix(text, prefix)
	if !hasWild || !ok {
		return ok && text == ""
	}
	for {
		piece, rest, more := strings.Cut(pattern, wild)
		if !more {
			return strings.HasSuffix(text, piece)
		}
		if _, text, ok = strings.Cut(text, piece); !ok {
			return false
		}
		pattern = rest
	}
}

func fits(pattern, text, home string) bool {
	if home != "" && (pattern == "~" || strings.HasPrefix(pattern, "~/")) {
		pattern = home + pattern[1:]
	}
	return Wildcard(pattern, star, text)
}

// Allows reports whether c has the pattern's words, in order. It also returns
// the risks of c that the pattern does not name, and so does not cover.
func (p *Pattern) Allows(c *Command, home string) (matched bool, uncovered []Risk) {
	if !p.hasWords(c.Words, home) && !p.hasWords(c.plain, home) && (c.bare == nil || !p.hasWords(c.bare, home)) {
		return false, nil
	}
	isExact := !p.open && !slices.ContainsFunc(p.words, func(w string) bool { return strings.Contains(w, star) })
	variables := len(c.Risks) - len(c.Variables)
	for i, risk := range c.Risks {
		var named bool
		if i >= variables {
			named = slices.ContainsFunc(p.variables, func(v string) bool { return fits(v, risk.option, "") })
		} else {
			named = isExact || p.parsed != nil && p.namesOption(c, risk.option)
		}
		if !named {
			uncovered = append(uncovered, risk)
		}
	}
	return true, uncovered
}

// namesOption reports whether the pattern has the option. Where it also gives a
// value, it covers only its own uses: "git -c color.ui=never *" allows no second -c.
func (p *Pattern) namesOption(c *Command, name string) bool {
	count := func(options []option) (uses, values int) {
		for _, o := range options {
			if o.name == name {
				if uses++; o.value != nil {
					values++
				}
			}
		}
		return uses, values
	}
	named, values := count(p.parsed.options)
	if named == 0 || values == 0 {
		return named > 0
	}
	used, _ := count(c.options)
	return used <= named
}

func (p *Pattern) hasWords(words []Word, home string) bool {
	if len(words) < len(p.words) || len(words) > len(p.words) && !p.open {
		return false
	}
	for i, pattern := range p.words {
		word := words[i]
		if word.splits || word.Unknown && pattern != star {
			return false
		}
		// "scripts/*" does not cover "scripts/../x".
		if strings.Contains(pattern, star) && pattern != star && slices.Contains(strings.Split(word.Text, "/"), "..") {
			return false
		}
		if !fits(pattern, word.Text, home) && (i > 0 || !fits(pattern, systemName(word.Text), home)) {
			return false
		}
	}
	return true
}

// Catches reports whether c is what the pattern describes, in any spelling: by
// any path, with options in any order or form, and with further options.
func (p *Pattern) Catches(c *Command, home string) bool {
	for _, variable := range p.variables {
		if !slices.ContainsFunc(c.Variables, func(w Word) bool { return fits(variable, w.Text, "") }) {
			return false
		}
	}
	if p.parsed == nil {
		return p.variables != nil || !c.Incidental
	}
	if len(c.Words) == 0 || !fits(p.parsed.Name, c.Name, "") {
		return false
	}
	return p.hasWords(c.Words, home) || p.hasOptions(c, home) && p.hasOperands(c, home)
}

// MayCatch reports whether the words of c that are not known yet could make the pattern catch it.
func (p *Pattern) MayCatch(c *Command) bool {
	if p.parsed == nil || !fits(p.parsed.Name, c.Name, "") ||
		p.parsed.subcommands > 0 && c.subcommands > 0 && !c.operands[0].Unknown && !fits(p.parsed.operands[0].Text, c.operands[0].Text, "") {
		return false
	}
	if c.wild != nil {
		return true
	}
	for _, want := range p.parsed.options {
		if !slices.ContainsFunc(c.options, func(o option) bool { return o.spells(want) }) {
			return false
		}
	}
	return slices.ContainsFunc(c.operands, func(o operand) bool { return o.Unknown }) && len(p.parsed.operands) > p.parsed.subcommands ||
		slices.ContainsFunc(c.options, func(o option) bool {
			return o.value != nil && o.value.Unknown && slices.ContainsFunc(p.parsed.options, o.spells)
		})
}

func (o option) spells(want option) bool {
	isAbbreviation := !o.listed && len(o.name) > len("--") && strings.HasPrefix(o.name, "--") && strings.HasPrefix(want.name, o.name)
	return fits(want.name, o.name, "") || isAbbreviation
}

func (p *Pattern) hasOptions(c *Command, home string) bool {
	for _, want := range p.parsed.options {
		if want.name == "-"+star {
			continue // what is left of "-rf*"
		}
		if !slices.ContainsFunc(c.options, func(o option) bool {
			if !o.spells(want) || want.value == nil {
				return o.spells(want)
			}
			if o.value == nil {
				return c.mentions(want.value.Text, home)
			}
			return fitsOperand(strings.ToLower(want.value.Text), strings.ToLower(o.value.Text), strings.ToLower(home))
		}) {
			return false
		}
	}
	return true
}

func fitsOperand(pattern, text, home string) bool {
	return fits(pattern, text, home) || text != "" && fits(path.Clean(pattern), path.Clean(text), home)
}

// mentions reports whether any operand or option value of c fits pattern.
func (c *Command) mentions(pattern, home string) bool {
	return slices.ContainsFunc(c.operands, func(o operand) bool { return fitsOperand(pattern, o.Text, home) }) ||
		slices.ContainsFunc(c.options, func(o option) bool { return o.value != nil && fitsOperand(pattern, o.value.Text, home) })
}

func (p *Pattern) hasOperands(c *Command, home string) bool {
	rest, anyOrder := c.operands, false
	for i, want := range p.parsed.operands {
		// A program that works on files takes them in any order.
		anyOrder = i >= p.parsed.subcommands && c.program.operands > asText
		if anyOrder || want.afterUnlisted {
			if !c.mentions(want.Text, home) {
				return false
			}
			if len(rest) > 0 && fitsOperand(want.Text, rest[0].Text, home) {
				rest = rest[1:]
			}
			continue
		}
		for len(rest) > 0 && rest[0].afterUnlisted && !fitsOperand(want.Text, rest[0].Text, home) {
			rest = rest[1:]
		}
		if len(rest) == 0 || !fitsOperand(want.Text, rest[0].Text, home) {
			return false
		}
		rest = rest[1:]
	}
	return p.open || anyOrder || !slices.ContainsFunc(rest, func(o operand) bool { return !o.afterUnlisted })
}
