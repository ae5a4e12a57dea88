//go:build interop

package interop

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/app/connect"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/mobileapi"
)

const patience = 4 * time.Minute

const gateConfig = `
server: {port: 0, management_api: {port: 0}}
approvals: {provider: {type: dashboard, port: 0}}
providers: %s
agents:
  %s:
    default: ask
    allow: [exec/run]
    exec: {default: ask, allow: ["sh allowed.sh"], deny: ["sh blocked.sh"]}
`

// A world is one user with one client, one project and one gate.
type world struct {
	*testing.T
	client        client
	user, project string
	home          home.Home
	model         *model
	gate          *server.Server
	approver      *mobileapi.Client
	providers     string
	relay         []string
	program       string
}

func newWorld(t *testing.T, c client) *world {
	// The spaces and the quote are for the hook's command line.
	user := filepath.Join(t.TempDir(), "o'neil home")
	w := &world{
		T: t, client: c, user: user, project: filepath.Join(user, "project"),
		home: home.Home{Dir: filepath.Join(user, "gate home")}, model: newModel(t), providers: "{}", program: airlock,
	}
	for _, name := range []string{"allowed", "blocked"} {
		w.put(filepath.Join(w.project, name+".sh"), "touch "+name)
	}
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) put(path, text string) {
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) startGate() { w.startGateWith(fmt.Sprintf(gateConfig, w.providers, w.client.name)) }

func (w *world) startGateWith(config string) {
	w.put(w.home.Config(), config)
	gate, err := server.Start(w.Context(), server.Options{Home: w.home})
	w.must(err)
	w.Cleanup(func() { gate.Close() })
	w.gate, w.approver = gate, gate.Client("ada")
}

// command runs with nothing of the real user's environment.
func (w *world) command(argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.Context(), patience)
	w.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = w.project, time.Second
	cmd.Env = append(w.client.env(w.model.url), "HOME="+w.user, "PATH=/usr/bin:/bin:"+filepath.Dir(w.client.command[0]))
	return cmd
}

func (w *world) airlock(args ...string) (string, error) {
	cmd := w.command(append([]string{w.program}, args...)...)
	cmd.Env = append(cmd.Env, "AIRLOCK_HOME="+w.home.Dir) // which the client does not get
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (w *world) putSettings() {
	for path, text := range w.client.files(w.model.url, w.relay) {
		w.put(filepath.Join(w.user, path), text)
	}
}

func (w *world) connect(flags ...string) {
	w.putSettings()
	if output, err := w.airlock(append([]string{"connect", w.client.name}, flags...)...); err != nil {
		w.Fatalf("connect: %v\n%s", err, output)
	}
	if w.client.name == "codex" {
		w.trustCodexHooks()
	}
}

// trustCodexHooks does what a user does under /hooks.
func (w *world) trustCodexHooks() {
	hooks, err := connect.ListCodexHooks(w.command(w.client.command[0], "app-server"))
	w.must(err)
	path := filepath.Join(w.user, ".codex/config.toml")
	config, err := os.ReadFile(path)
	w.must(err)
	for _, hook := range hooks {
		config = fmt.Appendf(config, "\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.Hash)
	}
	w.put(path, string(config))
}

// A turn is a run of the client.
type turn struct {
	cmd    *exec.Cmd
	output strings.Builder
	done   chan struct{}
}

// start has the model make the given calls.
func (w *world) start(flags []string, script ...toolCall) *turn {
	w.model.play(script)
	run := &turn{cmd: w.command(slices.Concat(w.client.command, flags)...), done: make(chan struct{})}
	run.cmd.Stdout, run.cmd.Stderr = &run.output, &run.output
	w.must(run.cmd.Start())
	go func() {
		defer close(run.done)
		_ = run.cmd.Wait() // the files and the model say how it went
	}()
	w.Cleanup(func() {
		if <-run.done; w.Failed() {
			w.Logf("%s printed:\n%s", w.client.name, &run.output)
		}
	})
	return run
}

func (w *world) pending() []mobileapi.Approval {
	pending, err := w.approver.Pending(w.Context())
	w.must(err)
	return pending
}

// held waits for a request, or returns false if the client ends first.
func (w *world) held(run *turn) (mobileapi.Approval, bool) {
	for {
		if pending := w.pending(); len(pending) > 0 {
			return pending[0], true
		}
		select {
		case <-run.done:
			return mobileapi.Approval{}, false
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (w *world) request(run *turn) mobileapi.Approval {
	w.Helper()
	request, ok := w.held(run)
	if !ok {
		w.Fatal("the client ended without asking")
	}
	return request
}

func (w *world) decide(request mobileapi.Approval, decision mobileapi.Decision) {
	_, err := w.approver.Decide(w.Context(), request.ID, decision)
	w.must(err)
}

// finish waits for the client to end without asking anything more.
func (w *world) finish(run *turn) {
	w.Helper()
	if request, asked := w.held(run); asked {
		w.Fatalf("asked about %s %s", request.Tool, request.Args)
	}
}

func (w *world) wantFile(name string, want bool) {
	w.Helper()
	if _, err := os.Stat(filepath.Join(w.project, name)); (err == nil) != want {
		w.Errorf("%s exists: %t, want %t", name, !want, want)
	}
}

func (w *world) wantHeard(text string) {
	w.Helper()
	if !strings.Contains(w.model.heard(), text) {
		w.Errorf("the model was not told %q", text)
	}
}
