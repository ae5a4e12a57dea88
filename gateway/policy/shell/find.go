package shell

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway/policy/disk"
)

var findTakesValue = nameSet(`-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -type -xtype
	-maxdepth -mindepth -size -perm -user -group -uid -gid -links -inum -fstype -samefile -used -printf
	-mtime -atime -ctime -mmin -amin -cmin -newer* -anewer -cnewer`)

// A search is a find command being read from left to right.
type search struct {
	*invocation
	roots []Word
	null  bool
	// name is a -name that all that is found so far must match.
	name                 []string
	onlyFiles, followAll bool
	// branches says that the expression has alternatives, so no test is sure to apply.
	branches bool
	// printsMore says that the output is not just names.
	printsMore bool
}

func runFind(inv *invocation) outcome {
	c := inv.c
	s := search{invocation: inv}
	c.Risks = nil
	words := s.readRoots(c.Words[1:])
	for _, word := range c.Words[1:] {
		if start := word.known(); word.Unknown && word.found == nil && !word.number && (word.splits || start == "" || strings.Contains("-;+{(!", start[:1])) {
			inv.Doubt(word.Part, unknownOption(c.Name))
		}
	}
	if names, count := nameAlternatives(words); count == len(words) {
		s.name, words = names, nil
	}
	s.followAll = s.followAll || slices.ContainsFunc(words, func(w Word) bool { return w.Text == "-follow" })
	inv.useAll(s.roots, disk.List, nil)
	if s.followAll {
		inv.use(unknown(c.Part), disk.List)
	}
	for negated := false; len(words) > 0; {
		primary := words[0]
		words = s.readPrimary(primary, words[1:], negated)
		negated = primary.Text == "!" || primary.Text == "-not"
	}
	out := always(inv.in)
	if !s.printsMore && c.isSystem() {
		out.found = s.soFar()
	}
	return out
}

func (s *search) readRoots(words []Word) (expression []Word) {
	for ; len(words) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E", "-X", "-d", "-s", "-x", "--"}, words[0].Text); words = words[1:] {
		s.followAll = s.followAll || words[0].Text == "-L"
	}
	for ; len(words) > 0 && !strings.HasPrefix(words[0].Text, "-") && words[0].Text != "(" && words[0].Text != "!"; words = words[1:] {
		s.roots = append(s.roots, words[0])
	}
	if s.roots == nil {
		s.roots = []Word{s.here()}
	}
	return words
}

func (s *search) soFar() *found {
	names := found{roots: s.roots, dirs: s.dirs, null: s.null}
	if !s.branches {
		names.filter.Include = s.name
	}
	names.filter.Follow, names.filter.OpensLinks = s.followAll, s.branches || !s.onlyFiles
	return &names
}

// readPrimary reads one test or action, and returns the words after it.
func (s *search) readPrimary(primary Word, words []Word, negated bool) []Word {
	c, name := s.c, primary.Text
	switch {
	case name == "-exec" || name == "-execdir" || name == "-ok" || name == "-okdir":
		return s.readExec(name, words)
	case name == "(" || name == "-o" || name == "-or" || name == ",":
		if names, count := nameAlternatives(words); name == "(" && !negated && count > 0 && count < len(words) && words[count].Text == ")" {
			s.name = names
			return words[count+1:]
		}
		s.branches = true
	case name == "-delete":
		c.Risks = append(c.Risks, Risk{Part: primary.Part, Reason: "find -delete removes files", option: name, runs: true})
		names := s.soFar()
		names.filter.OpensLinks = false
		s.use(Word{Part: primary.Part, found: names}, disk.Write)
	case name == "-print0" || name == "-print":
		// What is printed before a test does not depend on it.
		s.null, s.printsMore = name == "-print0", s.printsMore || len(words) > 0
	case name == "-ls":
		s.printsMore = true
	case len(words) == 0:
	case strings.HasPrefix(name, "-fprint") || name == "-fls":
		c.Risks = append(c.Risks, Risk{Part: primary.Part, Reason: "find " + name + " writes files", option: "-fprint"})
		s.use(words[0], disk.Write)
		s.printsMore = true
		if name == "-fprintf" && len(words) > 1 {
			return words[2:]
		}
		return words[1:]
	case name == "-files0-from" || name == "-f" || name == "-D" || strings.HasPrefix(name, "-O"):
		s.Doubt(primary.Part, "the folders that find searches are not known until it runs")
	case findTakesValue(name):
		value := words[0]
		if !negated && isNameTest(primary, value) {
			s.name = []string{value.Text}
		}
		s.onlyFiles = s.onlyFiles || !negated && name == "-type" && value.Text == "f"
		s.printsMore = s.printsMore || name == "-printf"
		return words[1:]
	}
	return words
}

func isNameTest(primary, value Word) bool {
	return (primary.Text == "-name" || primary.Text == "-iname") && !value.Unknown && !value.globbed && !strings.Contains(value.Text, "{")
}

// nameAlternatives reads "-name a -o -name b" from the start of words, and counts the words it took.
func nameAlternatives(words []Word) (names []string, count int) {
	for i := 0; i+1 < len(words) && isNameTest(words[i], words[i+1]) && (i == 0 || words[i-1].Text == "-o"); i += 3 {
		names, count = append(names, words[i+1].Text), i+2
	}
	return names, count
}

func (s *search) readExec(action string, words []Word) (after []Word) {
	end := 0
	for end < len(words) && words[end].Text != ";" && (words[end].Text != "+" || end == 0 || words[end-1].Text != "{}") {
		end++
	}
	item, inner := unknown(s.c.Part), state{dirs: s.dirs, input: input{fed: s.in.input.fed}}
	if item.found = s.soFar(); strings.HasSuffix(action, "dir") {
		item.Text, item.found, inner.dirs = "./"+gap, nil, nil
	}
	command := slices.Clone(words[:end])
	substitute(command, "{}", item)
	s.run(command, setting{part: s.c.Part, incidental: s.c.Incidental}, inner)
	s.printsMore = true
	return words[min(end+1, len(words)):]
}
