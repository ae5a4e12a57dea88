package shell

import (
	"strings"
)

// An effect is something that an option does.
type effect uint32

const (
	takesValue effect = 1 << iota
	mayTakeValue
	takesCount    // it takes the next word if that is a number
	takesPair     // it takes a name before its value
	readsValue    // its value is a file that is read
	writesValue   // its value is a file that is written
	mentionsValue // its value may be a file
	readsRevision // its value ends in ":file"
	setsKey       // its value is key=value
	namesFiles    // its value is a file that lists the files to read
	movesDir      // the program works in the folder that is its value
	intoDir       // its value is the folder that files are put in
	leads         // it gives the pattern or script, so that no operand does
	scriptValue   // its value is a shell script
	risky         // an allow covers it only by naming it
	runs          // it is risky, and a grant covers only the very same words
	grave         // a grant covers only the very same words
	recurses
	follows
	inPlace // the operands are written
	includes
	excludesFiles
	excludesDirs
	globs // ripgrep's includes, and excludes after "!"
	unignores
	namesOnly // the names of files are printed, not their contents
	kind      // right after a subcommand, it picks what a grant covers
	shows     // it only shapes what the bare command lists
	selects   // the same, and it makes the operands patterns
	mode      // the program does something else: see its handler
)

func effectNamed(name string) effect {
	effect, ok := map[string]effect{
		"read": readsValue, "write": writesValue, "path": mentionsValue, "names": namesFiles, "chdir": movesDir, "into": intoDir,
		"lead": leads, "script": scriptValue, "risky": risky, "runs": risky | runs, "grave": grave, "deep": recurses, "follow": follows,
		"inplace": inPlace, "include": includes, "exclude": excludesFiles, "excludedir": excludesDirs, "glob": globs,
		"unignore": unignores, "pair": takesPair, "count": takesCount, "mode": mode,
		"revision": readsRevision, "key": setsKey, "namesonly": namesOnly, "kind": kind, "shows": shows, "selects": shows | selects,
	}[name]
	if !ok {
		panic("shell: the program table has an unknown effect: " + name)
	}
	return effect
}

// An option is one option of a command, under the first of its spellings.
type option struct {
	name    string
	effects effect
	listed  bool // in the program's table
	value   *Word
	part    string
}

func (o option) has(effects effect) bool { return o.effects&effects != 0 }

// parseOptionTable reads entries such as "-o,--output=:write:risky": the
// spellings, then "=" for a value or "?" for an attached one, then the effects.
func parseOptionTable(table string) map[string]option {
	options := map[string]option{}
	for entry := range strings.FieldsSeq(table) {
		fields := strings.Split(entry, ":")
		spellings := strings.Split(strings.TrimRight(fields[0], "=?"), ",")
		o := option{name: spellings[0], listed: true}
		switch fields[0][len(fields[0])-1] {
		case '=':
			o.effects = takesValue
		case '?':
			o.effects = mayTakeValue
		}
		for _, name := range fields[1:] {
			o.effects |= effectNamed(name)
		}
		for _, spelling := range spellings {
			options[spelling] = o
		}
	}
	return options
}

// An operand is an argument that is not an option.
type operand struct {
	Word
	// afterUnlisted says that it may be the value of the unlisted option before it.
	afterUnlisted bool
}

// arguments are a command's words, sorted by what they mean to its program.
type arguments struct {
	options  []option
	operands []operand
	// late holds the option values that follow an operand. BSD programs take them for operands.
	late []Word
	// wild is a word that may turn out to be any option.
	wild *Word
}

func (args *arguments) find(effects effect) (option, bool) {
	for _, o := range args.options {
		if o.has(effects) {
			return o, true
		}
	}
	return option{}, false
}

func (args *arguments) has(effects effect) bool {
	_, ok := args.find(effects)
	return ok
}

func (args *arguments) markWild(word Word) {
	if args.wild == nil {
		args.wild = &word
	}
}

// parse sorts words as p would. With untilOperand it stops at the first
// operand, and returns the words from there on.
func (args *arguments) parse(p *program, words []Word, untilOperand bool) (rest []Word) {
	ended, afterUnlisted, firstOperand := false, false, len(args.operands)
	for i := 0; i < len(words); i++ {
		word := words[i]
		known := word.known()
		switch {
		case !ended && word.Text == "--":
			ended, afterUnlisted = true, false
			continue
		case ended || known == "-" && !word.Unknown || !strings.HasPrefix(known, "-"):
			if untilOperand {
				return words[i:]
			}
			if isCommit := word.commit && p.operands == revisions; !ended && !isCommit && (word.splits || word.Unknown && known == "" && !word.number && word.found == nil) {
				args.markWild(word)
			}
			args.operands = append(args.operands, operand{word, afterUnlisted})
			ended, afterUnlisted = ended || p.optionsFirst, false
			continue
		}
		last := args.addOptions(p, word)
		if last == nil {
			continue
		}
		afterUnlisted = !last.listed && last.value == nil
		// "sed -i ''" is how BSD spells an option that takes nothing elsewhere.
		isBlankSuffix := last.has(inPlace) && i+1 < len(words) && words[i+1].Text == ""
		if last.has(takesPair) && i+2 < len(words) && !words[i+1].Unknown {
			i++
		}
		if last.value == nil && i+1 < len(words) && (last.has(takesValue) || isBlankSuffix || last.has(takesCount) && isDigits(words[i+1].Text)) {
			if i++; p.isTellingOption(words[i]) {
				args.markWild(words[i])
			}
			if last.value = &words[i]; len(args.operands) > firstOperand || words[i].globbed {
				args.late = append(args.late, words[i])
			}
		}
		if last.value != nil && (last.value.splits || last.value.found != nil) {
			args.markWild(*last.value)
		}
	}
	return nil
}

// isTellingOption reports whether a word taken for a value would matter as an
// option, should the table be wrong about the one before it.
func (p *program) isTellingOption(word Word) bool {
	name, _, _ := strings.Cut(word.Text, "=")
	if !strings.HasPrefix(name, "-") || strings.ContainsAny(name, " \n") {
		return false
	}
	var alone arguments
	alone.addOptions(p, word)
	return alone.has(risky | readsValue | writesValue | namesFiles)
}

// addOptions adds the options in one word, and returns the last.
func (args *arguments) addOptions(p *program, word Word) *option {
	add := func(o option, value Word, hasValue bool) *option {
		if o.part = word.Part; hasValue {
			o.value = &value
		}
		args.options = append(args.options, o)
		return &args.options[len(args.options)-1]
	}
	known := word.known()
	if strings.HasPrefix(known, "--") || p.oneDash {
		name, _, hasValue := strings.Cut(known, "=")
		if word.Unknown && !hasValue {
			args.markWild(word)
			return nil
		}
		o := p.longOption(name)
		if !o.listed && !hasValue && o.has(takesValue|takesCount) && !o.has(risky) {
			args.markWild(word) // whether the next word is its value is a guess
		}
		return add(o, word.from(min(len(name)+1, len(known))), hasValue)
	}
	var last *option
	var seen [256]bool
	for i := 1; i < len(known); i++ {
		name := "-" + known[i:i+1]
		o, listed := p.table[name]
		if o.has(takesValue | mayTakeValue) {
			return add(o, word.from(i+1), i+1 < len(word.Text))
		}
		if !listed {
			o.name = name
		}
		if !seen[known[i]] {
			seen[known[i]], last = true, add(o, Word{}, false)
		}
	}
	if word.Unknown {
		args.markWild(word)
	}
	return last
}

// longOption also knows an option by the start of its name, as getopt and git do.
func (p *program) longOption(name string) option {
	if p.oneDash {
		name = "-" + strings.TrimLeft(name, "-")
	}
	if o, ok := p.table[name]; ok {
		return o
	}
	guess := option{name: name}
	if p.oneDash || len(name) < len("--x") {
		return guess
	}
	for _, spelling := range p.spellings {
		// The name may also be an unlisted option in full, so nothing is assumed to narrow a search.
		if o := p.table[spelling]; strings.HasPrefix(spelling, name) {
			if guess.effects&(risky|grave) == 0 && !p.strict {
				guess.name = o.name
			}
			guess.effects |= o.effects &^ (includes | excludesFiles | excludesDirs | globs)
		}
	}
	return guess
}
