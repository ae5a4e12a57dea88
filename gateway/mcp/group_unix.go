//go:build unix

package mcp

import (
	"os/exec"
	"syscall"
)

// watchScript ends its process group when its input closes, which is the only
// sign that a killed gate leaves.
const watchScript = `trap '' TERM; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0`

// A group is a process and its descendants, which end when this process does.
type group struct {
	id      int
	watcher *exec.Cmd // nil where there is no shell; an upstream then sees only the end of its input
}

func startInGroup(cmd *exec.Cmd) (*group, error) {
	g := new(group)
	watcher := exec.Command("/bin/sh", "-c", watchScript, "airlock-watcher")
	watcher.Env, watcher.SysProcAttr = environment(nil), &syscall.SysProcAttr{Setpgid: true}
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	if watcher.Start() == nil {
		g.id, g.watcher = watcher.Process.Pid, watcher
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if err := cmd.Start(); err != nil {
		g.close()
		return nil, err
	}
	if g.watcher == nil {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

func (g *group) terminate() { g.signal(syscall.SIGTERM) }

func (g *group) signal(signal syscall.Signal) {
	if g.id != 0 {
		_ = syscall.Kill(-g.id, signal)
	}
}

// close kills whatever is left.
func (g *group) close() {
	g.signal(syscall.SIGKILL)
	if g.watcher != nil {
		_ = g.watcher.Wait()
	}
}
