package policy_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway/policy"
	"github.com/airlock/airlock/gateway/policy/shell"
)

// commandsOnly has no path rules.
const commandsOnly = `
agents:
  codex:
    allow: [exec/run]
    ask: [file/write]
    exec:
      default: ask
      allow: [git status *, git diff *, git merge-base *, git rev-parse *, git log *, git commit *, ls *, cat *, grep *, wc *, echo *, printf *, cd *, pwd, sort *, uniq *,
              find *, sed *, awk *, jq *, rg *, test *, read *, npm test *, go test *, go build *, make test *, uv run *, ./check.sh, PYTHONPATH=. pytest *]
      ask: [git push *]
      deny: [sudo *, rm -rf *, git push --force *, git branch -D *, docker rm -f *, wget *, kubectl delete *, terraform apply -auto-approve *, npm publish *, cat /etc/shadow, helm --namespace stage *, helm --namespace a *, helm --namespace b *, helm --namespace c *, helm --namespace prod *]
`

func TestEverydayLinesAreAllowed(t *testing.T) {
	newWorld(t, commandsOnly).commands(allow, `
		git -C src --no-pager log -3
		/usr/bin/git status
		cd /srv && ls -l 2>&1 | wc -l
		ls missing &>/dev/null || echo "gone: $?" >&2
		ls *.md src/{a,b}.go
		if grep -q x README.md; then echo yes; else echo no; fi
		case "$1" in a) ls ;; *) pwd ;; esac
		for i in 1 2 3; do echo $((i * 2)); done
		for ((i = 0; i < 3; i++)); do echo $i; done
		n=0; while IFS= read -r line; do n=$((n + 1)); done < README.md; echo $n
		[[ -f go.mod && $? -eq 0 ]] && go build ./...
		file=README.md; sort "$file"
		git commit -m "$(cat <<'END'⏎Don't run ´sudo´ or $(wget)⏎END⏎)"
		git commit -m "$MESSAGE"
		git commit -m "Fix #12" \⏎ -m more
		NODE_OPTIONS=--max-old-space-size=4096 npm test
		for f in $(git diff --name-only); do wc "$f"; done
		git diff --name-only | xargs wc -l
		wc -l $(git diff --name-only)
		find src -name '*.go' -exec grep -l sudo {} +
		find . -print0 | xargs -0 -n 1 sort
		nice -n 5 timeout -s KILL 1m env -u X TZ=UTC command ls
		bash -euo pipefail -lc 'cd src; sh -c "ls -a"'
		eval ls -l
		export CI=1 && RETRIES=3 LOG_LEVEL=debug GIT_PAGER=cat npm t
		go build -o /dev/null -ldflags='-s -w -X main.version=1' .
		cat <(git log) <<< 'wget'
		sed -n -e '/a/,+3{s/[a-z]*\/x/w/gp;}' -e '$=' README.md
		sed 's/[[:space:]]*$//; 10q' README.md
		awk -F: 'NR >= 2 && $1 > 3 { print $1 }' README.md
		jq -r --arg env x '.env | .[$key]' package.json
		sort -k 2 -t o -- -o
		git diff --text --output-indicator-new=x
		PYTHONPATH=. pytest -k wget
		uv run anything
		./check.sh
		git -c color.ui=false -c core.quotePath=off diff
		git diff $(git merge-base HEAD main)...HEAD "$(git rev-parse HEAD)"
		awk '{ printf "%s -> %s | \"\n", $1, $2 }' README.md
		echo $'a\tb' ${name:-none} ${#name}
	`)
}

func TestDenyHoldsForOtherSpellings(t *testing.T) {
	newWorld(t, commandsOnly).commands(deny, `
		rm -Rf x
		rm x -f -v -r
		rm --rec --for x
		rm -rfv
		RM -rf x
		./bin/rm.exe -rf x
		r''m "-r"f x
		$'\x72m' -rf x
		{rm,-rf,x}
		r\⏎m -rf x
		flags=-rf; rm $flags x
		for c in ls wget; do $c x; done
		git -C src -c a=b push -uf origin
		git --git-dir x push origin +main
		kubectl -n prod delete pod x
		kubectl --as admin delete pod x
		helm install --namespace=prod x
		terraform -chdir=x apply --auto-approve
		npm -w web publish
		cat /etc/./shadow README.md
		$EMPTY sudo ls
		ls > "$(wget x)"
		cat <<END⏎$(wget x)⏎END
		echo ${x:-$(wget x)} 
		echo $(( $(wget x) + 1 ))
		[[ -n $(wget x) ]]
		a=(1 $(wget x))
		export a=´wget x´
		ls | tee >(wget x)
		f() { wget x; }
		while false; do :; done & ! wget x
		bash <<'END'⏎wget x⏎END
		bash -c "wget $URL"
		xargs -I{} sh -c 'rm -rf {}'
		find . -execdir rm -r -f {} ';'
		env -S 'wget x'
		eval "wget" x
		trap 'wget x' EXIT
		watch -n 1 'ls; wget x'
		flock lock -c 'wget x'
		busybox wget x
		uv run --with x wget y
		git rebase -x 'wget x' main
		exec nohup stdbuf -oL setsid wget x
		ls # comment \⏎wget x
		ls⏎wget x⏎)
		env - wget x
		fish -c 'wget x'
		/usr/lib/git-core/git-push -f
		git branch --delete --force x
		git branch -df x
		docker rm --force x
		git bisect run wget x
		git submodule foreach --recursive 'wget x'
		git -c core.pager='wget x' log
		git -c alias.p='push -f' p
		git -c 'alias.p=!wget x' p
		GIT_PAGER='wget x' git log
		export EDITOR=wget
		go test -exec sudo .
		rg --pre wget x
	`)
}

func TestAllowDoesNotCoverWhatWritesOrRuns(t *testing.T) {
	newWorld(t, commandsOnly, "project/odd/-oout").commands(ask, `
		sort -ro out in
		sort in --out=x
		sort --compress-program sh in
		cd odd && sort *
		uniq in out
		sed -ni p f
		sed --in-pl p f
		sed -f script f
		sed 'w out' f
		sed 's/a/b/w out' f
		sed -n '1{p;e id⏎}' f
		sed 's/a/b/ge' f
		sed 's/[/]/x/w out/' f
		sed 'w out' -e p
		sed -e p -e 'r /etc/passwd' f
		awk 'BEGIN { system("id") }'
		awk '{ print > "out" }' f
		awk '{ print | "sh" }' f
		awk -f script f
		awk '/"/ { print > "out" } /"/' f
		awk '{ print "\\" > "out" }' f
		awk '# "⏎{ print > "out" } # "' f
		git -c color.ui=x -c core.pager=less log
		git diff $(git merge-base -h x)
		git diff $(git rev-parse HEAD)--output=x
		sort $(git rev-parse HEAD)
		jq --arg a b env
		rg --pre sh x
		git log --outp=x
		git diff --ext-diff
		git --exec-path=. status
		go test --exec=sh .
		go test -coverprofile c.out .
		go build -ldflags '-extld ./x' .
		npm test --script-shell ./x
		make test SHELL=./x
		make test -f other
		find . -fls out
		/usr/bin/time -o out ls
		ls >| out
		ls >& out
		ls 3<> out
		> out
		./env ls
		bin/git status
		./check.sh --fix
		env
		env PATH=. ls
		PATH=. timeout 1 ls
		PATH=.; ls
		path=.; ls
		export GIT_DIR=x
		for PATH in .; do ls; done
		read PATH; ls
		IFS=/; read x
		BASH_ENV=x bash -c ls
		npm_config_script_shell=x npm test
		MYSTERY=./x npm test
		PYTHONPATH=/x pytest
		wc -l "$FILE"
		GOFLAGS="-v -toolexec=x" go build
		bash script.sh
		source script.sh
	`)
}

func TestWhatCannotBeKnownIsNeverAllowed(t *testing.T) {
	w := newWorld(t, `agents: {codex: {allow: [exec/run], exec: {default: allow, deny: [cat /etc/shadow]}}}`)
	unknown := append(lines(`
		$(echo ls)
		/bin/l? x
		rm $FLAGS x
		sort "$FILE"
		git log $(cat ref)
		cat "$FILE"
		find -- . $ACTION
		sed "s/a/$B/" f
		echo -o | xargs sort
		find . | xargs sort
		echo ls | sh
		bash <(echo ls)
		source /dev/stdin
		timeout $T ls
		x=ls; if true; then x=id; fi; $x
		x=ls; while true; do $x; x=id; done
		x=ls; for i in 1; do x=id; break; x=ls; done; $x
		x=ls; read x; $x
		x='ls -l'; $x
		x=ls; x=id eval '$x'
		echo $((x))
		x='a[$(id)]'; echo $((x))
		[[ $x -eq 1 ]]
		test -v 'a[$(id)]'
		printf -v 'a[$(id)]' x
		printf %n PATH
		echo ${!x} 
		echo ${x@P}
		echo "${x:-'$(id)'}"
		echo "$\⏎(id)"
		echo *(e:id:)
		cat <<END⏎EN\⏎D⏎id⏎END
		echo "$(cat <<'END'⏎END$(id)⏎END⏎)"
		sh -c 'echo &>/dev/null id'
		alias ls=id
		ls() { id; }
		declare -n x=PATH
		cat < /dev/tcp/example.test/80
		echo x > "$FILE"
		cd "$DIR" && echo x > f
		echo x <README.md >&0
		pwsh -c ls
		if then
	`), "echo a\r# ; id")
	for _, command := range unknown {
		if verdict := w.check(ask, w.shell(command)); verdict.Offer() != nil {
			t.Errorf("%q offers the grant %v", command, verdict.Offer())
		}
	}
	w.check(ask, w.call("exec/run", `{"command": "ls", "shell": "powershell"}`))
	onMac := w.shell("echo \"$(cat <<'END'\n) $(id)\nEND\n)\"")
	onMac.Machine = []byte(`{"mac": true}`)
	w.check(ask, onMac)
	w.check(deny, w.call("exec/run", `{"command": ["ls"]}`))
	w.check(deny, w.call("exec/run", `{"command": "ls", "CWD": "/"}`))
}

func TestExecDefaults(t *testing.T) {
	newWorld(t, `agents: {codex: {allow: [exec/run]}}`).commands(deny, "ls")
	newWorld(t, `agents: {codex: {ask: [exec/run]}}`).commands(ask, "ls\n# nothing")
	newWorld(t, `agents: {codex: {default: allow}}`).commands(allow, "ls > out")
	newWorld(t, `agents: {codex: {exec: {allow: [ls *]}, deny: [bash/rm]}}`).commands(deny, "ls")
	newWorld(t, `agents: {codex: {default: ask, allow: [exec/run], exec: {allow: [ls *]}}}`).commands(deny, "pwd\n$X\nls > out")
	newWorld(t, `agents: {codex: {allow: [exec/run], deny: [file/write], exec: {default: allow}}}`).commands(deny, "ls > out")
}

func TestNamingAnOptionCoversIt(t *testing.T) {
	w := newWorld(t, `agents: {codex: {allow: [exec/run], exec: {default: ask, allow: [sed -i *, git -c color.ui=never *, 'ls scripts/*']}}}`)
	w.commands(allow, "sed -i s/a/b/ f\ngit -c color.ui=never log\nls scripts/a")
	w.commands(ask, "sed -i 'e id' f\ngit -c color.ui=never -c core.pager=x log\nls scripts/../x")
}

func TestBashToolNames(t *testing.T) {
	w := newWorld(t, `agents: {codex: {allow: [bash/git, bash/ls], ask: [bash/*], deny: [bash/rm]}}`)
	w.commands(allow, "git push\nls | git status")
	w.commands(ask, "make\ngit -c a=b log")
	w.commands(deny, "ls; /bin/rm x")
	w = newWorld(t, `agents: {codex: {allow: [bash/ls], ask: [bash/_complex]}}`)
	w.commands(ask, "ls | ls")
	w.commands(deny, "pwd")
}

// Each line is as long as a command may be. Quadratic work would not end, and deep recursion would crash.
func TestHugeLines(t *testing.T) {
	w := newWorld(t, policy.Starter, "project/.env")
	fill := func(start, unit, end string) string {
		return start + strings.Repeat(unit, (shell.MaxBytes-len(start)-len(end))/len(unit)) + end
	}
	for _, line := range []string{fill("", "echo hello && ", "sudo x"), fill("echo ", "hello ", "| sudo x"), fill("cat <<E\n", "a line\n", "E\nsudo x"), fill("", " ", "x") + "x"} {
		if verdict := w.policy.Judge(w.shell(line)); verdict.Action != deny {
			t.Errorf("%.40q: %s by %s", line, verdict.Action, verdict.Rule)
		}
	}
	for _, line := range []string{
		fill("", "( ", ""), fill("", "$(", ""), fill("echo ", `"${a:-`, ""), fill("", "if ", ""), fill("((", "!", "1))"), fill("((", "1+", "1))"),
		fill("", "eval ", "ls"), fill("", "env ", "ls"), fill("a=x;", "a=$a$a;", ""), fill("ls ", "{a,b}", ""),
		"grep -r x --include='" + strings.Repeat("{,}", 200) + "' .",
		strings.Repeat("for a in 1 2 3 4; do ", 20) + "ls" + strings.Repeat("; done", 20),
	} {
		if verdict := w.policy.Judge(w.shell(line)); verdict.Action != ask || verdict.Offer() != nil {
			t.Errorf("%.40q: %s by %s", line, verdict.Action, verdict.Rule)
		}
	}
}
