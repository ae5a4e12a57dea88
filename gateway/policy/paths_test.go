package policy_test

import (
	"os"
	"testing"

	"github.com/airlock/airlock/gateway/policy"
	"github.com/airlock/airlock/gateway/process"
)

func starterWorld(t testing.TB) *world {
	return newWorld(t, policy.Starter, "project/.env", "project/.env.example", "project/.gitignore = .env\n/build/\n", "project/build/tls.key",
		"project/docs/guide.md", "project/docs/latest.md -> guide.md", "project/links/key.txt -> ~/.ssh/id_rsa", "project/links/out -> ../../other",
		"project/links/in -> ../docs", "project/links/loop -> loop", "project/src/node_modules/x/test.pem", "project/spaced/a b.txt")
}

func TestStarterAllowsReadingTheProject(t *testing.T) {
	w := starterWorld(t)
	w.commands(allow, `
		cat README.md ./src/../docs/latest.md ~/project/.env.example "$PWD/README.md" $HOME/project/new
		cd src && cat ../README.md
		ls -la . .env; test -f .env; [ -d src ]
		cat docs/*.md src/**/*.go
		grep -C 3 /api/users README.md
		grep -rn .env src docs
		grep -r --include='*.go' x .
		grep -r --exclude=.env --exclude-dir=build x .
		rg x
		git log -n 3 | rg -g .env x
		git grep -n x
		git show HEAD~2:src/main.go | sed -n '/a/,/b/p' | cut -d / -f 1 | tr / .
		git log --oneline main..HEAD -- src
		find . -name '*.go' 2>/dev/null | xargs grep -l x
		find . -type f \( -name '*.go' -o -name '*.md' \) -exec wc -l {} +
		for f in docs/*; do head -n 1 "$f"; done
		diff -r src docs
		find src -name '*.go' | grep -v _test | sort | head -5 | xargs wc -l
		wc -l $(find src docs -type f)
		for f in $(find docs -name '*.md'); do head "$f"; done
		grep -rl x src | xargs grep -n y
		rg --files -g '*.go' | xargs cat
		git ls-files '*.go' | xargs wc -l
		git diff $(git merge-base HEAD main)
		git branch -avv; git -C src branch -r --merged main; git tag -l 'v*' --sort=-v:refname
		git stash show -p; git reflog -5; git remote get-url origin
		set -euo pipefail; command -v go; date +%s; git branch; echo $PATH
	`)
	w.check(allow, w.call("file/read", `{"path": "HOME/project/src/main.go"}`))
	w.check(allow, w.call("file/grep", `{"pattern": "x"}`))
	w.check(allow, w.call("file/grep", `{"pattern": "x", "glob": "*.{go,md}"}`))
	w.check(allow, w.call("file/glob", `{"pattern": "**/*"}`))
	w.check(allow, w.call("file/list", `{}`))
	w.check(allow, w.call("file/read", `{"paths": ["docs", "src/**/*.go"]}`))
}

func TestStarterAsksAboutTheRest(t *testing.T) {
	w := starterWorld(t)
	w.commands(ask, `
		cat .env
		cat .ENV
		cat .e*
		cat .{e,x}nv
		cat < .env
		cat src/../.env.local
		cat links/key.txt
		cat links/*.txt
		cat links/out/../other/notes.txt
		cat links/loop
		cat ../project-two/x
		cat ~root/x
		cat ''~/x
		cat $~/x
		cat .env\
		x=a; cat $x{b,c}.env
		cat $'a\0b'
		cat /proc/self/cwd/README.md
		cd links/out && ls
		cd .. ; ls
		cd; ls
		cd src; cat ../README.md
		cd - && ls
		git -C ../other log
		git show HEAD:.env
		git diff --no-index . src
		git branch new
		git branch -v new
		git branch --sort --list new
		git branch --list --no-list new
		git branch -r -d origin/x
		git tag -l -d v1
		git reflog expire --all
		git log -L 1,5:.env
		diff -N links docs
		ls -RL links
		find -L links
		echo ~/.ssh/*
		for f in ../other/*; do echo $f; done
		cat =ls
		find src -name none | xargs grep -r x
		grep -r x $(find src -name none)
		cat $(find . -type f)
		cat $(find spaced)
		cat $(find src)/../.env
		cd $(find src -name none)
		for f in $(find . -name '.e*'); do cat "$f"; done
		f=$(find . -name '*.md'); cd links && cat $f
		find src | head -c 1 | xargs cat
		find src | grep -o . | xargs cat
		find src | sort README.md | xargs cat
		grep -r x src | xargs cat
		grep -rl --exclude-dir=build x . | xargs cat
		git ls-files -o | xargs cat
		git ls-files links | xargs cat
		git ls-files '*.txt' | xargs cat
		echo ../.env | xargs -I main.go cat $(find src)
		grep -r x .
		grep -rC 2 x
		grep -r --context 2 x
		grep -r --max 2 x
		grep -R x links
		grep -f .env README.md
		grep -e x .env
		grep -r --exclude=a --include='*.go' x .
		rg -uu x
		rg -g .env x </dev/null
		git blame -n --contents=/etc/passwd README.md
		git shortlog --since --output=x
		rg -g .env x
		rg x build
		head README.md -n .env
		xxd -ps .env
		jq -n --rawfile a .env '$a'
		wc --files0-from=README.md
		find . -type f | xargs cat
		find links -name '*.txt' -exec cat {} ';'
		find . -name '*.go' -o -type f -exec cat {} +
		find 'a .env b' -name x 2>&1 | xargs cat
		find spaced | xargs cat
		echo .env | xargs cat
		cat "$FILE"
		echo $OPENAI_API_KEY
		ls ~/.ssh
		echo x > new.txt
		curl https://example.test
		python3 x.py
	`)
	w.commands(deny, "sudo ls")
	for _, call := range [][2]string{
		{"file/read", `{"path": ".env"}`}, {"file/read", `{"path": ".env "}`}, {"file/read", `{"path": "~/other/notes.txt"}`},
		{"file/read", `{"path": "%2eenv"}`}, {"file/read", `{"path": "file://HOME/other/notes.txt"}`},
		{"file/read", `{"paths": ["README.md", "**/.e*"]}`}, {"file/read", `{}`},
		{"file/read", `{"path": "links/in/../key.txt"}`}, {"file/grep", `{"pattern": "x", "glob": [".env"]}`}, {"file/list", `{"path": ".."}`},
		{"file/grep", `{"pattern": "x", "glob": "*.go,.env"}`}, {"file/glob", `{"pattern": "/etc/*"}`}, {"file/glob", `{"pattern": "*/../../*"}`},
		{"file/write", `{"path": "a", "content": ""}`}, {"http/fetch", `{"url": "https://example.test"}`},
		{"exec/run", `{"command": "ls", "cwd": "../other"}`},
	} {
		w.check(ask, w.call(call[0], call[1]))
	}
}

func TestNamesThatWouldNotArriveAsPrinted(t *testing.T) {
	for _, file := range []string{"project/docs/-f.txt", "project/docs/.en[v]"} {
		w := starterWorld(t)
		w.commands(allow, "cd docs && cat $(git ls-files)")
		w.create(file)
		w.commands(ask, "cd docs && cat $(git ls-files)")
	}
}

func TestSearchReadsWhatGitDoesNotIgnore(t *testing.T) {
	for _, file := range []string{"project/src/.gitignore = !.env", "project/.ignore = !.env", "project/src/build/tls.key"} {
		w := starterWorld(t)
		w.create("project/src/.env")
		w.commands(allow, "rg x src")
		w.create(file)
		w.commands(ask, "rg x src")
	}
}

func TestWriteRules(t *testing.T) {
	w := newWorld(t, `
agents:
  codex:
    allow: [exec/run, file/*]
    exec: {default: allow}
    paths:
      read: {default: allow, ask: [.env], deny: [~/vault, 'résumé.txt']}
      write: {allow: [./src/**, '*.md', ./out/**], deny: [src/gen]}
`, "project/src/gen/a.go", "project/src/up -> ..", "project/out -> ~/other", "vault -> elsewhere", "elsewhere/key", "project/old.md/inner.txt")
	w.commands(allow, "echo > src/a/b.go\ncp README.md NEW.md\ncp /etc/hosts src\nsed -i '' s/a/b/ src/main.go\nfind src -name '*.tmp' -delete")
	w.commands(ask, "echo > src/.env")
	w.commands(deny, `
		echo > .env
		echo > docs/a.md
		echo > src/up/go.mod
		echo > out/a
		touch SRC/Gen/b.go
		rm -r src
		rm -r old.md
		find src -name '*.go' -delete
		mv go.mod src
		sed -i.bak s/a/b/ README.md
		sort -o go.mod README.md
		dd if=README.md of=go.mod
		cat ~/elsewhere/key
		cat ~/vault/$X
		cp -r ~/elsewhere src
		tar czf src/a.tgz ~/vault
		anything --from=~/vault/key
	`+"\tcat re\u0301sume\u0301.txt")
	w.check(allow, w.call("file/edit", `{"patch": "*** Begin Patch\n*** Update File: src/a\n+*** Add File: /x\n*** End Patch"}`))
	w.check(deny, w.call("file/edit", `{"patch": "*** Begin Patch\r\n*** Update File: src/a\r\n *** Move to: ../a\r\n*** End Patch"}`))
	w.check(deny, w.call("file/edit", `{"patch": "not a patch"}`))
	w.check(deny, w.call("file/write", `{"path": ["src/a"]}`))
}

func TestNoProjectAllowsNoPath(t *testing.T) {
	w := starterWorld(t)
	for _, project := range []string{"", "/", w.home, w.root, "relative"} {
		call := w.shell("cat README.md")
		call.Project = project
		w.check(ask, call)
	}
}

func TestProjectBehindALink(t *testing.T) {
	w := starterWorld(t)
	w.create("shortcut -> project")
	call := w.shell("cat README.md ~/project/README.md")
	call.Dir, call.Project = w.home+"/shortcut", w.home+"/shortcut"
	w.check(allow, call)
}

func TestRemoteGateGoesByTheSurveyAlone(t *testing.T) {
	w := newWorld(t, `agents: {codex: {allow: [file/read], paths: {read: {default: ask, allow: [./**], deny: [~/.ssh]}}}}`, "project/a -> ~/.ssh/id_rsa")
	surveyed := func(args string) []byte { return policy.Survey(w.call("file/read", args), process.Self(), true, "") }
	readme, link := surveyed(`{"path": "README.md"}`), surveyed(`{"path": "a"}`)
	if err := os.RemoveAll(w.home); err != nil {
		t.Fatal(err)
	}
	judge := func(machine []byte, args string) string {
		call := w.call("file/read", args)
		call.Machine = machine
		return w.policy.Judge(call).Action.String()
	}
	for name, test := range map[string][2]string{
		"as surveyed":           {judge(readme, `{"path": "README.md"}`), "allow"},
		"a link":                {judge(link, `{"path": "a"}`), "deny"},
		"edited to the unseen":  {judge(readme, `{"path": "src/main.go"}`), "ask"},
		"edited to the denied":  {judge(readme, `{"path": "~/.ssh/x"}`), "deny"},
		"no survey":             {judge(policy.Unreachable, `{"path": "README.md"}`), "ask"},
		"no survey, but denied": {judge(policy.Unreachable, `{"path": "/Users/x/.ssh/y"}`), "deny"},
		"a broken survey":       {judge([]byte(`{"home": 1}`), `{"path": "README.md"}`), "deny"},
	} {
		if test[0] != test[1] {
			t.Errorf("%s: got %s, want %s", name, test[0], test[1])
		}
	}
}

func TestWindowsPaths(t *testing.T) {
	w := newWorld(t, `agents: {codex: {allow: [file/read], paths: {read: {default: ask, allow: [./**], deny: [.env, 'C:\Keys']}}}}`)
	for path, want := range map[string]string{
		`a.txt`: "allow", `c:\\p\\a.txt`: "allow", `/c/p/a.txt`: "allow", `\\\\?\\C:\\p\\a.txt`: "allow", `..\\keys\\a`: "deny", `.ENV`: "deny",
		`.env.`: "ask", `.env::$DATA`: "ask", `ENV~1`: "ask", `\\\\server\\p\\a.txt`: "ask", `C:a.txt`: "ask", `\\p\\a.txt`: "ask",
	} {
		call := w.call("file/read", `{"path": "`+path+`"}`)
		call.Dir, call.Project = `C:\p`, `C:\p`
		call.Machine = []byte(`{"remote": true, "windows": true, "answers": {"kinds": {"C:/p": "d", "C:/p/a.txt": "f", "C:/p/.env.": "f", "C:/p/ENV~1": "f"}}}`)
		if got := w.policy.Judge(call); got.Action.String() != want {
			t.Errorf("%s: got %s (%s), want %s", path, got.Action, got.Reason, want)
		}
	}
}
