package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy"
)

func (w *world) benchmark(b *testing.B, name string, want gateway.Action, call gateway.Call) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if got := w.policy.Judge(call); got.Action != want {
				b.Fatalf("got %s, want %s", got.Action, want)
			}
		}
	})
}

func thousand(format string) string {
	var list strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&list, format+", ", i)
	}
	return list.String()
}

func BenchmarkVerdictUnder1000Rules(b *testing.B) {
	w := newWorld(b, `agents: {codex: {default: ask, allow: [`+thousand("server/tool_%d*")+`]}}`)
	w.benchmark(b, "tool names", ask, w.call("server/other", `{"text": "hello"}`))

	const exec = `agents: {codex: {allow: [exec/run], exec: {%s: [%s], %s}}}`
	line := "git log --oneline -20 | grep -v fixup | head -5"
	w = newWorld(b, fmt.Sprintf(exec, "deny", thousand("program%d --flag *"), "allow: [git log *, grep *, head *]"))
	w.benchmark(b, "commands", allow, w.shell(line))
	w = newWorld(b, fmt.Sprintf(exec, "deny", thousand("git verb%d --force *"), "allow: [git log *, grep *, head *]"))
	w.benchmark(b, "commands of one program", allow, w.shell(line))
}

func BenchmarkStarter(b *testing.B) {
	w := starterWorld(b)
	w.benchmark(b, "read", allow, w.call("file/read", `{"path": "src/main.go"}`))
	w.benchmark(b, "write", ask, w.call("file/write", `{"path": "src/main.go", "content": "x"}`))
	w.benchmark(b, "pipeline", allow, w.shell("nl -ba src/main.go | sed -n '10,20p'"))
	w.benchmark(b, "MCP tool with a path", ask, w.call("files/read_file", `{"path": "HOME/project/src/main.go"}`))
	for i := range 5000 {
		w.create(fmt.Sprintf("project/big/%d/%d.go", i/20, i))
	}
	w.benchmark(b, "search of 5000 files", allow, w.shell("grep -rn x big"))
}

// The speed should not fall as the line grows.
func BenchmarkLongLine(b *testing.B) {
	w := newWorld(b, policy.Starter)
	for _, kib := range []int{16, 128, 1024} {
		call := w.shell(strings.Repeat("wc -l README.md;", kib<<10/16))
		b.Run(fmt.Sprintf("%d KiB", kib), func(b *testing.B) {
			b.SetBytes(int64(kib << 10))
			for b.Loop() {
				w.policy.Judge(call)
			}
		})
	}
}

func BenchmarkRule(b *testing.B) {
	w := newWorld(b, `agents: {codex: {default: allow, rules: [{name: big, when: args.amount > 100, verdict: ask}]}}`)
	w.benchmark(b, "CEL", allow, w.call("pay/refund", `{"amount": 5}`))
}
