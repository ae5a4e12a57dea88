package policy_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy"
	"github.com/airlock/airlock/gateway/process"
)

const (
	allow = gateway.Allow
	ask   = gateway.Ask
	deny  = gateway.Deny
)

// A world is a scratch computer with a home folder, a project and a policy for the agent "codex".
type world struct {
	testing.TB
	root, home, project, own string
	policy                   *policy.Policy
}

func compile(config string, protected ...string) (*policy.Policy, error) {
	var spec policy.Spec
	decoder := yaml.NewDecoder(strings.NewReader(config))
	decoder.KnownFields(true)
	if err := decoder.Decode(&spec); err != nil {
		return nil, err
	}
	return policy.Compile(spec, policy.Options{Protected: protected})
}

// newWorld makes each of files under the home folder. "name -> target" is a link, and "name = text" has contents.
func newWorld(t testing.TB, config string, files ...string) *world {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{TB: t, root: root, home: root + "/home", project: root + "/home/project", own: root + "/home/.config/airlock"}
	t.Setenv("HOME", w.home)
	t.Setenv("CDPATH", "")
	w.create("project/src/main.go", "project/README.md", "project/.git/config", ".config/airlock/secrets.env", ".ssh/id_rsa", "other/notes.txt")
	w.create(files...)
	if w.policy, err = compile(config, w.own); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *world) create(files ...string) {
	w.Helper()
	for _, file := range files {
		name, target, isLink := strings.Cut(file, " -> ")
		name, text, _ := strings.Cut(name, " = ")
		name = filepath.Join(w.home, name)
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		if err == nil && isLink {
			err = os.Symlink(strings.Replace(target, "~", w.home, 1), name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(text), 0o600)
		}
		if err != nil {
			w.Fatal(err)
		}
	}
}

func (w *world) call(tool, args string) gateway.Call {
	args = strings.ReplaceAll(args, "HOME/", w.home+"/")
	return gateway.Call{Agent: "codex", Tool: tool, Args: []byte(args), Dir: w.project, Project: w.project}
}

func (w *world) shell(command string) gateway.Call {
	call := w.call("exec/run", "")
	call.Args, _ = json.Marshal(map[string]string{"command": command})
	return call
}

// check also judges the call as a gate on another computer would, from its survey alone.
func (w *world) check(want gateway.Action, call gateway.Call) gateway.Verdict {
	w.Helper()
	verdict := w.policy.Judge(call)
	if verdict.Action != want {
		w.Errorf("%s %.200s\n got %s by %q: %s; want %s", call.Tool, call.Args, verdict.Action, verdict.Rule, verdict.Reason, want)
	}
	if call.Machine == nil {
		call.Machine = policy.Survey(call, process.Self(), true, w.own)
		if remote := w.policy.Judge(call); remote.Action != verdict.Action || remote.Rule != verdict.Rule {
			w.Errorf("%.200s\n from afar got %s by %q: %s; here %s by %q", call.Args, remote.Action, remote.Rule, remote.Reason, verdict.Action, verdict.Rule)
		}
	}
	return verdict
}

// lines splits a list of commands, in which ⏎ stands for a line break and ´ for a backquote.
func lines(list string) (commands []string) {
	for line := range strings.Lines(strings.TrimSpace(list)) {
		commands = append(commands, strings.NewReplacer("⏎", "\n", "´", "`").Replace(strings.TrimSpace(line)))
	}
	return commands
}

func (w *world) commands(want gateway.Action, list string) {
	w.Helper()
	for _, command := range lines(list) {
		for _, cause := range w.check(want, w.shell(command)).Causes {
			if !strings.Contains(command, cause.Part) {
				w.Errorf("%q: the part %q is not in the command", command, cause.Part)
			}
		}
	}
}
