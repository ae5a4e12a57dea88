// Package examples_test runs the examples, as their users would.
package examples_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const module = "github.com/airlock/airlock"

// run returns a command's output. The command has no environment but PATH and env.
func run(t *testing.T, dir, stdin string, env []string, command ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Env = dir, strings.NewReader(stdin), append(env, "PATH="+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func goTool(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return run(t, dir, "", append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off"), append([]string{"go"}, args...)...)
}

func build(t *testing.T, example string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), example)
	goTool(t, example, "build", "-o", binary)
	return binary
}

func contains(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("no %q in:\n%s", part, output)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAnOutsideModuleGetsOnlyWhatItImports(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir, first := t.TempDir(), read(t, "first/main.go")
	if _, main, _ := strings.Cut(first, "func main"); strings.Count(main, "\n") > 20 {
		t.Error("the first example is over 20 lines")
	}
	write(t, filepath.Join(dir, "main.go"), first)
	write(t, filepath.Join(dir, "go.sum"), read(t, "../../go.sum"))
	write(t, filepath.Join(dir, "go.mod"), "module example.com/outside\n")
	goTool(t, dir, "mod", "edit", "-go=1.26", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	modulesWith := func(packages ...string) string {
		source := "package main\n"
		for _, name := range packages {
			source += `import _ "` + module + "/gateway/" + name + "\"\n"
		}
		write(t, filepath.Join(dir, "imports.go"), source)
		listed := goTool(t, dir, "list", "-mod=mod", "-deps", "-f", "{{with .Module}}module:{{.Path}}{{end}}")
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`module:\S+`).FindAllString(listed, -1)))), " ")
	}

	const want = "module:example.com/outside module:github.com/go-json-experiment/json module:github.com/google/jsonschema-go module:" + module
	if got := modulesWith("toolcall", "callapi", "agent", "agent/model", "agent/agenttest"); got != want {
		t.Errorf("the library brings in %s", got)
	}
	contains(t, goTool(t, dir, "run", "."), `refunding {"cents":4999}`)
	for store, other := range map[string]string{"sqlite": "redis", "redis": "sqlite"} {
		got := modulesWith("store/" + store)
		if !strings.Contains(got, store) || regexp.MustCompile(other+"|wails|tailscale").MatchString(got) {
			t.Errorf("the %s store brings in %s", store, got)
		}
	}
}

func TestPolicy(t *testing.T) {
	t.Parallel()
	contains(t, run(t, "", "", nil, build(t, "policy")), "ran lookup_order", "refunds stop at", "nobody answered", "not among the capabilities")
}

func TestTerminal(t *testing.T) {
	t.Parallel()
	binary := build(t, "terminal")
	for typed, want := range map[string]string{
		"Y\r\n": "refunded 4999 cents",
		"{oops\n" + `{"order":"ord-42","cents":100}`: "refunded 100 cents",
		"too much\n": "did not run: denied by the approver: too much",
		"":           "did not run: denied",
	} {
		contains(t, run(t, "", typed, nil, binary), "support wants to issue_refund", want)
	}
}

func TestResume(t *testing.T) {
	t.Parallel()
	binary, dir := build(t, "resume"), t.TempDir()
	started := run(t, dir, "", nil, binary, "start")
	ids := regexp.MustCompile(`approval.requested (\S+) (\S+)`).FindStringSubmatch(started)
	if ids == nil || strings.Contains(started, "bank") {
		t.Fatal(started)
	}
	if approved := run(t, dir, "", nil, binary, "approve", ids[2]); approved != "" {
		t.Fatal(approved)
	}
	contains(t, run(t, dir, "", nil, binary, "finish", ids[1]), "idempotency key "+ids[2], "run.completed", "refunded 4999 cents")
	if again := run(t, dir, "", nil, binary, "finish", ids[1]); again != "" {
		t.Fatal(again)
	}
}

func TestTheManualQuotesTheExamples(t *testing.T) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var examples string
	for _, pattern := range []string{"*/main.go", "*/*.ts", "*/*.py"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			examples += squeeze(read(t, path))
		}
	}
	fenced := regexp.MustCompile("(?s)```(?:go|ts|python)\n(.*?)```")
	for _, page := range []string{"library.md", "agent.md", "call-api.md"} {
		blocks := fenced.FindAllStringSubmatch(read(t, "../"+page), -1)
		if blocks == nil {
			t.Errorf("%s has no code", page)
		}
		for _, block := range blocks {
			if !strings.Contains(examples, squeeze(block[1])) {
				t.Errorf("%s has code that no example has:\n%s", page, block[1])
			}
		}
	}
}
