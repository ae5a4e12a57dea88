package mcp

import (
	"os"
	"syscall"
)

func groupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{HideWindow: true} }

func terminateGroup(leader *os.Process) { killGroup(leader) }

func killGroup(leader *os.Process) { _ = leader.Kill() }
