package home

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/gofrs/flock"
)

const (
	launchLimit = 30 * time.Second
	launchPoll  = 10 * time.Millisecond
	maxLogBytes = 1 << 20
)

// Log is the path of the file that a gate started by [Home.Launch] writes to.
func (h Home) Log() string { return h.path("gate.log") }

// Launch returns the home's gate. If there is none, it starts this program's serve
// command with configPath, to outlive the caller. Many processes may call it at once.
func (h Home) Launch(ctx context.Context, configPath string) (Gate, error) {
	if gate, ok := h.Running(); ok {
		return gate, nil
	}
	if err := h.Create(); err != nil {
		return Gate{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, launchLimit, fmt.Errorf("the gate is not up after %s; see %s", launchLimit, h.Log()))
	defer cancel()
	turn := flock.New(h.path("launch.lock"))
	if _, err := turn.TryLockContext(ctx, launchPoll); err != nil {
		return Gate{}, errors.Join(context.Cause(ctx), err)
	}
	defer turn.Close()

	var exited <-chan error
	for {
		if gate, ok := h.Running(); ok {
			return gate, nil
		}
		// A gate that is starting or stopping has the home, but does not answer.
		if exited == nil && !h.taken() {
			var err error
			if exited, err = h.spawn(configPath); err != nil {
				return Gate{}, fmt.Errorf("start the gate: %w", err)
			}
		}
		select {
		case err := <-exited:
			if !h.taken() {
				return Gate{}, err
			}
			exited = nil
		case <-ctx.Done():
			return Gate{}, context.Cause(ctx)
		case <-time.After(launchPoll):
		}
	}
}

// taken may turn away a gate that starts at that instant, so it is only for a caller who will start one.
func (h Home) taken() bool {
	lock := flock.New(h.path(gateLock))
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

// spawn returns a channel that gets what the gate printed, should it exit.
func (h Home) spawn(configPath string) (<-chan error, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var logged int64
	if info, err := os.Stat(h.Log()); err == nil && (info.Size() < maxLogBytes || os.Remove(h.Log()) != nil) {
		logged = info.Size()
	}
	log, err := os.OpenFile(h.Log(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, "serve", "--config", configPath)
	cmd.Env = append(os.Environ(), "AIRLOCK_HOME="+h.Dir)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, detached()
	// Never the caller's project, whose files would then steer npx and its like for every agent.
	if cmd.Dir, err = os.UserHomeDir(); err != nil || !isDir(cmd.Dir) {
		cmd.Dir = string(os.PathSeparator)
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() {
		_ = cmd.Wait()
		output, _ := os.ReadFile(h.Log())
		output = output[min(logged, int64(len(output))):]
		exited <- fmt.Errorf("the gate did not start (%s):\n%.2000s", cmd.ProcessState, bytes.TrimSpace(output))
	}()
	return exited, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
