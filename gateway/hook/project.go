package hook

import (
	"path/filepath"
	"runtime"
	"strings"
)

// project returns the folder that the client was launched in, or "" if that is
// unknown or too wide to be a project.
func (c *client) project(e *event) string {
	dir := e.from.Folders[c.projectVariable]
	for i, root := range e.CursorRoots {
		if runtime.GOOS == "windows" {
			root = strings.TrimPrefix(root, "/") // Cursor writes /c:/work
		}
		if i == 0 || within(root, e.Dir) {
			dir = root
		}
	}
	// Codex sets no variable, but starts every hook in the session's folder.
	// Cursor starts them in its own settings folder.
	if dir == "" && c.name != "cursor" {
		dir = e.from.Dir
	}
	if !filepath.IsAbs(dir) {
		return ""
	}
	if resolved := resolve(dir); resolved == filepath.Dir(resolved) || within(resolved, resolve(e.from.Home)) {
		return ""
	}
	return filepath.Clean(dir)
}

func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
