package disk

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxFilterBytes = 1024
	maxBraces      = 3 // each can double the work
)

// ErrSplitName is the error of a walk whose [Filter] has Splitters.
var ErrSplitName = errors.New("a name in it would not be passed on as one plain word")

// A Filter says which files under a folder a program reaches. The zero Filter
// reaches them all.
type Filter struct {
	// Include, if set, holds globs for the only names reached.
	Include []string
	// Exclude and ExcludeDirs hold globs for the files and folders passed over.
	Exclude, ExcludeDirs []string
	// GitIgnore passes over what .gitignore files list, inside a repository.
	GitIgnore bool
	// Follow reaches what any link leads to; OpensLinks, only the links that the rest lets through.
	Follow, OpensLinks bool
	// Splitters holds the characters at which the names found are split again, as by xargs without -0.
	Splitters string
	// Search says that the files are searched for a pattern, not taken whole.
	Search bool
}

// Narrows reports whether the filter leaves any file out.
func (f *Filter) Narrows() bool {
	return f.Include != nil || f.Exclude != nil || f.ExcludeDirs != nil || f.GitIgnore
}

// Bounded returns the filter, without its globs if they are too much to try on every name.
func (f *Filter) Bounded() *Filter {
	size := 0
	for _, globs := range [][]string{f.Include, f.Exclude, f.ExcludeDirs} {
		for _, glob := range globs {
			if size += len(glob) + 1; size > maxFilterBytes || strings.Count(glob, "{") > maxBraces {
				return &Filter{Follow: f.Follow, OpensLinks: f.OpensLinks, Splitters: f.Splitters}
			}
		}
	}
	return f
}

// includes errs towards true: programs differ on case, ranges and slashes.
func (f *Filter) includes(name string) bool {
	return slices.ContainsFunc(f.Include, func(glob string) bool {
		last := glob[strings.LastIndexByte(glob, '/')+1:]
		matched, err := doublestar.Match(strings.ToLower(last), strings.ToLower(name))
		return matched || err != nil || last == "" || strings.ContainsAny(glob, `[\`) ||
			last != glob && strings.Contains(last, "}") && !strings.Contains(last, "{")
	})
}

// excludes errs towards false.
func excludes(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(glob, name)
		return matched && !strings.ContainsAny(glob, `[\`)
	})
}

// isVendored reports whether a folder holds a tool's files, not the user's.
// Such folders are huge, and full of sample keys.
func isVendored(name string) bool {
	switch name {
	case ".git", "node_modules", "site-packages", "__pycache__":
		return true
	}
	return false
}

// An Entry is a name that a walk reached.
type Entry struct {
	Path          string
	IsDir, IsLink bool
	// Named is false for a link that is reached only to be followed.
	Named bool
}

// Walk calls visit for all that filter reaches under the resolved folder root.
// It follows no link. After an error, some of the tree is unseen.
func (v *View) Walk(root string, filter *Filter, visit func(Entry)) error {
	w := walker{view: v, filter: filter, visit: visit, root: root}
	var ignores []ignoreRule
	if filter.GitIgnore {
		ignores, w.inRepository = v.ignoresAbove(root)
	}
	w.walk(root, ignores, filter.Include == nil || filter.includes(path.Base(root)))
	return w.err
}

type walker struct {
	view         *View
	filter       *Filter
	visit        func(Entry)
	root         string
	inRepository bool
	err          error
}

// walk takes all of dir when whole is set, as when find matched the folder itself.
func (w *walker) walk(dir string, ignores []ignoreRule, whole bool) {
	names, err := w.view.list(dir)
	if err != nil {
		w.fail(err)
		return
	}
	if w.inRepository {
		ignores = w.view.addIgnores(ignores, dir, func(name string) bool {
			return slices.ContainsFunc(names, func(entry string) bool { return entry[1:] == name })
		})
	}
	for _, entry := range names {
		kind, name := entry[:1], entry[1:]
		full, named := child(dir, name), w.filter.includes(name)
		excluded := w.filter.Exclude
		if kind == folder {
			excluded = w.filter.ExcludeDirs
		}
		// A glob that names a file overrides .gitignore.
		if excludes(excluded, name) || !named && isIgnored(ignores, full, kind == folder) {
			continue
		}
		if whole || named || kind == link && w.filter.Follow {
			if below := full[len(w.root):]; w.filter.Splitters != "" && (strings.ContainsAny(below, w.filter.Splitters) || strings.HasPrefix(below, "/-")) {
				w.fail(ErrSplitName)
			}
			w.visit(Entry{Path: full, IsDir: kind == folder, IsLink: kind == link, Named: whole || named})
		}
		if kind == folder && !isVendored(name) {
			w.walk(full, ignores, whole || named)
		}
	}
}

func (w *walker) fail(err error) {
	if w.err == nil || errors.Is(w.err, ErrTooMany) {
		w.err = err
	}
}
