package disk

import (
	"errors"
	"path"
	"strings"
)

// MaxPathBytes is the longest text that can be a path.
const MaxPathBytes = 4096

const (
	maxLinks = 40
	maxSteps = 512
)

var (
	errTooLong = errors.New("it is too long, or its links form a circle")
	errProcess = errors.New("it leads somewhere else for each process")
	errAlias   = errors.New("it is a network path, stream or short name")
)

// A Place is where a path leads.
type Place struct {
	// Path has no links, "." or ".." in it.
	Path   string
	Exists bool
	IsDir  bool
}

// Slashed spells a path the way a View does.
func (v *View) Slashed(name string) string {
	if !v.Windows {
		return name
	}
	name = strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "//?/")
	if len(name) >= 2 && name[0] == '/' && isLetter(name[1]) && (len(name) == 2 || name[2] == '/') {
		name = name[1:2] + ":/" + strings.TrimPrefix(name[2:], "/") // Git Bash writes C: as /c
	}
	if hasDrive(name) {
		name = strings.ToUpper(name[:1]) + name[1:]
	}
	return name
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func hasDrive(name string) bool { return len(name) >= 2 && name[1] == ':' && isLetter(name[0]) }

// IsAbs reports whether a slashed path leads to the same place from any folder.
func (v *View) IsAbs(name string) bool {
	return strings.HasPrefix(name, "/") || v.Windows && hasDrive(name)
}

// Join returns name as seen from dir. It keeps "..", whose meaning depends on links.
func (v *View) Join(dir, name string) string {
	if name = v.Slashed(name); dir == "" || v.IsAbs(name) {
		return name
	}
	return child(v.Slashed(dir), name)
}

// ExpandHome replaces a leading "~", where the home folder is known.
func (v *View) ExpandHome(name string) string {
	if name = v.Slashed(name); v.Home != "" && (name == "~" || strings.HasPrefix(name, "~/")) {
		return v.Home + name[1:]
	}
	return name
}

func child(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// Parent returns the folder that holds a clean path. A root is its own parent.
func Parent(name string) string {
	parent := name[:max(strings.LastIndexByte(name, '/'), 0)]
	if parent == "" || len(parent) == 2 && hasDrive(parent) {
		return parent + "/"
	}
	return parent
}

// Within reports whether the clean path name is dir or lies under it.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir[len(dir)-1] == '/')
}

// Resolve follows a slashed path as the system would. What does not exist yet
// is taken as written. Beside an error, it may return the path as far as it got.
func (v *View) Resolve(name string) (Place, error) {
	if len(name) > MaxPathBytes {
		return Place{}, errTooLong
	}
	if !v.IsAbs(name) {
		return Place{}, ErrRelative
	}
	at, rest, err := v.splitRoot(name)
	if err != nil {
		return Place{}, err
	}
	isDir, links, missing := true, 0, 0 // missing counts the last names of at that do not exist
	for steps := 0; rest != ""; steps++ {
		if steps > maxSteps || links > maxLinks {
			return Place{}, errTooLong
		}
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		switch {
		case step == "" || step == ".":
			continue
		case step == "..":
			at, isDir, missing = Parent(at), true, max(missing-1, 0)
			continue
		case v.Windows && isWindowsAlias(step):
			return Place{}, errAlias
		case missing > 0:
			at, missing = child(at, step), missing+1
			continue
		}
		next := child(at, step)
		kind, err := v.kind(next)
		if err != nil {
			return Place{Path: path.Join(next, rest)}, err
		}
		target, isLink := strings.CutPrefix(kind, link)
		if next == "/dev/fd" || isLink && Within(next, "/proc") {
			return Place{}, errProcess
		}
		if !isLink {
			at, isDir = next, kind == folder
			if kind == absent {
				missing = 1
			}
			continue
		}
		links++
		if rest = v.Slashed(target) + "/" + rest; v.IsAbs(rest) {
			if at, rest, err = v.splitRoot(rest); err != nil {
				return Place{}, err
			}
		}
	}
	return Place{Path: at, Exists: missing == 0, IsDir: isDir && missing == 0}, nil
}

func (v *View) splitRoot(name string) (root, rest string, err error) {
	if !v.Windows {
		return "/", name, nil
	}
	if !hasDrive(name) || !strings.HasPrefix(name[2:], "/") {
		return "", "", errAlias
	}
	return name[:3], path.Clean(name[2:]), nil // Windows drops ".." before it follows links
}

// isWindowsAlias reports whether Windows would take name for another one.
func isWindowsAlias(name string) bool {
	_, afterTilde, _ := strings.Cut(name, "~")
	isShort := len(name) <= len("PROGRA~1.EXT") && afterTilde != "" && afterTilde[0] >= '1' && afterTilde[0] <= '9'
	return isShort || strings.Contains(name, ":") || strings.TrimRight(name, ". ") != name
}

// Links returns the links that lie directly in a resolved folder.
func (v *View) Links(dir string) []string {
	var links []string
	names, _ := readNames(dir)
	for _, entry := range names {
		if name, ok := strings.CutPrefix(entry, link); ok {
			links = append(links, child(dir, name))
		}
	}
	return links
}
