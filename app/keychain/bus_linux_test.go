package keychain

import (
	"os"
	"path/filepath"
	"testing"
)

func TestNoBusIsStarted(t *testing.T) {
	dir := t.TempDir()
	launcher := filepath.Join(dir, "dbus-launch")
	if err := os.WriteFile(launcher, []byte("#!/bin/sh\n: >\"$0.ran\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "")
	if _, err := Get("airlock-test", "nobody"); err == nil {
		t.Error("found a secret that was never stored")
	}
	if _, err := os.Stat(launcher + ".ran"); err == nil {
		t.Error("dbus-launch was run")
	}
}
