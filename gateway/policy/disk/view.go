// Package disk answers the policy's questions about the agent's files.
//
// A live [View] looks at this computer and keeps its answers. Sent to a gate on
// another computer, those answers make a View that replays them.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// MaxEntries is how many names a View goes through for one call.
const MaxEntries = 100_000

const maxIgnoreBytes = 64 << 10

// Why a path leads nowhere.
var (
	ErrUnanswered = errors.New("the agent's computer did not say where it leads")
	ErrRelative   = errors.New("the call does not say which folder it starts from")
	ErrTooMany    = errors.New("it holds too many files to check")
)

// The first byte of an answer about a name.
const (
	absent = "-"
	file   = "f"
	folder = "d"
	link   = "l"
)

// Answers are what a live [View] has seen. Keys are resolved paths.
type Answers struct {
	// Kinds holds a name's kind and, after that of a link, its target.
	Kinds map[string]string `json:"kinds,omitzero"`
	// Lists holds a folder's names, each after its kind.
	Lists map[string][]string `json:"lists,omitzero"`
	// Ignores holds the text of .gitignore files.
	Ignores map[string]string `json:"ignores,omitzero"`
}

// A View is one call's look at the agent's computer. It is not safe for
// concurrent use. Paths use forward slashes, and start "C:/" on Windows.
type View struct {
	Answers
	// Live is false when only Answers may be used.
	Live    bool
	Windows bool
	Home    string

	entries int
}

// answer looks key up in known, and asks the disk only if the view is live.
func answer[T any](v *View, known *map[string]T, key string, look func(string) (T, error)) (T, error) {
	value, ok := (*known)[key]
	if ok {
		return value, nil
	}
	if !v.Live {
		return value, ErrUnanswered
	}
	value, err := look(filepath.FromSlash(key))
	if err != nil {
		return value, err
	}
	if *known == nil {
		*known = map[string]T{}
	}
	(*known)[key] = value
	return value, nil
}

func kindOf(mode fs.FileMode) string {
	switch {
	case mode&(fs.ModeSymlink|fs.ModeIrregular) != 0: // a Windows junction is irregular
		return link
	case mode.IsDir():
		return folder
	}
	return file
}

func (v *View) kind(path string) (string, error) {
	return answer(v, &v.Kinds, path, func(name string) (string, error) {
		info, err := os.Lstat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
			return absent, nil
		case err != nil:
			return "", err
		case kindOf(info.Mode()) != link:
			return kindOf(info.Mode()), nil
		}
		target, err := os.Readlink(name)
		return link + target, err
	})
}

func (v *View) list(dir string) ([]string, error) {
	if v.entries >= MaxEntries {
		return nil, ErrTooMany
	}
	names, err := answer(v, &v.Lists, dir, readNames)
	v.entries += len(names) + 1
	if slices.Contains(names, "") {
		return nil, ErrUnanswered
	}
	return names, err
}

func readNames(dir string) ([]string, error) {
	opened, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	entries, err := opened.ReadDir(MaxEntries)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(entries) == MaxEntries {
		return nil, ErrTooMany
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = kindOf(entry.Type()) + entry.Name()
	}
	slices.Sort(names)
	return names, nil
}

func (v *View) ignoreFile(path string) (string, error) {
	return answer(v, &v.Ignores, path, func(name string) (string, error) {
		// Opening a named pipe would block.
		if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreBytes {
			return "", ErrUnanswered
		}
		text, err := os.ReadFile(name)
		return string(text), err
	})
}
