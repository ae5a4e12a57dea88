package policy_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/airlock/airlock/gateway/policy"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and overrides these.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	os.Exit(m.Run())
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func respell(t *rapid.T, word string) string {
	at := rapid.IntRange(0, len(word)-1).Draw(t, "at")
	head, tail := word[:at], word[at:]
	return rapid.SampledFrom([]string{
		word, quote(word), `"` + word + `"`, head + `\` + tail, head + `""` + tail, head + quote(tail),
		head + fmt.Sprintf(`$'\x%02x'`, tail[0]) + tail[1:], head + "\\\n" + tail,
	}).Draw(t, "spelling")
}

func TestNoDisguiseLiftsADeny(t *testing.T) {
	// Everything else is allowed, so only finding the denied command can stop the line.
	w := newWorld(t, `agents: {codex: {allow: [exec/run], exec: {default: allow, deny: [rm -rf *, wget *, git push --force *]}}}`)
	denied := []string{"rm -rf x", "/bin/rm x -f -R", "rm --force --recursive x", "wget x", "git -C src push origin -f"}
	wrappers := []string{"env A=1", "env -i --", "timeout -k 1 5", "nice -n 1", "nohup", "command", "xargs -0", "sudo -u me", "/usr/bin/time -p", "stdbuf -oL"}
	inside := []string{
		"ls; %s", "%s\nls", "true && %s || ls", "ls | %s", "( %s\n)", "{ %s\n}", "echo \"$( %s\n)\"", "x=$( %s\n)", "cat <( %s\n)", "echo ${x:-$( %s\n)}",
		"if true; then %s\nfi", "while %s\ndo ls; done", "for i in 1 2; do %s\ndone", "case a in a) %s\n;; esac", "{ %s\n} 2>/dev/null &\nls",
	}
	scripts := []string{"bash -lc %s", "zsh -c %s name", "eval %s", "find . -exec bash -c %s ';'", "bash <<< %s", "env bash -e -c %s"}
	rapid.Check(t, func(t *rapid.T) {
		words := strings.Fields(rapid.SampledFrom(denied).Draw(t, "denied"))
		for _, wrapper := range rapid.SliceOfN(rapid.SampledFrom(wrappers), 0, 3).Draw(t, "wrappers") {
			words = append(strings.Fields(wrapper), words...)
		}
		for i, word := range words {
			words[i] = respell(t, word)
		}
		line := strings.Join(words, " ")
		for range rapid.IntRange(0, 5).Draw(t, "layers") {
			if rapid.Bool().Draw(t, "as a script") {
				line = fmt.Sprintf(rapid.SampledFrom(scripts).Draw(t, "script"), quote(line))
			} else {
				line = fmt.Sprintf(rapid.SampledFrom(inside).Draw(t, "syntax"), line)
			}
		}
		verdict := w.policy.Judge(w.shell(line))
		if verdict.Action != deny || !strings.Contains(line, verdict.Causes[0].Part) {
			t.Fatalf("%s\ngot %+v", line, verdict)
		}
	})
}

func FuzzShell(f *testing.F) {
	for _, seed := range lines(`
		cd src && for f in *.go {a,b}; do sed -n "1,${n:-2}p" "$f" 2>&1 | wc -l; done
		find . \( -name '*.go' -o -name x \) -exec sh -c 'cat "$1"' _ {} \; -print0 | xargs -0 -I% cp % ~/x
		A=1 env -C src B=$(pwd) timeout 5 git -C .. commit -m "$(cat <<'E'⏎x⏎E⏎)" >> out
		while read -r a; do [[ -f $a && 1 -eq $((i++)) ]] || break; done < <(uv run tar czf a.tgz $'\x2e')
		PAGER='a b' git -c alias.x='!c' diff $(git merge-base a b)..HEAD; for f in $(git ls-files | sort); do wc $f; done; git bisect run -- d
		case $1 in a) export X=1 ;; *) coproc dd if=a of=b ;; esac; printf -v x %s ´jq --arg a b . f´
	`) {
		f.Add(seed)
	}
	w := starterWorld(f)
	f.Fuzz(func(t *testing.T, line string) {
		if !utf8.ValidString(line) {
			return
		}
		call := w.shell(line)
		call.Machine = policy.Unreachable // keeps random paths away from the real disk
		verdict := w.policy.Judge(call)
		if verdict.Rule == "" || verdict.Action != allow && len(verdict.Causes) == 0 {
			t.Fatalf("unexplained: %+v", verdict)
		}
		for _, cause := range verdict.Causes {
			if !strings.Contains(line, cause.Part) || !utf8.ValidString(cause.Part+cause.Reason+cause.Scope.Value) {
				t.Fatalf("bad cause %+v", cause)
			}
		}
		call.Args = w.shell("sudo x\n" + line).Args
		if w.policy.Judge(call).Action == allow {
			t.Fatal("what follows a denied command got it allowed")
		}
	})
}
