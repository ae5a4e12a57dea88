package connect

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Program returns the path of the `airlock` that hooks are to run: this program
// or, in the desktop app, the one beside it.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return programFor(self)
}

func programFor(self string) (string, error) {
	if strings.Contains(self, "go-build") || strings.Contains(self, "/AppTranslocation/") {
		return "", fmt.Errorf("%s is a temporary copy, which a hook would not find later; install Airlock and connect from there", self)
	}
	if strings.HasPrefix(filepath.Base(self), "airlock-desktop") {
		self = filepath.Join(filepath.Dir(self), "airlock")
		if runtime.GOOS == "windows" {
			self += ".exe"
		}
	}
	info, err := os.Stat(self)
	if err != nil {
		return "", fmt.Errorf("the hook needs the airlock program beside the app: %w", err)
	}
	// A package manager's link outlives the version that it points to.
	if link, err := exec.LookPath("airlock"); err == nil && filepath.IsAbs(link) {
		if linked, err := os.Stat(link); err == nil && os.SameFile(info, linked) {
			return link, nil
		}
	}
	return self, nil
}
