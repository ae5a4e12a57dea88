// Package home is the folder that holds one gate's state, and the way to find
// and reach the gate that runs there.
package home

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// A Home is $AIRLOCK_HOME. The folder may not exist yet.
type Home struct {
	// Dir is absolute.
	Dir string
}

// Find returns $AIRLOCK_HOME or, without it, airlock in the user's config folder.
func Find() (Home, error) {
	dir := os.Getenv("AIRLOCK_HOME")
	if strings.HasPrefix(dir, "~") { // as a path it would name another home in each folder
		return Home{}, fmt.Errorf("AIRLOCK_HOME is %s, and only a shell expands the ~: write the full path", dir)
	}
	if dir == "" {
		configs, err := os.UserConfigDir()
		if err != nil {
			return Home{}, fmt.Errorf("set AIRLOCK_HOME: %w", err)
		}
		dir = filepath.Join(configs, "airlock")
	}
	dir, err := filepath.Abs(dir)
	return Home{Dir: dir}, err
}

func (h Home) path(name string) string { return filepath.Join(h.Dir, name) }

// Config is the path of the config file that is used without --config.
func (h Home) Config() string { return h.path("airlock.yaml") }

// Database is the path of the store.
func (h Home) Database() string { return h.path("airlock.db") }

// AuditHead is the path of the file with the head of a store's log. The database's suffix is empty.
func (h Home) AuditHead(suffix string) string { return h.path("audit" + suffix + ".head") }

// Secrets is the path of the file that ${VAR} falls back to.
func (h Home) Secrets() string { return h.path("secrets.env") }

// Tailnet is the folder of the gate's tailnet node.
func (h Home) Tailnet() string { return h.path("tailnet") }

// Create makes the folder if need be, and makes it private to the user.
func (h Home) Create() error {
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(h.Dir)
	switch {
	case err != nil:
		return err
	case info.Mode()&os.ModeSticky != 0:
		return errors.New(h.Dir + " is shared with other users; set AIRLOCK_HOME to a folder of its own")
	case info.Mode().Perm() == 0o700 || runtime.GOOS == "windows":
		return nil
	}
	return os.Chmod(h.Dir, 0o700)
}
