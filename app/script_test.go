package app

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/airlock/airlock/app/home"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"airlock": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) { testscript.Run(t, scriptParams("testdata")) }

func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "user"))
			env.Setenv("AIRLOCK_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(env.WorkDir, "no-bus"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"gate-up":    gateUp,
			"capture":    capture,
			"eventually": eventually,
		},
	}
}

func waitFor(ts *testscript.TestScript, what string, happened func() bool) {
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

// gate-up waits for the home's gate, and sets AGENT_URL, DASHBOARD_URL and MANAGEMENT_URL.
func gateUp(ts *testscript.TestScript, _ bool, _ []string) {
	waitFor(ts, "the gate", func() bool {
		gate, running := home.Home{Dir: ts.Getenv("AIRLOCK_HOME")}.Running()
		ts.Setenv("AGENT_URL", gate.AgentURL)
		ts.Setenv("DASHBOARD_URL", gate.DashboardURL)
		ts.Setenv("MANAGEMENT_URL", gate.ManagementURL)
		return running
	})
}

// capture NAME PATTERN sets NAME to the pattern's last group in stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s in stdout", args[1])
	}
	ts.Setenv(args[0], match[len(match)-1])
}

// eventually PATTERN COMMAND... runs the command until its stdout matches.
func eventually(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	waitFor(ts, args[0], func() bool { return ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) })
}
