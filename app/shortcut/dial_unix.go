//go:build unix

package shortcut

import (
	"os"
	"syscall"
)

// dial does without package net, which is among the last to be initialized.
func dial(socket string) (*os.File, error) {
	if target, err := os.Readlink(socket); err == nil { // the home's path is too long for a socket
		socket = target
	}
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Connect(fd, &syscall.SockaddrUnix{Name: socket}); err != nil {
		_ = syscall.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), socket), nil
}
