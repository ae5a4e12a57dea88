//go:build unix

package host

import (
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestOneInstanceForEachFolder(t *testing.T) {
	dir := t.TempDir()
	first, err := Claim(dir)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Claim(dir); !errors.Is(err, ErrRunning) {
		t.Fatalf("a second claim gave %v", err)
	}
	if err := Knock(dir); err != nil {
		t.Fatal(err)
	}
	select {
	case <-first.Knocks:
	case <-time.After(30 * time.Second):
		t.Fatal("the first instance heard no knock")
	}
	first.Release()
	next, err := Claim(dir)
	if err != nil {
		t.Fatal(err)
	}
	next.Release()
}

func TestLoginPathComesFirstDespiteAChattyProfile(t *testing.T) {
	home := t.TempDir()
	profile := "printf 'Welcome\\nPATH=/wrong'\nexport PATH='/my tools:/usr/bin'\n"
	if err := os.WriteFile(filepath.Join(home, ".profile"), []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", "/usr/bin:/inherited")
	t.Setenv("SHELL", "/no/such/shell")
	if err := AdoptLoginPath(t.Context()); err == nil {
		t.Error("a missing shell gave no error")
	}
	t.Setenv("SHELL", "/bin/sh")
	if err := AdoptLoginPath(t.Context()); err != nil || os.Getenv("PATH") != "/my tools:/usr/bin:/inherited" {
		t.Errorf("PATH is %q: %v", os.Getenv("PATH"), err)
	}
}

func TestLoginItem(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	item := LoginItem{Home: "/a", Command: []string{"/my apps/airlock", `100% "$x" <&> \`}}
	for _, enabled := range []bool{false, true, true, false} {
		if err := item.Set(enabled); err != nil || item.Enabled() != enabled || (LoginItem{Home: "/b"}).Enabled() {
			t.Fatalf("after Set(%v), Enabled is %v: %v", enabled, item.Enabled(), err)
		}
	}
	if want := `Exec="/my apps/airlock" "100%% \\"\\$x\\" <&> \\\\"`; !strings.Contains(item.desktopEntry(), want+"\n") {
		t.Errorf("want %s in:\n%s", want, item.desktopEntry())
	}
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	if err := xml.Unmarshal([]byte(item.launchAgent()), &plist); err != nil || !slices.Equal(plist.Arguments, item.Command) {
		t.Errorf("the launch agent runs %q: %v", plist.Arguments, err)
	}
}
