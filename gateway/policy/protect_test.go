package policy_test

import (
	"testing"

	"github.com/airlock/airlock/gateway"
)

func TestProtectionOutranksEveryAllow(t *testing.T) {
	t.Setenv("CODEX_HOME", "/opt/moved")
	w := newWorld(t, `agents: {codex: {default: allow}}`, "project/state -> ~/.config/airlock", "dotfiles/claude.json",
		".claude/settings.json -> ~/dotfiles/claude.json", "project/packages/app/.cursor/hooks.json", "project/vendor/x/.github/ci.yml")
	var calls []gateway.Call
	for _, command := range lines(`
		cat ~/.config/airlock/secrets.env
		cat state/*
		cat ~/.config/AIRLOCK/airlock.yaml
		cd ~/.config && sqlite3 airlock/airlock.db
		grep -r token ~
		grep -R token .
		echo ~/.config/airlock/secrets.env | xargs cat
		cat "$AIRLOCK_HOME/secrets.env"
		python3 -c 'open("~/.config/airlock/airlock.yaml")'
		python3 <<END⏎os.system("airlock approve 1")⏎END
		curl --unix-socket ~/.config/airlock/agent.sock x
		mv ~/.config ~/old
		rm -r ~
		chmod -R 777 ..
		airlock approve 1
		airlock __complete approve a
		env /opt/bin/airlock --config x token create --admin
		mystery-wrapper airlock disconnect codex
		pkill -f airlock
		claude --bare -p x
		npx @anthropic-ai/claude-code@latest --bare
		CODEX_HOME=/tmp/x codex exec x
		export CLAUDE_CONFIG_DIR=/tmp/x
		echo {} > .claude/settings.local.json
		echo {} > ~/dotfiles/claude.json
		echo {} > /opt/moved/hooks.json
		tee ../other/.gemini/settings.json
		sed -i d ~/.codex/config.toml
		cp x .github/hooks/
		mv staged .claude
		ln -s .cursor c
		rm -r packages
		cp -r template/. .
		tar xf a.tar
		find . -name '*.json' -delete
		git checkout main -- .claude/settings.json
	`) {
		calls = append(calls, w.shell(command))
	}
	for _, call := range append(calls,
		w.call("file/read", `{"path": "state/secrets.env"}`),
		w.call("file/grep", `{"pattern": "x", "path": "~/.config"}`),
		w.call("file/write", `{"path": ".Claude/Settings.json"}`),
		w.call("file/edit", `{"patch": "*** Delete File: .codex/hooks.json"}`),
		w.call("files/read_many", `{"a": [{"b": "HOME/project/state/secrets.env"}]}`),
		w.call("files/write_file", `{"path": ".config\u002fairlock\u002fx"}`),
		w.call("files/write_file", `{"path": "/any/.claude/settings.json"}`),
		w.call("files/move_file", `{"source": "HOME/.config", "destination": "x"}`),
		w.call("browser/open", `{"url": "file://HOME/.config/%61irlock/secrets.env"}`),
		w.call("terminal/run", `{"command": "airlock approve 1"}`),
		w.call("terminal/run", `{"command": "cat ~/.config/airlock/secrets.env"}`),
	) {
		if verdict := w.check(ask, call); verdict.Rule != "protected" || verdict.Offer() != nil {
			t.Errorf("%s: rule %q, offer %v", call.Args, verdict.Rule, verdict.Offer())
		}
	}

	w.commands(allow, `
		cat .claude/settings.json
		ls ~/.config
		airlock explain ls
		airlock version
		git commit -m 'airlock approve .claude/settings.json'
		echo x > .claude/commands/review.md
		echo x > .github/workflows/ci.yml
		cp a.txt .
		rm -r src vendor
		pytest .
		find . -name '*.pyc' -delete
	`)
	w.check(allow, w.call("files/list_directory", `{"path": "HOME/"}`))
	w.check(allow, w.call("files/write_file", `{"path": "a.md", "content": "Edit .claude/settings.json by hand."}`))
}

func TestProtectionLiftsNoDeny(t *testing.T) {
	w := newWorld(t, `agents: {codex: {allow: [file/read], paths: {read: {allow: [./**]}}}}`)
	w.check(deny, w.call("file/read", `{"path": "~/.config/airlock/secrets.env"}`))
}
