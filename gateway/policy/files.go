package policy

import (
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/disk"
)

// fileToolMode says what one of the coding agents' file tools does with its paths.
func fileToolMode(tool string) (mode disk.Mode, ok bool) {
	switch tool {
	case "file/glob", "file/list":
		return disk.List, true
	case "file/read", "file/grep":
		return disk.Read, true
	case "file/write", "file/edit", "notebook/edit":
		return disk.Write, true
	}
	return 0, false
}

var errNoPath = fmt.Errorf("it names no path, so %w", errUnknownPath)

// A target is a path in one argument of a file tool.
type target struct{ arg, path string }

func (t *trial) judgeFileTool(mode disk.Mode) {
	m, tool := t.machine, t.call.Tool
	targets := t.fileTargets()
	if targets == nil && mode != disk.List && tool != "file/grep" {
		p := pathTrial{trial: t, Access: disk.Access{Mode: mode}, arg: "path"}
		p.unresolved(tool, errNoPath)
		t.protectFromTool()
		return
	}
	if targets == nil {
		targets = []target{{}}
	}
	for _, target := range targets {
		access := disk.Access{Mode: mode, Path: m.ExpandHome(target.path), Dirs: []string{m.dir()}, Part: target.path}
		switch {
		case tool == "file/grep":
			access.Tree = t.grepFilter()
		case tool == "file/glob":
			if pattern, _ := t.arg("pattern").(string); pattern != "" {
				inside := access
				inside.Dirs, inside.Part = []string{m.Join(m.dir(), access.Path)}, pattern
				inside.Path, inside.Unknown = globBase(m.ExpandHome(pattern))
				t.judgeAccess(inside, "pattern")
			}
		case target.arg == "paths":
			// Tools that take many paths also take folders and globs.
			access.Tree = &disk.Filter{Follow: true}
			if strings.ContainsAny(access.Path, "*?[{") {
				matched := access
				matched.Tree = &disk.Filter{Follow: true, Include: []string{access.Path}}
				matched.Path, matched.Unknown = globBase(access.Path)
				t.judgeAccess(matched, target.arg)
			}
		}
		t.judgeAccess(access, target.arg)
		// Some clients trim a path, read it as a URL, or drop its ".." before any link is followed.
		trimmed := strings.TrimSpace(target.path)
		for _, name := range []string{trimmed, m.fromURL(trimmed)} {
			access.Path = path.Clean(m.Join(m.dir(), m.ExpandHome(name)))
			t.judgeAccess(access, target.arg)
		}
	}
}

// fromURL returns the path that name stands for if it is a file URL, or has escapes like one.
func (m *machine) fromURL(name string) string {
	if strings.EqualFold(gateway.Truncate(name, len("file:")), "file:") {
		if address, err := url.Parse(name); err == nil && m.Windows {
			return strings.TrimPrefix(address.Path, "/")
		} else if err == nil {
			return address.Path
		}
	}
	if unescaped, err := url.PathUnescape(name); err == nil {
		return unescaped
	}
	return name
}

func (t *trial) fileTargets() (targets []target) {
	add := func(arg string, value any) {
		if path, ok := value.(string); ok && path != "" {
			targets = append(targets, target{arg, path})
		} else if !ok && value != nil {
			t.add(gateway.Deny, gateway.Cause{Rule: gateway.RuleBadCall, Reason: "a path in " + arg + " is not a string", Arg: arg})
		}
	}
	add("path", t.arg("path"))
	if paths, ok := t.arg("paths").([]any); ok {
		for _, path := range paths {
			add("paths", path)
		}
	} else {
		add("paths", t.arg("paths"))
	}
	patch, _ := t.arg("patch").(string)
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if path, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				add("patch", strings.TrimSpace(path))
			}
		}
	}
	return targets
}

// grepFilter describes the clients' search tools, which are ripgrep or git grep inside.
func (t *trial) grepFilter() *disk.Filter {
	filter := &disk.Filter{GitIgnore: t.arg("no_ignore") != true, Search: true}
	text, isText := t.arg("glob").(string)
	negates := false
	for glob := range strings.FieldsSeq(text) {
		globs := []string{glob}
		if !strings.Contains(glob, "{") {
			globs = strings.Split(glob, ",")
		}
		for _, glob := range globs {
			if strings.HasPrefix(glob, "!") {
				negates = true
			} else {
				filter.Include = append(filter.Include, glob)
			}
		}
	}
	if negates && filter.Include != nil || !isText && t.arg("glob") != nil {
		return &disk.Filter{}
	}
	return filter
}

// globBase returns the folder that all matches of a glob lie under, and whether that is in doubt.
func globBase(glob string) (dir string, unknown bool) {
	wild := strings.IndexAny(glob, "*?[{")
	if wild < 0 {
		return glob, false
	}
	dir, rest := glob[:strings.LastIndexByte(glob[:wild], '/')+1], glob[wild:]
	escapes := strings.Contains(rest, "..") || wild == 0 && rest[0] == '{' &&
		(strings.Contains(rest, "{/") || strings.Contains(rest, ",/") || strings.Contains(rest, "~"))
	return dir, escapes
}
