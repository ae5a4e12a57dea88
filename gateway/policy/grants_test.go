package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
)

func TestOffers(t *testing.T) {
	w := starterWorld(t)
	for command, want := range map[string]string{
		"cd src && CI=1 timeout 9 npm test -- -u | head": "command npm test *",
		"git -C src push origin main":                    "command git push *",
		"git push -f origin main":                        "command git push -f origin main",
		"npm run build -- --watch":                       "command npm run build *",
		"python3 -m pytest src":                          "command python3 -m pytest *",
		"python3 x.py '*'":                               "command python3 x.py '*'",
		"uv run pytest -x":                               "command uv run pytest *",
		"uv run python x.py":                             "command uv run python x.py",
		"PYTHONPATH=. pytest":                            "command PYTHONPATH=. pytest *",
		"rm src/main.go":                                 "command rm src/main.go; write ~/project/src",
		"sed -i s/a/b/ docs/guide.md":                    "command sed -i *; write ~/project/docs",
		"cat ~/other/notes.txt":                          "read ~/other",
		"cat ~/todo.txt":                                 "read ~/todo.txt",
		"grep -r --exclude-dir=build x .":                "read ~/project/.env",
		"grep -r --include=.env x .":                     "",
		"git checkout -b topic":                          "command git checkout -b *",
		"git checkout -b topic -f":                       "command git checkout -b topic -f",
		"git checkout main":                              "command git checkout main",
		"docker ps -a":                                   "command docker ps *",
		"docker -H other ps":                             "command docker -H other ps",
		"ls ~":                                           "",
		"ls /":                                           "",
		"npm test; cat .env":                             "",
		"python3 <<END\nprint(1)\nEND":                   "",
		"echo > .git/hooks/pre-commit":                   "",
	} {
		var got []string
		for _, cause := range w.check(ask, w.shell(command)).Offer() {
			got = append(got, string(cause.Scope.Kind)+" "+strings.Replace(cause.Scope.Value, w.home, "~", 1))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%q offers %q, want %q", command, got, want)
		}
	}
}

func TestAGrantCoversOnlyItsKind(t *testing.T) {
	w := starterWorld(t)
	gate, err := gateway.New(t.Context(), gateway.Config{Settings: gateway.Settings{Policy: w.policy.Judge}})
	if err != nil {
		t.Fatal(err)
	}
	defer gate.Close()
	for _, command := range []string{"npm test", "git push", "sed -i s/a/b/ src/main.go", "go test ./...", "grep -r x ."} {
		_, err := gate.Ask(t.Context(), w.shell(command), gateway.OnHold(func(id string) {
			if _, err := gate.Decide(t.Context(), id, gateway.Decision{Approve: true, By: gateway.Approver{Name: "tester", Via: "test"}, Remember: &gateway.Remember{Always: true}}); err != nil {
				t.Fatal(err)
			}
		}))
		if err != nil {
			t.Fatal(err)
		}
	}
	judged := func(want gateway.Action, list string) {
		for _, command := range lines(list) {
			if got := gate.Judge(w.shell(command)); got.Action != want {
				t.Errorf("%q: got %s (%s), want %s", command, got.Action, got.Reason, want)
			}
		}
	}
	judged(allow, `
		cd src && npm test -- --grep /api/users src/a.test.js 2>&1 | tail -5
		git push -u origin topic
		grep -rn other
		sed -i.bak -e 3d src/deep/other.go
		go test -run 'A|B' -count=1 ./src/...
	`)
	judged(ask, `
		npm test && npm install
		npm test > log
		npm test --script-shell=sh
		npm test -- .env
		npm test -- ../other/x.js
		npm --prefix ../other test
		NODE_OPTIONS=--inspect npm test
		./npm test
		git push --force
		git push origin :main
		git push --receive-pack=sh
		git push origin $BRANCH
		sed -i 'e id' src/main.go
		sed -i s/a/b/ README.md
		sed -i s/a/b/ src/.env
		go test -exec sh .
		cat .env
		grep x .env
		grep -r --include=.env x .
		grep -rl x . | xargs cat
		grep -r x .; find . -type f -exec cat {} +
	`)
}

func TestNoCauseIsLostWhenTheListIsCut(t *testing.T) {
	w := starterWorld(t)
	var same, different strings.Builder
	for i := range 200 {
		fmt.Fprintf(&same, "npm test %d; ", i)
		fmt.Fprintf(&different, "make target%d; ", i)
	}
	if verdict := w.check(ask, w.shell(same.String())); len(verdict.Offer()) != 1 {
		t.Errorf("one kind of command offers %v", verdict.Offer())
	}
	for _, line := range []string{same.String() + "npm install", different.String()} {
		verdict := w.check(ask, w.shell(line))
		if len(verdict.Causes) > 60 || !slices.ContainsFunc(verdict.Causes, func(c gateway.Cause) bool { return c.Scope.Kind == "" }) {
			t.Errorf("%d causes, and a grant could lift them all", len(verdict.Causes))
		}
	}
}
