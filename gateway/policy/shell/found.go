package shell

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// The characters that are not taken as part of a name by xargs, and by the shell after a substitution.
const (
	xargsSplitters = " \t\n'\"\\"
	shellSplitters = xargsSplitters + "*?["
)

// found describes the names that a command such as find comes upon.
type found struct {
	roots  []Word
	dirs   []string // where the roots start from
	filter disk.Filter
	null   bool // they are printed with -print0
	// mayBeNone says that a command is run even if there are no names.
	mayBeNone bool
}

// filterFor returns what a program reaches when it is given the names, and
// reaches own under each of them.
func (f *found) filterFor(own *disk.Filter) *disk.Filter {
	filter := f.filter
	filter.Follow = filter.Follow || own != nil && own.Follow
	return &filter
}

// asWords returns the names as a command gets them after they are split at
// splitters, or nil if that would change a root.
func (f *found) asWords(splitters string) *found {
	if f == nil || f.null != (splitters == "") ||
		slices.ContainsFunc(f.roots, func(w Word) bool { return strings.ContainsAny(w.Text, splitters) || strings.HasPrefix(w.Text, "-") }) {
		return nil
	}
	names := *f
	names.filter.Splitters, names.mayBeNone = splitters, true
	return &names
}

// A namePrinter is a program that, with none but some options, prints only names.
type namePrinter struct {
	// needs holds the options of which one makes it print the names in its
	// operands. With passes, it prints some of the lines of its input instead.
	needs, options string
	passes         bool
}

func namePrinters(title string) []namePrinter {
	const grep = "-e -i -E -F -w -x -v -I -s -n "
	switch title {
	case "head", "tail":
		return []namePrinter{{passes: true, options: "-n -0 -1 -2 -3 -4 -5 -6 -7 -8 -9"}}
	case "sort", "uniq":
		return []namePrinter{{passes: true, options: "-u -r -V"}}
	case "grep", "egrep":
		return []namePrinter{{passes: true, options: strings.Replace(grep, "-n", "", 1)}, {needs: "-l", options: grep + "-r --include --exclude --exclude-dir"}}
	case "rg":
		return []namePrinter{{needs: "-l --files", options: "-e -i -F -w -s -S -n -g -t -T --hidden"}}
	case "git ls-files":
		return []namePrinter{{}}
	}
	return nil
}

// printedNames returns the names that a command on files prints, if that is all it prints.
func (inv *invocation) printedNames(files []Word) *found {
	c := inv.c
	if len(c.Words) == 0 || c.HasUnknown() || c.Variables != nil {
		return nil
	}
	for _, printer := range namePrinters(c.Title()) {
		needs := strings.Fields(printer.needs)
		known := slices.Concat(needs, strings.Fields(printer.options))
		switch input := inv.in.input.found; {
		case slices.ContainsFunc(c.options, func(o option) bool { return !slices.Contains(known, o.name) }):
		case printer.passes && len(files) == 0 && input != nil && !input.null:
			return input
		case printer.passes, len(files) == 0:
		case len(needs) == 0:
			return inv.trackedNames(files)
		case slices.ContainsFunc(c.options, func(o option) bool { return slices.Contains(needs, o.name) }):
			names := &found{roots: files, dirs: inv.dirs}
			if tree := inv.tree(); tree != nil {
				names.filter, names.filter.Search = *tree, false
			}
			return names
		}
	}
	return nil
}

// trackedNames returns what git lists for pathspecs that are all plain paths, or all like "*.go".
func (inv *invocation) trackedNames(pathspecs []Word) *found {
	names := &found{dirs: inv.dirs, filter: disk.Filter{GitIgnore: true, OpensLinks: true}}
	for _, spec := range pathspecs {
		switch suffix, isGlob := strings.CutPrefix(spec.Text, "*"); {
		case strings.ContainsAny(suffix, `*?[\:{`), isGlob && strings.Contains(suffix, "/"):
			return nil
		case isGlob:
			names.filter.Include = append(names.filter.Include, spec.Text)
		default:
			names.roots = append(names.roots, spec)
		}
	}
	if names.filter.Include != nil {
		if names.roots != nil {
			return nil
		}
		names.roots = []Word{inv.here()}
	}
	return names
}
