package shell

import (
	"slices"
	"strings"
	"unicode"
)

// A person must be able to read a scope before granting it.
const maxScopeBytes = 300

// Scope returns the pattern to grant for commands like c, or "" if there is
// none. A grant covers the commands whose own Scope is the very same text.
// Unless pathsJudged, a command that writes is pinned to its words.
func (c *Command) Scope(pathsJudged bool) string {
	if words, ok := c.prefix(); ok && (pathsJudged || !c.Writes) {
		return spell(slices.Concat(c.Variables, words), " *")
	}
	if c.fed || c.HasUnknown() {
		return ""
	}
	return spell(slices.Concat(c.Variables, c.Words), "")
}

// prefix returns the words that say what kind of thing c does, if there are such.
func (c *Command) prefix() (words []Word, ok bool) {
	if len(c.Words) == 0 || c.has(grave) || c.wild != nil {
		return nil, false
	}
	if words, ok = c.leadingWords(); !ok {
		return nil, false
	}
	for _, risk := range c.Risks[:len(c.Risks)-len(c.Variables)] {
		if risk.runs || risk.option == "" {
			return nil, false
		}
		if !slices.ContainsFunc(words, func(w Word) bool { return w.Text == risk.option }) {
			words = append(words, Word{Text: risk.option})
		}
	}
	return words, true
}

func (c *Command) leadingWords() (words []Word, ok bool) {
	pinned := 1 + c.subcommands + c.program.scope
	switch {
	case c.program.scope == exact:
		pinned = 2 + c.subcommands
		ok = len(c.plain) >= pinned && c.program.table[c.plain[pinned-1].Text].has(kind)
		return slices.Clone(c.plain[:min(pinned, len(c.plain))]), ok
	case c.program.wraps == runner:
		// "uv run python x" must not grant "uv run python *".
		at := len(c.plain) - (len(c.operands) - c.subcommands)
		if at == len(c.plain) || c.wrapped {
			return nil, false
		}
		inner, _ := newCommand(c.plain[at:])
		inner.fed, inner.wrapped = c.fed, true
		words, ok = inner.prefix()
		return slices.Concat(c.plain[:at], words), ok && inner.program.operands < writes
	case c.program.scope == moduleScope:
		ok = len(c.plain) >= 3 && c.plain[1].Text == "-m" && isTestModule(c.plain[2].Text)
		return slices.Clone(c.plain[:min(3, len(c.plain))]), ok
	case !c.program.isListed && c.fed:
		return nil, false
	case !c.program.isListed:
		pinned = 2 // a guess that the first word is a subcommand
	}
	if len(c.plain) < pinned || slices.ContainsFunc(c.plain[1:pinned], func(w Word) bool { return !isSubcommandLike(w.Text) }) {
		return nil, false
	}
	return slices.Clone(c.plain[:pinned]), true
}

// moduleScope pins an interpreter to its words, but for "python -m pytest *" and the like.
const moduleScope = 100

var isTestModule = nameSet("pytest unittest mypy ruff flake8 pylint black isort")

func isSubcommandLike(text string) bool {
	return text != "" && unicode.IsLower(rune(text[0])) && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLower(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_:", r)
	})
}

// spell writes words as a pattern that matches only them.
func spell(words []Word, suffix string) string {
	var spelled []string
	size := 0
	for _, word := range words {
		text := word.Text
		if size += len(text) + 1; word.Unknown || size > maxScopeBytes || strings.ContainsFunc(text, unicode.IsControl) {
			return ""
		}
		if text == "" || strings.ContainsAny(text, " '\"\\*?[]{}$`|&;<>()#~!") {
			text = "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
		}
		spelled = append(spelled, text)
	}
	return strings.Join(spelled, " ") + suffix
}
