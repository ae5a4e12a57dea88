package shell

import (
	"path"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// A nameSet holds names and globs, separated by spaces.
func nameSet(list string) func(string) bool {
	globs := sync.OnceValue(func() []string { return strings.Fields(list) })
	return func(name string) bool {
		return slices.ContainsFunc(globs(), func(glob string) bool {
			if !strings.Contains(glob, "*") {
				return glob == name
			}
			matched, _ := path.Match(glob, name)
			return matched
		})
	}
}

// These tables are looked at in this order.
var (
	isHarmless = nameSet(`CI TZ LANG LANGUAGE LC_* TERM COLUMNS LINES *COLOR *COLORS DEBUG VERBOSE QUIET PORT HOST
		NODE_ENV NODE_DEBUG CGO_ENABLED GOOS GOARCH GOARM GOAMD64 GO111MODULE GOMAXPROCS GOGC GOMEMLIMIT GODEBUG GOTRACEBACK
		GOEXPERIMENT RUST_LOG RUST_BACKTRACE PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONIOENCODING PYTHONUTF8
		GIT_AUTHOR_* GIT_COMMITTER_* GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS DEBIAN_FRONTEND SOURCE_DATE_EPOCH`)
	// changesPrograms is looked up in capitals: zsh ties path to PATH, and npm and curl take either case.
	changesPrograms = nameSet(`PATH *PATH *HOME ENV IFS PWD OLDPWD SHELL SHELLOPTS BASH* ZDOTDIR ZSH* PS0 PS1 PS2 PS3 PS4 PROMPT* GLOBIGNORE
		EXECIGNORE POSIXLY_CORRECT *NULLCMD HISTFILE TMPDIR TMPPREFIX LD_* DYLD_* GIT_* SSH_* SUDO_* XDG_* NPM_* YARN_* PNPM_* NODE_* BUN_* DENO_* PYTHON* PYTEST_* PIP_* UV_*
		PERL* RUBY* GEM_* BUNDLE_* JAVA_* CARGO_* RUSTC* RUSTUP_* CGO_* GOENV GOROOT GOBIN GOWORK GOTOOLCHAIN GOCACHE* GOMODCACHE GOAUTH GO*SUMDB
		CC CXX LD AR MAKE* LESS* DOCKER_* KUBECONFIG VIRTUAL_ENV AIRLOCK_* CLAUDE_* CODEX_* GEMINI_* COPILOT_* CURSOR_*
		*PAGER *EDITOR VISUAL BROWSER *FLAGS *_OPTIONS *_OPTS *PROXY *_CONFIG *ASKPASS`)
	isSetting = nameSet(`*_ENV *_LEVEL *_MODE *_PORT *_TIMEOUT *_SEED TEST_* LOG_*`)

	isHarmlessFlag = nameSet(`-mod=* -count=* -tags=* -buildvcs=* -v -race -trimpath --max-old-space-size=* --no-warnings --trace-warnings --experimental-vm-modules`)
	isSetByShell   = nameSet(`_ RANDOM SRANDOM SECONDS LINENO REPLY OPTARG OPTIND HISTCMD EPOCH* BASH* PIPESTATUS FUNCNAME PPID UID EUID GROUPS
		PWD OLDPWD DIRSTACK MATCH match status pipestatus argv`)
)

// isRisky reports whether setting a variable can change what programs do beyond
// their output. For one that programs are given, only known names are safe.
func isRisky(name string, value Word, exported bool) bool {
	switch upper := strings.ToUpper(name); {
	case isHarmless(name), strings.HasSuffix(name, "PAGER") && (value.Text == "cat" || value.Text == ""):
		return false
	case name == "GOFLAGS" || name == "NODE_OPTIONS":
		return value.Unknown || slices.ContainsFunc(strings.Fields(value.Text), func(flag string) bool { return !isHarmlessFlag(flag) })
	case name == upper && changesPrograms(name):
		// FILE_PATH and the like mean nothing to a program until they are exported.
		return exported || !strings.HasSuffix(name, "_PATH") || strings.Contains(name, "LIBRARY") || strings.Contains(name, "CONFIG") || changesPrograms(strings.TrimSuffix(name, "PATH"))
	case exported && changesPrograms(upper):
		return true
	case !exported:
		return slices.Contains([]string{"path", "cdpath", "fpath", "module_path"}, name) || strings.HasSuffix(name, "_proxy") || strings.HasPrefix(name, "npm_")
	}
	return (!isSetting(name) || value.Unknown || strings.ContainsAny(value.Text, "/ ")) && !isDigits(value.Text) && !slices.Contains([]string{"true", "false", "yes", "no", "on", "off"}, value.Text)
}

// assignment spells NAME=value as one word, if it is risky.
func assignment(name string, value Word, exported bool) []Word {
	if !isRisky(name, value, exported) {
		return nil
	}
	value.Text = name + "=" + value.Text
	return []Word{value}
}

// setsVariable reports a risky assignment that outlasts one command.
func (a *analyzer) setsVariable(name string, value Word, exported bool) {
	a.assignedNames[name] = true
	// The shell evaluates what its own number variables are set to.
	if isSetByShell(name) && name != "_" && name == strings.ToUpper(name) && name != "REPLY" && !isDigits(value.Text) {
		a.Doubt(value.Part, "the shell gives "+name+" a meaning of its own")
	}
	if risky := assignment(name, value, exported); risky != nil {
		a.report(&Command{Part: value.Part, Variables: risky})
	}
}

// assigned returns the value that an assignment gives.
func (a *analyzer) assigned(assign *syntax.Assign, in state) Word {
	value := a.single(assign.Value, in)
	a.arithmetic(assign.Index, in, false)
	if assign.Array != nil {
		for _, element := range assign.Array.Elems {
			a.arithmetic(element.Index, in, false)
			a.single(element.Value, in)
		}
	}
	if assign.Append || assign.Naked || assign.Index != nil || assign.Array != nil || strings.Contains(value.Text, ":~") {
		value = unknown("")
	}
	if value.Part = a.part(assign); hasLiveSubscript(value.Text) {
		a.Doubt(value.Part, subscriptDoubt)
	}
	return value
}

// declare walks export, local, declare and their kin.
func (a *analyzer) declare(clause *syntax.DeclClause, in state) state {
	out, variant := in, clause.Variant.Value
	if len(clause.Args) == 0 || variant != "export" {
		// Their options and scopes change what a later assignment does; alone, they print every variable.
		a.Doubt(a.part(clause), variant+" is checked only as: export NAME=value")
	}
	for _, assign := range clause.Args {
		value := a.assigned(assign, in)
		if assign.Name == nil {
			a.Doubt(a.part(clause), variant+" is checked only as: export NAME=value")
			continue
		}
		a.setsVariable(assign.Name.Value, value, true)
		out = out.with(assign.Name.Value, value)
	}
	return out
}
