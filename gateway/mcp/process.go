package mcp

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// exitGrace is how long an upstream gets to exit after each, ever firmer, request.
const exitGrace = time.Second

// inherited are the gate's variables that an upstream needs to find its way. None holds a secret.
var inherited = []string{
	"HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE",
	"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
}

// A process is an upstream's program, with all that it starts.
type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	exited chan struct{}
	exit   error // never nil once exited
}

func startProcess(upstream Upstream, stderr io.Writer) (*process, error) {
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	cmd := exec.Command(upstream.Command, upstream.Args...)
	cmd.Env, cmd.SysProcAttr = environment(upstream.Env), groupAttributes()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = childStdout, stderr, exitGrace
	p := &process{cmd: cmd, stdout: stdout, exited: make(chan struct{})}
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		started := make(chan error)
		go p.run(started)
		err = <-started
	}
	if err != nil {
		stdout.Close()
		return nil, fmt.Errorf("it could not be started: %w", err)
	}
	return p, nil
}

func environment(configured map[string]string) []string {
	env := []string{} // nil would mean all of the gate's
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range configured {
		env = append(env, name+"="+value)
	}
	return env
}

func (p *process) run(started chan<- error) {
	// Linux ends the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.cmd.Start()
	if started <- err; err != nil {
		return
	}
	_ = p.cmd.Wait()
	p.exit = errors.New(p.cmd.ProcessState.String())
	killGroup(p.cmd.Process)
	// A descendant that left the group may still hold the pipe open.
	time.AfterFunc(exitGrace, func() { p.stdout.Close() })
	close(p.exited)
}

func (p *process) stop() {
	p.stdin.Close()
	for _, insist := range []func(*os.Process){terminateGroup, killGroup} {
		select {
		case <-p.exited:
			return
		case <-time.After(exitGrace):
			insist(p.cmd.Process)
		}
	}
}
