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

// printedNames returns the names that a command on files prints, if that is all it prints.
func (inv *invocation) printedNames(files []Word) *found {
	c, p, input := inv.c, inv.c.program, inv.in.input.found
	switch {
	case !c.isSystem() || c.HasUnknown() || c.Variables != nil:
	case len(files) == 0:
		if input != nil && !input.null && p.filtersWith != "" && c.usesOnly(p.filtersWith) {
			return input
		}
	case p.tracked && c.options == nil:
		return inv.trackedNames(files)
	case c.has(namesOnly) && c.usesOnly(p.namesWith):
		names := &found{roots: files, dirs: inv.dirs}
		if tree := inv.tree(); tree != nil {
			names.filter = *tree
			names.filter.Search = false
		}
		return names
	}
	return nil
}

func (c *Command) usesOnly(options string) bool {
	return !slices.ContainsFunc(c.options, func(o option) bool { return !slices.Contains(strings.Fields(options), o.name) })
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
