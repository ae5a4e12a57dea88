package host

import (
	"errors"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

const runKey = `Software\Microsoft\Windows\CurrentVersion\Run`

// Enabled reports whether the item is installed.
func (l LoginItem) Enabled() bool {
	key, err := registry.OpenKey(registry.CURRENT_USER, runKey, registry.QUERY_VALUE)
	if err != nil {
		return false
	}
	defer key.Close()
	_, _, err = key.GetStringValue(l.name())
	return err == nil
}

// Set installs or removes the item.
func (l LoginItem) Set(enabled bool) error {
	key, _, err := registry.CreateKey(registry.CURRENT_USER, runKey, registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	if enabled {
		return key.SetStringValue(l.name(), windows.ComposeCommandLine(l.Command))
	}
	if err := key.DeleteValue(l.name()); !errors.Is(err, registry.ErrNotExist) {
		return err
	}
	return nil
}
