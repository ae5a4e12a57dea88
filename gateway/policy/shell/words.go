package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// gap stands in a word's text for what is not known. It is itself shell syntax
// for something unknown, so a script with gaps can still be parsed.
const gap = "${_}"

// A Word is one argument, after quotes, variables, braces and globs.
type Word struct {
	Text string
	// Part is the text in the line that the word came from.
	Part string
	// Unknown says that Text has gaps.
	Unknown bool

	splits    bool   // it may become any number of words
	number    bool   // it is unknown, but a number
	inherited bool   // it holds a variable that the line did not set
	globbed   bool   // it is one match of a glob
	commit    bool   // it is unknown, but a commit's hash or a range from one
	found     *found // it is a name that find came upon
}

func unknown(part string) Word { return Word{Text: gap, Part: part, Unknown: true} }

// known returns the text before the first gap.
func (w Word) known() string {
	if !w.Unknown {
		return w.Text
	}
	text, _, _ := strings.Cut(w.Text, gap)
	return text
}

// from returns the word without its first n bytes.
func (w Word) from(n int) Word {
	w.Text = w.Text[n:]
	return w
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// A quoting lists the characters that a backslash quotes in some place.
type quoting string

const (
	unquoted  quoting = ""
	inQuotes  quoting = "$`\\\""
	inHeredoc quoting = "$`\\"
)

// A builder gathers one word.
type builder struct {
	escaped                     strings.Builder // a glob, in which quoted characters have a backslash
	isGlob, quoted, inherited   bool
	gaps, numberGaps, splitGaps int
	// commit and found say what the last gap holds.
	commit bool
	found  *found
}

func (b *builder) addText(text string) { b.escaped.WriteString(pattern.QuoteMeta(text, 0)) }

func (b *builder) addGap(q quoting) {
	b.addText(gap)
	if b.gaps++; q == unquoted {
		b.splitGaps++
	}
}

func (b *builder) addNumber() {
	b.addGap(inQuotes)
	b.numberGaps++
}

func (b *builder) word(part string) Word {
	text := disk.Unescape(b.escaped.String())
	word := Word{Text: text, Part: part, Unknown: b.gaps > 0, inherited: b.inherited, splits: b.splitGaps > 0}
	if rest, ok := strings.CutPrefix(text, gap); ok && b.gaps == 1 {
		word.commit = b.commit && slices.Contains([]string{"", "..HEAD", "...HEAD"}, rest)
		if rest == "" {
			word.number, word.found = b.numberGaps == 1, b.found
		}
	}
	return word
}

// single expands a word where the shell neither splits nor globs it.
func (a *analyzer) single(word *syntax.Word, in state) Word {
	if word == nil {
		return Word{}
	}
	var b builder
	a.addParts(&b, a.addTilde(&b, word.Parts), in, unquoted)
	single := b.word(a.part(word))
	single.splits = false
	return single
}

// fields expands the words of a command.
func (a *analyzer) fields(words []*syntax.Word, in state) []Word {
	fields := make([]Word, 0, len(words))
	for _, word := range words {
		part := a.part(word)
		variants, complete := a.braces(word)
		for _, variant := range variants {
			var b builder
			a.addParts(&b, a.addTilde(&b, variant.Parts), in, unquoted)
			if !complete {
				b = builder{}
				b.addGap(unquoted)
			}
			switch field := b.word(part); {
			case strings.HasSuffix(field.Text, "}") && !b.quoted && !strings.Contains(field.Text, "{"):
				fields = append(fields, unknown(part)) // zsh may drop the brace
			case b.isGlob && pattern.HasMeta(b.escaped.String(), 0):
				fields = append(fields, a.glob(field, b.escaped.String(), in.dirs)...)
			case field.Text != "" || b.quoted:
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func (a *analyzer) addParts(b *builder, parts []syntax.WordPart, in state, q quoting) {
	if !a.enter() {
		b.addGap(unquoted)
		return
	}
	defer a.leave()
	for i, part := range parts {
		before := b.escaped.Len()
		switch p := part.(type) {
		case *syntax.Lit:
			if q == unquoted && before == 0 && strings.HasPrefix(p.Value, "~") || isZshFlag(p, parts[i+1:]) {
				b.addGap(q) // zsh expands ""~ and $~name
			}
			b.addLiteral(p.Value, q)
		case *syntax.SglQuoted:
			b.quoted = true
			b.addText(a.singleQuoted(p))
		case *syntax.DblQuoted:
			if b.quoted = true; p.Dollar {
				b.addGap(inQuotes) // bash translates $"...", and zsh keeps the "$"
			}
			a.addParts(b, p.Parts, in, inQuotes)
		case *syntax.ParamExp:
			if p.Short && i+1 < len(parts) && extendsName(parts[i+1]) {
				b.addGap(q)
			}
			a.addParameter(b, p, in, q)
		case *syntax.CmdSubst:
			a.addSubstitution(b, p, in, q)
		case *syntax.ArithmExp:
			a.arithmetic(p.X, in, false)
			b.addNumber()
		case *syntax.ProcSubst:
			in.input = input{fed: true}
			a.substitution(p.Stmts, in)
			b.addText(stream)
		default:
			a.Doubt(a.part(part), "this kind of pattern can run commands, and is not checked")
			b.addGap(unquoted)
		}
		if !a.spend(b.escaped.Len() - before) {
			b.addGap(unquoted)
			return
		}
	}
}

func isZshFlag(lit *syntax.Lit, after []syntax.WordPart) bool {
	if lit.Value != "$" || len(after) == 0 {
		return false
	}
	next, ok := after[0].(*syntax.Lit)
	return ok && strings.IndexAny(next.Value, "~=^+") == 0
}

// extendsName reports whether part may belong to the $name before it, as one of
// zsh's subscripts or modifiers.
func extendsName(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && (strings.HasPrefix(lit.Value, "[") ||
		len(lit.Value) > 1 && lit.Value[0] == ':' && strings.ContainsRune("aAcefFghlpPqQrsStuwW&", rune(lit.Value[1])))
}

func (b *builder) addLiteral(text string, q quoting) {
	if q == unquoted {
		b.isGlob = b.isGlob || strings.ContainsAny(text, "*?[")
		if b.escaped.WriteString(text); (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 {
			b.escaped.WriteByte('\\')
			b.addGap(q) // bash keeps a last backslash, and zsh drops it
		}
		return
	}
	for {
		plain, rest, found := strings.Cut(text, `\`)
		if b.addText(plain); !found {
			return
		}
		if text = rest; rest != "" && strings.Contains(string(q), rest[:1]) {
			b.addText(rest[:1])
			text = rest[1:]
		} else {
			b.addText(`\`)
		}
	}
}

func (a *analyzer) singleQuoted(quoted *syntax.SglQuoted) string {
	if !quoted.Dollar {
		return quoted.Value
	}
	text, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{quoted}})
	// What is left of an escape is one that shells read differently.
	if err != nil || mayHoldNUL(quoted.Value) || strings.Count(text, `\`) != strings.Count(quoted.Value, `\\`) {
		a.Doubt(a.part(quoted), "shells differ on this escape")
	}
	return text
}

// mayHoldNUL reports whether $'text' may have an escape for NUL, at which only bash cuts it short.
func mayHoldNUL(text string) bool {
	return slices.ContainsFunc(strings.Split(text, `\`)[1:], func(escape string) bool {
		digits := strings.TrimLeft(escape, "xuU")
		rest := strings.TrimLeft(digits, "0")
		return strings.HasPrefix(escape, "400") || rest != digits && (rest == "" || !strings.Contains("1234567", rest[:1]) || len(digits)-len(rest) > 1)
	})
}
