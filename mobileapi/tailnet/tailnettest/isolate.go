// Package tailnettest runs a real tailnet on loopback: a coordination server, a
// relay and nodes. It runs only where there is no other network to reach.
package tailnettest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
)

// isolatedVariable marks the copy of the program that is in the namespace.
const isolatedVariable = "AIRLOCK_TEST_ISOLATED"

// ErrCannotIsolate is returned where a process cannot have a network of its own.
var ErrCannotIsolate = errors.New("a tailnet test needs a Linux network namespace, and so root or unprivileged user namespaces")

// exitCannotIsolate is the status of a copy that could not set its network up.
const exitCannotIsolate = 77

// Isolated reports whether this process is one that [RunIsolated] started, and then readies its network.
func Isolated() bool {
	if os.Getenv(isolatedVariable) == "" {
		return false
	}
	if err := errors.Join(raiseLoopback(), onlyLoopback()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitCannotIsolate)
	}
	return true
}

// RunIsolated runs cmd, a copy of this program, with loopback as its only network.
func RunIsolated(cmd *exec.Cmd) error {
	// Tailscale takes loopback alone for being offline.
	cmd.Env = append(cmd.Environ(), isolatedVariable+"=1", "TS_ASSUME_NETWORK_UP_FOR_TEST=1")
	err := inNamespace(cmd)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrCannotIsolate, err)
	}
	if err = cmd.Wait(); cmd.ProcessState.ExitCode() == exitCannotIsolate {
		return ErrCannotIsolate
	}
	return err
}

func onlyLoopback() error {
	interfaces, err := net.Interfaces()
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the network %s is up, so a tailnet here could reach out", each.Name)
		}
	}
	return err
}
