package connect

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/hook"
	"github.com/airlock/airlock/gateway/policy"
	"github.com/airlock/airlock/gateway/process"
)

// guard turns any failure of the hook, even a kill, into the denial that every client obeys.
// It has no braces, since the client may use the user's own shell, such as fish.
const guard = ` || /bin/sh -c 'echo Airlock did not let this call run. >&2; exit 2'`

// An Invocation is the command line of `airlock hook`.
type Invocation struct {
	Program, Client  string
	Agent, Home, URL string
	Deadline         time.Duration
}

// Flags returns the flags of `airlock hook`, which set i.
func (i *Invocation) Flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("hook", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&i.Agent, "agent", "", "the agent's name in the config (default: the client's name)")
	flags.StringVar(&i.Home, "home", "", "the gate's folder (default: $AIRLOCK_HOME)")
	flags.StringVar(&i.URL, "url", "", "a remote gate (default: $AIRLOCK_URL)")
	flags.DurationVar(&i.Deadline, "deadline", 0, "when to give up and deny; keep it below the client's timeout (default: just below the client's default)")
	return flags
}

// Parse reads the arguments that follow `airlock hook`.
func (i *Invocation) Parse(args []string) error {
	flags := i.Flags()
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return errors.New("name one client: " + strings.Join(hook.Clients(), ", "))
	}
	if i.Deadline < 0 {
		return errors.New("--deadline cannot be negative")
	}
	i.Client = flags.Arg(0)
	return nil
}

// FindHome returns the home that the hook uses.
func (i Invocation) FindHome() (home.Home, error) {
	if i.Home == "" {
		return home.Find()
	}
	dir, err := filepath.Abs(i.Home)
	return home.Home{Dir: dir}, err
}

// Command returns the hook that i stands for.
func (i Invocation) Command() (hook.Command, error) {
	cmd := hook.Command{Client: i.Client, Agent: i.Agent, Deadline: i.Deadline, Process: process.Self(), URL: cmp.Or(i.URL, os.Getenv("AIRLOCK_URL"))}
	h, err := i.FindHome()
	remote := cmd.URL != ""
	cmd.Survey = func(call gateway.Call) []byte { return policy.Survey(call, cmd.Process, remote, h.Dir) }
	if remote {
		err = reach(&cmd, h)
	} else {
		cmd.URL, cmd.Transport = "http://airlock", h.AgentTransport()
	}
	return cmd, err
}

// line returns i as the client's shell is to read it.
func (i Invocation) line(c Client, goos string) string {
	words := []string{i.Program, "hook", i.Client}
	for _, flag := range [][2]string{{"--agent", i.Agent}, {"--url", i.URL}, {"--home", i.Home}, {"--deadline", short(i.Deadline)}} {
		if flag[1] != "" {
			words = append(words, flag[0], flag[1])
		}
	}
	// On Windows, Claude Code runs hooks in Git's bash and the others in PowerShell.
	powerShell := goos == "windows" && c.ID != "claude-code"
	for n, word := range words {
		if goos == "windows" {
			word = strings.ReplaceAll(word, `\`, "/")
		}
		words[n] = quote(word, powerShell)
	}
	if powerShell && words[0][0] == '\'' {
		words[0] = "& " + words[0]
	}
	return strings.Join(words, " ")
}

// quote uses only plain quotes, which sh, bash, zsh and fish read alike.
func quote(word string, powerShell bool) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:"
	switch {
	case word != "" && strings.Trim(word, plain) == "":
		return word
	case powerShell:
		return "'" + strings.NewReplacer("'", "''", "’", "’’", "‘", "‘‘").Replace(word) + "'"
	}
	return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
}

// short writes 1h for 1h0m0s.
func short(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// parseLine reads a hook's command line, and reports whether it is Airlock's.
// The error is what that hook would fail with.
func parseLine(line string) (i Invocation, ours bool, err error) {
	words := firstCommand(strings.TrimPrefix(line, "& "))
	if len(words) < 2 || words[1] != "hook" {
		return i, false, nil
	}
	err = i.Parse(words[2:])
	renamed := err == nil && i.Home != "" && i.Deadline != 0 && slices.Contains(hook.Clients(), i.Client)
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(words[0])), ".exe")
	i.Program = words[0]
	return i, renamed || name == "airlock", err
}

func firstCommand(line string) (words []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	var first *syntax.CallExpr
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && first == nil {
			first = call
		}
		return first == nil
	})
	if first == nil {
		return nil
	}
	words, _ = expand.Fields(&expand.Config{Env: expand.ListEnviron(os.Environ()...)}, first.Args...)
	return words
}
