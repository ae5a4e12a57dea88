//go:build unix

package group

import (
	"os"
	"os/exec"
	"syscall"
)

// watchScript ends its process group when its input closes, which is the only
// sign that a killed gate leaves.
const watchScript = `trap '' TERM; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0`

// A Group is a process and its descendants, which end when this process does.
type Group struct {
	id      int
	watcher *exec.Cmd // nil where there is no shell; the program then sees only the end of its input
}

// Start starts cmd in a group of its own.
func Start(cmd *exec.Cmd) (*Group, error) {
	g := new(Group)
	watcher := exec.Command("/bin/sh", "-c", watchScript, "airlock-watcher")
	watcher.Env, watcher.SysProcAttr = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	if watcher.Start() == nil {
		g.id, g.watcher = watcher.Process.Pid, watcher
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if err := cmd.Start(); err != nil {
		g.Close()
		return nil, err
	}
	if g.watcher == nil {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

// Terminate asks every process to end.
func (g *Group) Terminate() { g.signal(syscall.SIGTERM) }

func (g *Group) signal(signal syscall.Signal) {
	if g.id != 0 {
		_ = syscall.Kill(-g.id, signal)
	}
}

// Close kills whatever is left.
func (g *Group) Close() {
	g.signal(syscall.SIGKILL)
	if g.watcher != nil {
		_ = g.watcher.Wait()
	}
}
