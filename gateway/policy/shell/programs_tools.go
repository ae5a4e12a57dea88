package shell

import (
	"slices"
	"strings"
)

func git() map[string]program {
	const (
		diff = `--output=:write:risky --ext-diff:runs --textconv:runs --text --show-signature:runs --no-index:deep -O=:read
			-S= -G= -n,--max-count?:count --grep= --author= --since,--after= --until,--before= --format? --pretty? --date? `
		remote = "--upload-pack,--receive-pack,--exec=:runs "
		force  = "-f,--force:grave "
		refs   = `-l,--list:selects --contains,--no-contains:selects --merged,--no-merged:selects --points-at=:selects
			--sort=:shows --format=:shows -i,--ignore-case:shows --color,--no-color,--column,--no-column:shows `
	)
	return map[string]program{
		"git": {subcommands: true, strict: true, benign: isPlainGitSetting, options: `-C=:chdir -c=:runs:key --config-env=:runs --exec-path?:runs --git-dir=:runs --work-tree=:runs
			--namespace= -p,--paginate:runs -P,--no-pager --no-optional-locks --literal-pathspecs --no-replace-objects -v,--version`},

		"git diff|git show|git shortlog|git whatchanged|git rev-list|git diff-tree|git range-diff|git reflog": {operands: revisions, options: diff},

		"git log":      {operands: revisions, options: diff + "-L=:revision"},
		"git blame":    {operands: revisions, options: diff + "-L= --contents=:read --ignore-revs-file=:read -S=:read"},
		"git cat-file": {operands: revisions, options: "--textconv:runs --filters:runs"},
		"git grep": {operands: searches, lead: true, here: true, gitIgnore: true, options: `-e=:lead -f=:lead:read -O,--open-files-in-pager?:runs --textconv:runs --text
			--no-index,--no-exclude-standard:unignore -A,--after-context= -B,--before-context= -C,--context= -m,--max-count= --max-depth= --threads=`},
		"git status|git ls-tree|git rev-parse|git describe|git merge-base|git show-ref|git for-each-ref|git check-ignore": {operands: lists, here: true},
		"git ls-files": {operands: lists, here: true, tracked: true, options: "-X,--exclude-from=:read -x,--exclude="},

		"git add": {operands: revisions, options: "-A,--all -f,--force:grave --pathspec-from-file=:names"},
		"git commit": {operands: revisions, options: `-m,--message= -F,--file=:read -t,--template=:read -a,--all -n,--no-verify:grave --amend:grave
			-C,--reuse-message= -c,--reedit-message= --author= --date= -S,--gpg-sign? -u,--untracked-files? --pathspec-from-file=:names`},
		"git push": {implies: map[byte]string{'+': "-f", ':': "-d"}, options: remote + force + `--force-with-lease?:grave --force-if-includes
			-d,--delete:grave --mirror:grave --prune:grave --no-verify:grave -u,--set-upstream -o,--push-option= -n,--dry-run`},
		"git fetch|git pull":      {options: remote + force},
		"git clone|git ls-remote": {scope: exact, options: remote + "-u=:runs -c,--config=:runs:key --template=:runs"},
		"git checkout":            {scope: exact, options: force + "-b=:kind -B="},
		"git switch":              {options: force + "-c,--create= -C,--force-create=:grave --discard-changes:grave"},
		"git branch": {shorthands: map[string][]string{"-D": {"-d", "-f"}, "-M": {"-m", "-f"}, "-C": {"-c", "-f"}},
			options: force + refs + "-a,--all:shows -r,--remotes:shows -v,--verbose:shows --show-current:shows -d,--delete:grave -m,--move:grave -c,--copy"},
		"git tag":                      {options: force + refs + "-n?:selects -d,--delete:grave -m,--message= -F,--file=:read"},
		"git merge":                    {options: "-m= -F,--file=:read -s,--strategy=:runs"},
		"git rebase":                   {options: "-x,--exec=:script:runs -s,--strategy=:runs"},
		"git reset":                    {options: "--hard:grave --merge:grave --keep"},
		"git clean":                    {operands: rewrites, here: true, scope: exact, options: "-f,--force -d -x -n,--dry-run -e,--exclude="},
		"git restore":                  {operands: rewrites, scope: exact, options: "-s,--source= --pathspec-from-file=:runs"},
		"git rm":                       {operands: writes, scope: exact, options: "-r:deep -f,--force --pathspec-from-file=:runs"},
		"git mv":                       {operands: moves, options: force},
		"git apply|git am":             {scope: exact, blind: true},
		"git stash":                    {scope: 1, options: diff + "-m,--message="},
		"git difftool|git mergetool":   {scope: exact, options: "-x,--extcmd=:script:runs -t,--tool=:runs"},
		"git archive|git format-patch": {options: remote + "-o,--output,--output-directory=:write:risky"},
		"git submodule":                {scope: exact, runsAfter: "foreach"},
		"git bisect":                   {scope: exact, runsAfter: "run"},

		"git remote|git worktree|git config|git filter-branch|git update-ref|git gc": {scope: exact},
	}
}

var isDisplaySetting = nameSet(`color.* core.quotepath=* core.abbrev=* core.pager=cat core.pager= pager.*=false diff.noprefix=* log.date=* log.decorate=*`)

// isPlainGitSetting knows the values of "git -c" that only change how output looks.
func isPlainGitSetting(o option) bool {
	return o.name == "-c" && strings.Count(o.value.Text, "=") == 1 && isDisplaySetting(strings.ToLower(o.value.Text))
}

// tools are interpreters, build tools and package managers.
func tools() map[string]program {
	const goBuild = `-exec=:runs -toolexec=:runs -vettool=:runs -ldflags=:runs -gcflags=:runs -asmflags=:runs -gccgoflags=:runs -compiler=:runs -overlay=:runs -modfile=:runs
		-o=:write:risky -pkgdir=:write:risky -outputdir=:write:risky -debug-actiongraph=:write:risky -debug-trace=:write:risky -debug-runtime-trace=:write:risky -tags= `
	const goProfiles = `-coverprofile,-test.coverprofile=:write:risky -cpuprofile,-test.cpuprofile=:write:risky -memprofile,-test.memprofile=:write:risky
		-blockprofile,-test.blockprofile=:write:risky -mutexprofile,-test.mutexprofile=:write:risky -trace,-test.trace=:write:risky `
	return map[string]program{
		"python|pypy": {scope: moduleScope, optionsFirst: true},
		"node|deno|bun|tsx|ts-node|ruby|perl|php|lua|rscript|osascript|java|tclsh|expect|sqlite3|psql|mysql|ed|ex|vi|vim|nvim|emacs": {scope: exact},
		"kill|pkill|killall|nc|ncat|socat|open|xdg-open|crontab|at|systemctl|launchctl|tmux|screen":                                  {scope: exact},

		"pytest":                {options: "-k= -m= -p=:runs -c=:runs -o,--override-ini=:runs --basetemp=:write:runs --junitxml,--junit-xml=:write:risky"},
		"jest|vitest|mocha|tsc": {options: "--config=:runs --require=:runs --outputFile,--outFile,--outDir=:write:risky"},
		"mypy|flake8|pylint":    {},
		"make|gmake|just":       {scope: 1, options: "-C,--directory=:chdir -f,--file,--makefile=:runs -E,--eval=:runs", handle: runMake},

		"go":                                 {subcommands: true, inherits: true, oneDash: true, options: "-C=:chdir"},
		"go build|go vet|go list|go install": {options: goBuild, benign: isPlainGoFlags},
		"go test":                            {benign: isPlainGoFlags, options: goBuild + goProfiles + "-c:risky -run= -skip= -bench= -count= -timeout="},
		"go run|go generate|go tool|go get":  {scope: exact, options: goBuild},
		"go env":                             {options: "-w:runs -u:runs"},
		"go mod":                             {scope: 1},

		"npm|pnpm|yarn": {subcommands: true, inherits: true, options: `-C,--prefix,--dir,--cwd=:chdir -s,--silent -g,--global:grave
			--script-shell=:runs --node-options=:runs --userconfig=:runs --globalconfig=:runs --registry=:grave`},
		"npm t|npm tst":             {aliasOf: "test"},
		"npm i|npm in|npm add":      {aliasOf: "install"},
		"npm run-script":            {aliasOf: "run"},
		"npm x":                     {aliasOf: "exec"},
		"npm run|pnpm run|yarn run": {scope: 1},
		"npm install|pnpm install|pnpm add|yarn add":     {scope: exact},
		"npm exec|pnpm exec|pnpm dlx|yarn exec|yarn dlx": {wraps: runner, scope: 1, options: "-c,--call=:script:runs -p,--package="},

		"cargo":                       {subcommands: true, inherits: true, options: "--config=:runs -Z=:runs -C=:chdir --manifest-path=:path --target= --target-dir=:write:risky"},
		"cargo install":               {scope: exact},
		"pip|uv|poetry|pipenv|bundle": {subcommands: true, inherits: true, scope: exact, options: "--directory=:chdir"},
		"uv run|poetry run|pipenv run|bundle exec": {wraps: runner, scope: 1, options: "--with=:grave -p,--python= --project=:path"},

		"docker|podman": {subcommands: true, scope: exact, options: "-H,--host=:grave -c,--context=:grave --config=:runs -l,--log-level="},
		"docker ps|docker images|podman ps|podman images": {},
		"docker rm|docker rmi|podman rm|podman rmi":       {scope: exact, options: "-f,--force -v,--volumes"},

		"kubectl":        {subcommands: true, inherits: true, scope: exact, options: "-n,--namespace= --context= --kubeconfig=:runs -o,--output="},
		"gh":             {subcommands: true, inherits: true, scope: 1, options: "-R,--repo= -t,--title= -b,--body= -F,--body-file=:path"},
		"gh api":         {scope: exact},
		"aws|gcloud|az":  {scope: exact},
		"terraform|tofu": {subcommands: true, inherits: true, oneDash: true, scope: exact, options: "-chdir=:chdir"},
	}
}

// isPlainGoFlags knows the usual flags for Go's compiler and linker, which run nothing.
func isPlainGoFlags(o option) bool {
	if o.name != "-ldflags" && o.name != "-gcflags" {
		return false
	}
	previous := ""
	for flag := range strings.FieldsSeq(strings.TrimPrefix(o.value.Text, "all=")) {
		if !slices.Contains([]string{"-s", "-w", "-X", "-N", "-l", "-m"}, flag) && (previous != "-X" || strings.ContainsAny(flag, `'"@`)) {
			return false
		}
		previous = flag
	}
	return true
}

// runMake marks assignments such as CC=... and SHELL=..., which replace the programs that recipes run.
func runMake(inv *invocation) outcome {
	for _, o := range inv.c.operands {
		if name, _, ok := strings.Cut(o.Text, "="); ok && isRisky(name, o.from(len(name)+1), true) {
			inv.c.Risks = append(inv.c.Risks, Risk{Part: o.Part, Reason: name + " can change what make runs", runs: true})
		}
	}
	return always(inv.in)
}
