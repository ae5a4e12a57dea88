package shell

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// wrappers are the programs that run another command.
func wrappers() map[string]program {
	plain := func(options string) program {
		return program{operands: asText, wraps: transparent, strict: true, scope: exact, options: options}
	}
	timeout := plain("-s,--signal= -k,--kill-after= -v,--verbose --preserve-status --foreground")
	timeout.skip = 1
	eval := plain("")
	eval.joins = true
	shell := plain("-c:mode -l,--login -e -u -x -v -n -o= -s -i:runs --noprofile --norc --rcfile,--init-file=:runs --version")
	shell.operands, shell.handle = opaque, runShell
	xargs := plain(`-0,--null -r,--no-run-if-empty -t,--verbose -x,--exit -n,--max-args= -L= -l,--max-lines? -P,--max-procs=
		-s,--max-chars= -d,--delimiter= -E= -I= -J= -i,--replace? -a,--arg-file=:read`)
	xargs.handle = runXargs
	return map[string]program{
		"env":                            plain("-i,--ignore-environment -u,--unset= -C,--chdir=:chdir -S,--split-string=:script:runs -0,--null"),
		"time":                           plain("-p,--portability -v,--verbose -l -q,--quiet -f,--format= -a,--append -o,--output=:write:risky"),
		"nice":                           plain("-n,--adjustment= -0 -1 -2 -3 -4 -5 -6 -7 -8 -9"),
		"ionice":                         plain("-c,--class= -n,--classdata= -t,--ignore"),
		"stdbuf":                         plain("-i,--input= -o,--output= -e,--error="),
		"command":                        plain("-p -v:mode -V:mode"),
		"exec":                           plain("-c -l -a=:runs"),
		"setsid":                         plain("-c,--ctty -f,--fork -w,--wait"),
		"caffeinate":                     plain("-d -i -m -s -u -t="),
		"nohup|builtin|noglob|nocorrect": plain(""),
		"timeout|gtimeout":               timeout,
		"eval":                           eval,
		"sh|bash|zsh|dash|ash|ksh":       shell,
		"xargs":                          xargs,
		"find":                           {operands: lists, oneDash: true, options: "-delete:risky -fprint,-fprint0,-fprintf,-fls:risky", handle: runFind},

		"sudo|doas|pkexec|run0": {wraps: privileged, scope: exact, options: `-u,--user= -g,--group= -h,--host= -p,--prompt= -C,--close-from=
			-D,--chdir=:chdir -R,--chroot= -T,--command-timeout= -U,--other-user= -r,--role= -t,--type=`},
		"su|runuser|script":   {scope: exact, options: "-c,--command=:script"},
		"watch":               {wraps: privileged, joins: true, scope: exact, options: "-n,--interval="},
		"flock":               {wraps: privileged, skip: 1, scope: exact, options: "-w,--timeout= -E=", handle: runFlock},
		"chroot|taskset|chrt": {wraps: privileged, skip: 1, scope: exact},
		"strace|ltrace":       {wraps: privileged, scope: exact, options: "-o=:write -e= -p= -s= -u= -E=:runs -P="},
		"busybox|toybox|unbuffer|unshare|chronic": {wraps: privileged, scope: exact},
		"parallel":                             {wraps: privileged, options: "-j,--jobs= -n= -N= -I=", doubt: "builds commands as it runs"},
		"ssh":                                  {wraps: runner, skip: 1, scope: exact, options: "-p= -i= -l= -o= -F= -J= -L= -R= -D="},
		"npx|bunx|uvx|xvfb-run|valgrind":       {wraps: runner, scope: 1, options: "-p,--package= -c,--call=:script:runs --from= --with="},
		"fish|csh|tcsh|nu|pwsh|powershell|cmd": {options: "-c,--command=:script", doubt: "is a shell whose commands are not checked"},
	}
}

const scriptFromInput = "the shell gets its script as input, which is not known until it runs"

func runShell(inv *invocation) outcome {
	c := inv.c
	shellOptions(inv)
	child := state{dirs: inv.dirs, input: input{fed: inv.in.input.fed}}
	switch {
	case c.has(mode) && len(inv.rest) > 0:
		script := inv.rest[0]
		if c.Name != "bash" && c.Name != "zsh" && slices.ContainsFunc([]string{"[[", "((", "&>", "$'"}, func(s string) bool { return strings.Contains(script.Text, s) }) {
			inv.Doubt(script.Part, c.Name+" may read bash's own syntax as other commands")
		}
		inv.passThrough()
		inv.script(script, child)
	case len(inv.rest) == 0 && len(c.options) == 1 && c.options[0].name == "--version":
	case len(inv.rest) == 0 || inv.rest[0].Text == "-" || isDevice(inv.rest[0].Text, disk.Read) ||
		slices.ContainsFunc(c.options, func(o option) bool { return o.name == "-s" }):
		// A command in the script can swallow part of it, so even a heredoc is only a guess.
		inv.Doubt(c.Part, scriptFromInput)
		if text := inv.in.input.text; text != nil {
			inv.script(*text, child)
		}
	default:
		c.Opaque = true
		inv.use(inv.here(), disk.List)
		inv.useAll(inv.rest, disk.Mention, nil)
	}
	return always(inv.in)
}

func runFlock(inv *invocation) outcome {
	if rest := inv.rest; len(rest) > 2 && (rest[1].Text == "-c" || rest[1].Text == "--command") {
		inv.script(rest[2], state{dirs: inv.dirs})
		return always(inv.in)
	}
	return inv.wrap(inv.rest)
}

func runXargs(inv *invocation) outcome {
	c := inv.c
	item := unknown(c.Part)
	source, placeholder, splitters := inv.in.input.found, "", xargsSplitters
	for _, o := range c.options {
		switch o.name {
		case "-I", "-J", "-i":
			if placeholder = "{}"; o.value != nil {
				placeholder = o.value.Text
				if o.value.Unknown {
					inv.Doubt(o.part, "what xargs replaces is not known until it runs")
				}
			}
		case "-0":
			splitters = ""
		case "-a", "-d":
			source = nil
		}
	}
	item.found = source.asWords(splitters)
	words := slices.Clone(inv.rest)
	if len(words) == 0 {
		words = []Word{{Text: "echo", Part: c.Part}}
	}
	replaced := placeholder != "" && substitute(words, placeholder, item)
	// A later -n or -L makes xargs append after all.
	if !replaced || slices.ContainsFunc(c.options, func(o option) bool { return o.name == "-n" || o.name == "-L" || o.name == "-l" || o.name == "-J" }) {
		item.splits = item.found == nil
		words = append(words, item)
	}
	inner := *inv
	inner.in.input = input{}
	inner.wrap(words)
	return always(inv.in)
}

// substitute puts item in the place of placeholder, and reports whether it found one.
func substitute(words []Word, placeholder string, item Word) (replaced bool) {
	for i, word := range words {
		words[i].found, words[i].commit = nil, false // the placeholder may be in what is not known
		switch {
		case word.Text == placeholder:
			words[i] = item
		case strings.Contains(word.Text, placeholder):
			words[i].Text, words[i].Unknown = strings.ReplaceAll(word.Text, placeholder, gap), true
		default:
			continue
		}
		replaced = true
	}
	return replaced
}
