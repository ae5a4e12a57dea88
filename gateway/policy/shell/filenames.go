package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxBraceBytes = 1024
	maxBraceWords = 1024
)

// braces expands {a,b} and {1..3}. It gives the word back if they are too many.
func (a *analyzer) braces(word *syntax.Word) (variants []*syntax.Word, complete bool) {
	whole := []*syntax.Word{word}
	if !slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return ok && strings.Contains(lit.Value, "{")
	}) {
		return whole, true
	}
	size := len(a.text(word))
	// bash expands braces first, so that in $a{b,c} they lengthen the name.
	if size > maxBraceBytes || slices.ContainsFunc(word.Parts[:len(word.Parts)-1], func(part syntax.WordPart) bool {
		p, ok := part.(*syntax.ParamExp)
		return ok && p.Short && !strings.HasPrefix(a.source[min(int(p.End().Offset()), len(a.source)):], "/")
	}) {
		return whole, false
	}
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	if !syntax.SplitBraces(split) {
		return whole, true
	}
	for variant, err := range expand.BracesSeq(&expand.Config{}, split) {
		if err != nil || len(variants) == maxBraceWords || !a.spend(size) {
			return whole, false
		}
		variants = append(variants, variant)
	}
	return variants, true
}

func (a *analyzer) glob(word Word, glob string, dirs []string) []Word {
	if a.line.Disk.IsAbs(word.Text) {
		dirs = []string{""}
	}
	var matches []Word
	failed := word.Unknown || dirs == nil || !a.spend(64*workPerStep)
	for _, dir := range dirs {
		if failed {
			break
		}
		names, err := a.line.Disk.Glob(dir, glob)
		if failed = err != nil; len(names) == 0 {
			names = []string{word.Text}
		}
		for _, name := range names {
			// A name that reads as an option could hide, or be hidden by, its neighbours.
			failed = failed || !a.spend(len(name)) || name[0] == '-' && name != word.Text
			matches = append(matches, Word{Text: name, Part: word.Part, globbed: true})
		}
	}
	if !failed {
		return matches
	}
	wild := strings.IndexAny(word.Text, "*?[")
	word.Text, word.Unknown, word.splits = word.Text[:wild]+gap+word.Text[wild:], true, true
	return []Word{word}
}

// addTilde expands a leading "~", and returns the parts that are left.
func (a *analyzer) addTilde(b *builder, parts []syntax.WordPart) []syntax.WordPart {
	// Brace expansion leaves one run of text in several parts.
	var start strings.Builder
	literals := 0
	for ; literals < len(parts); literals++ {
		lit, ok := parts[literals].(*syntax.Lit)
		if !ok || start.Len() == 0 && lit.Value != "" && lit.Value[0] != '~' {
			break
		}
		start.WriteString(lit.Value)
	}
	if start.Len() == 0 {
		return parts
	}
	user, _, hasSlash := strings.Cut(start.String(), "/")
	if user == "~" && a.line.Disk.Home != "" && (hasSlash || literals == len(parts)) {
		b.addText(a.line.Disk.Home)
	} else {
		b.addGap(inQuotes)
	}
	return append([]syntax.WordPart{&syntax.Lit{Value: start.String()[len(user):]}}, parts[literals:]...)
}
