// Command bench builds airlock, measures it and prints a table. Run it from the
// repository's root; name benchmarks to run only those.
//
//	go run ./build/bench [NAME...]
//
// Only the ratios within one run mean anything. It exits with 1 if a benchmark
// fails or a figure is past its limit.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/mobileapi/tailnet/tailnettest"
)

// benchmarks run in this order. Each has a file of its own.
var benchmarks = []benchmark{
	{"mcp", benchMCP},
	{"catalog", benchCatalog},
	{"held", benchHeld},
	{"crowd", benchCrowd},
	{"idle", benchIdle},
	{"rest", benchREST},
	{"approver", benchApprover},
	{"channels", benchChannels},
	{"hook", benchHook},
	{"policy", benchPolicy},
	{"explain", benchExplain},
	{"config", benchConfig},
	{"library", benchLibrary},
	{"grants", benchGrants},
	{"history", benchHistory},
	{"redis", benchRedis},
	{"phone", benchPhone},
}

type benchmark struct {
	name string
	run  func(context.Context, *bench) error
}

// A bench is what the benchmarks share.
type bench struct {
	table
	dir     string // scratch, removed at the end
	airlock string // the built binary
}

// errSkipped is wrapped by a benchmark that lacks something it needs.
var errSkipped = errors.New("skipped")

func main() {
	var err error
	if os.Getenv(upstreamVariable) != "" {
		err = serveUpstream()
	} else if url := os.Getenv(waiterVariable); url != "" {
		err = waitOnRedis(url)
	} else if tailnettest.Isolated() {
		err = measurePhone(&bench{dir: os.Args[1], airlock: os.Args[2]})
	} else {
		err = run(os.Args[1:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(benchmarks, func(b benchmark) bool { return b.name == name }) {
			return fmt.Errorf("there is no benchmark %q", name)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{dir: dir, airlock: filepath.Join(dir, "airlock")}
	if err := goBuild(ctx, "-o", b.airlock, "."); err != nil {
		return err
	}
	var failures []error
	for _, benchmark := range benchmarks {
		if len(names) > 0 && !slices.Contains(names, benchmark.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, "measuring", benchmark.name)
		if err := benchmark.run(ctx, b); errors.Is(err, errSkipped) {
			fmt.Fprintf(os.Stderr, "%s: %v\n", benchmark.name, err)
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", benchmark.name, err))
		}
	}
	return errors.Join(append(failures, b.print(os.Stdout))...)
}

func goBuild(ctx context.Context, args ...string) error {
	build := exec.CommandContext(ctx, "go", append([]string{"build"}, args...)...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}
