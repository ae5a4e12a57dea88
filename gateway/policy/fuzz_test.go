package policy_test

import (
	"context"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/gateway/policy"
)

// wouldStart interprets a line with no programs and no files, and reports whether it tries to start program.
func wouldStart(ctx context.Context, program, line string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.ProcSubst, *syntax.FuncDecl: // a real pipe on disk; endless recursion
			return false
		case *syntax.Stmt:
			node.Background = false // so that nothing outlives the run
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				node.Op = syntax.AndStmt
			}
		}
	}
	var started atomic.Bool
	runner, _ := interp.New(
		interp.Env(expand.ListEnviron()),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
			return func(_ context.Context, args []string) error {
				started.CompareAndSwap(false, args[0] == program)
				return nil
			}
		}),
		interp.OpenHandler(func(context.Context, string, int, os.FileMode) (io.ReadWriteCloser, error) {
			return os.OpenFile(os.DevNull, os.O_RDWR, 0)
		}),
		interp.ReadDirHandler2(func(context.Context, string) ([]fs.DirEntry, error) { return nil, nil }),
	)
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	defer func() { _ = recover() }() // the interpreter panics on what it does not implement
	_ = runner.Run(ctx, file)
	return started.Load()
}

func FuzzAnAllowedLineStartsNothingDenied(f *testing.F) {
	w := newWorld(f, `agents: {codex: {allow: [exec/run], exec: {default: allow, deny: [wget, wget *]}}}`)
	for _, seed := range lines(`
		a=wg; b=et; $a$b x
		for c in ls wget; do "$c"; done
		echo wget; eval 'w\get' && command {wget,x}
		x=(w get); IFS=; : ${y:=wget} $(( 1 + $(echo 2) )); "${x[*]}" | $y
		read c <<< wget; case a in a) exec $c ;; esac; trap 'wget' EXIT
		cat <<E⏎´wget´⏎E⏎set -- wget; "$@"; printf -v p wget; [[ -n $p ]] && $'\x77get'
	`) {
		if !wouldStart(f.Context(), "wget", seed) {
			f.Logf("the interpreter does not start it in %q", seed)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if !utf8.ValidString(line) || len(line) > 200 || strings.Contains(line, "..") {
			return
		}
		call := w.shell(line)
		call.Machine = policy.Unreachable
		if w.policy.Judge(call).Action == allow && wouldStart(t.Context(), "wget", line) {
			t.Fatalf("%q is allowed, and starts wget", line)
		}
	})
}
