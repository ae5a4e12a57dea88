//go:build unix

package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// AdoptLoginPath puts the login shell's PATH ahead of this process's: an app
// opened from the desktop would not otherwise find npx and the like.
func AdoptLoginPath(ctx context.Context) error {
	const marker = "airlock-path:" // start-up files may print anything
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// Interactive too, since nvm and its kind set PATH in .zshrc or .bashrc.
	shell := exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-l", "-i", "-c", "echo "+marker+"; /usr/bin/printenv PATH")
	// In a session of its own it cannot take over a terminal.
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// An agent that a start-up file leaves running keeps the pipe open.
	shell.WaitDelay = 100 * time.Millisecond
	output, err := shell.Output()
	_, after, _ := strings.Cut(string(output), marker+"\n")
	path, _, found := strings.Cut(after, "\n")
	if !found {
		return fmt.Errorf("ask %s for its PATH: %w", shell.Path, cmp.Or(err, errors.New("no answer")))
	}
	dirs := filepath.SplitList(path)
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return os.Setenv("PATH", strings.Join(dirs, ":"))
}
