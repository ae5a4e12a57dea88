package policy

import (
	"errors"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// judgeMention judges an argument of a program that may or may not open it.
func (p pathTrial) judgeMention(dir string) {
	m := p.machine
	p.protectFromText(p.Path, p.arg, p.Part, dir)
	if p.Unknown {
		p.unresolved(p.Part, errUnknownPath)
		return
	}
	if len(p.Path) > disk.MaxPathBytes || strings.Contains(p.Path, "\n") {
		return
	}
	// Also the file in name=file, @file and file://file.
	tail := strings.TrimPrefix(p.Path[strings.LastIndexAny(p.Path, "=@")+1:], "file://")
	for _, text := range slices.Compact([]string{p.Path, m.ExpandHome(tail)}) {
		if name := m.Join(dir, text); text != "" && !strings.Contains(text, "://") && m.mayBePath(text, name) {
			p.judge(name)
		}
	}
}

// mayBePath tells "../out" and ".env" from "/api/users" and "config.key".
func (m *machine) mayBePath(text, name string) bool {
	if !m.IsAbs(m.Slashed(text)) && (strings.HasPrefix(text, ".") || strings.Contains(text, "/")) {
		return true
	}
	if m.IsAbs(m.Slashed(text)) {
		first, _, _ := strings.Cut(name[1:], "/")
		if name = name[:1] + first; m.Windows || name == "/" || first == ".." {
			return strings.Trim(text, "/") != ""
		}
	}
	place, err := m.Resolve(name)
	return place.Exists || errors.Is(err, disk.ErrUnanswered)
}
