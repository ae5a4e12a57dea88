//go:build interop

// Package interop runs the real coding agents against a scripted model, behind
// the hook that `airlock connect` installs, and real MCP servers and the
// conformance suite through the gateway. Run it with `make interop`.
package interop

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// isolatedVariable is set once the tests are in a network with only loopback.
const isolatedVariable = "AIRLOCK_INTEROP_ISOLATED"

var (
	toolsDir, _  = filepath.Abs("../tools/clients")
	airlock, _   = filepath.Abs("../bin/airlock")
	sdkServer, _ = filepath.Abs("../tools/everything-server")
)

func TestMain(m *testing.M) {
	var err error
	switch notes := os.Getenv(upstreamVariable); {
	case notes != "":
		err = serveUpstream(notes)
	case os.Getenv(isolatedVariable) != "":
		os.Exit(m.Run())
	default:
		err = installAndIsolate()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "interop:", err)
		os.Exit(1)
	}
}

func installAndIsolate() error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("the clients run in a Linux network namespace, which %s lacks", runtime.GOOS)
	}
	if err := install(); err != nil {
		return err
	}
	if err := run("go", "build", "-o", sdkServer, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"); err != nil {
		return err
	}
	const script = `ip link set lo up && exec env ` + isolatedVariable + `=1 "$@"`
	return run("unshare", slices.Concat([]string{"--map-root-user", "--net", "sh", "-c", script, "sh"}, os.Args)...)
}

func install() error {
	stamp, wanted := filepath.Join(toolsDir, "installed.txt"), strings.Join(packages, "\n")
	if have, _ := os.ReadFile(stamp); string(have) == wanted {
		return nil
	}
	flags := []string{"install", "--prefix", toolsDir, "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"}
	if err := run("npm", append(flags, packages...)...); err != nil {
		return err
	}
	return os.WriteFile(stamp, []byte(wanted), 0o644)
}

func run(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}
