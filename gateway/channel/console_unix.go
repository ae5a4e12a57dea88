//go:build unix

package channel

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// InForeground returns an error if using the terminal would suspend the whole gate.
func InForeground(terminal *os.File) error {
	raw, err := terminal.SyscallConn()
	if err != nil {
		return err
	}
	behind := false
	err = raw.Control(func(fd uintptr) {
		front, err := unix.IoctlGetInt(int(fd), unix.TIOCGPGRP)
		own, _ := unix.Getpgid(0)
		behind = err == nil && front != own
	})
	if behind {
		return errors.New("the gate is a background job of its terminal: bring it back with fg")
	}
	return err
}
