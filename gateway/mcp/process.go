package mcp

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/airlock/airlock/gateway/internal/group"
)

// exitGrace is how long an upstream gets to exit after each, ever firmer, request.
const exitGrace = time.Second

// inherited are the gate's variables that an upstream needs to find its way. None holds a secret.
var inherited = []string{
	"HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE",
	"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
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

// A process is an upstream's program, with all that it starts.
type process struct {
	stdin  io.WriteCloser
	stdout *os.File
	// stop asks it to exit, and then insists. It does not wait.
	stop   func()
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
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = environment(upstream.Env), childStdout, stderr, exitGrace
	stopping := make(chan struct{})
	p := &process{stdout: stdout, stop: sync.OnceFunc(func() { close(stopping) }), exited: make(chan struct{})}
	var family *group.Group
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		family, err = group.Start(cmd)
	}
	if err != nil {
		stdout.Close()
		return nil, fmt.Errorf("it could not be started: %w", err)
	}
	go p.watch(cmd, family, stopping)
	return p, nil
}

func (p *process) watch(cmd *exec.Cmd, family *group.Group, stopping <-chan struct{}) {
	waited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(waited)
	}()
	select {
	case <-waited:
	case <-stopping:
	}
	for _, insist := range []func(){func() { p.stdin.Close() }, family.Terminate} {
		insist()
		select {
		case <-waited:
		case <-time.After(exitGrace):
		}
	}
	family.Close()
	_ = cmd.Process.Kill() // it may have left the group
	<-waited
	p.exit = errors.New(cmd.ProcessState.String())
	// So may a descendant, which would hold the pipe open.
	time.AfterFunc(exitGrace, func() { p.stdout.Close() })
	close(p.exited)
}
