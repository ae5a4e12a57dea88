package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/internal/group"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/policy"
)

// exitGrace is how long a command gets to clean up, and how long its output may
// stay open after it has ended.
const exitGrace = time.Second

const execSchema = `{"type":"object","additionalProperties":false,"required":["command"],"properties":{
"command":{"type":"string","description":"A bash command line."},
"cwd":{"type":"string","description":"The folder to run it in."},
"timeout_ms":{"type":"number","minimum":1,"description":"A shorter time limit than the configured one."}}}`

type execArgs struct {
	Command   string  `json:"command"`
	Cwd       string  `json:"cwd"`
	TimeoutMs float64 `json:"timeout_ms"`
}

type execResult struct {
	// ExitCode is -1 if a signal ended it.
	ExitCode   int    `json:"exit_code"`
	Stdout     string `json:"stdout"`
	Stderr     string `json:"stderr"`
	DurationMs int64  `json:"duration_ms"`
	TimedOut   bool   `json:"timed_out"`
	Truncated  bool   `json:"truncated"`
}

// A Shell runs exec/run.
type Shell struct {
	// Policy returns the one that the gate now judges by.
	Policy func() *policy.Policy
}

// Tools returns exec/run.
func (s Shell) Tools() []mcp.LocalTool {
	tool := newTool("exec/run", "Run a bash command on the gate's machine. It has no input, and whatever it starts ends with it.", execSchema, s.run)
	_, tool.Dir = s.Policy().ShellStart(gateway.Call{}, "")
	return []mcp.LocalTool{tool}
}

func (s Shell) run(ctx context.Context, call gateway.Call, args execArgs) (any, error) {
	bash, err := findBash()
	if err != nil {
		return nil, err
	}
	dir, home := s.Policy().ShellStart(call, args.Cwd)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("the command was not run: %q is not a folder on the gate's machine; give cwd in full", dir)
	}
	settings := s.Policy().Settings(call.Agent)
	cmd := exec.Command(bash, "--noprofile", "--norc", "-c", "--", args.Command)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + home, "PATH=" + searchPath()}
	for name, value := range settings.ExecEnv {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return runInGroup(ctx, cmd, timeoutOf(args.TimeoutMs, settings.ExecTimeout))
}

// findBash never falls back to sh, which reads some lines differently from the policy's parser.
func findBash() (string, error) {
	if runtime.GOOS == "windows" {
		return "", errors.New("exec/run is not available on a gate that runs on Windows")
	}
	if path, err := exec.LookPath("/bin/bash"); err == nil {
		return path, nil
	}
	path, err := exec.LookPath("bash")
	if err != nil {
		return "", fmt.Errorf("exec/run needs bash on the gate's machine: %w", err)
	}
	return path, nil
}

// searchPath leaves out relative folders, through which "ls" could be the project's own file.
func searchPath() string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	return cmp.Or(strings.Join(dirs, ":"), "/usr/local/bin:/usr/bin:/bin")
}

func runInGroup(ctx context.Context, cmd *exec.Cmd, timeout time.Duration) (any, error) {
	var stdout, stderr capture
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, exitGrace
	started := time.Now()
	family, err := group.Start(cmd)
	if err != nil {
		return nil, fmt.Errorf("the command could not be started: %w", err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // the exit code is part of the result
	}()
	var result execResult
	select {
	case <-exited:
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(timeout):
		result.TimedOut = true
	}
	family.Terminate()
	select {
	case <-exited:
	case <-time.After(exitGrace):
	}
	family.Close()
	_ = cmd.Process.Kill() // it may have left the group
	<-exited
	result.ExitCode, result.DurationMs = cmd.ProcessState.ExitCode(), time.Since(started).Milliseconds()
	result.Stdout, result.Stderr, result.Truncated = stdout.String(), stderr.String(), stdout.cut()+stderr.cut() > 0
	return result, err
}
