package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// stream stands for the pipe of a process substitution.
const stream = "/dev/fd/63"

// redirect reports a redirect's file, and returns the command's input after it.
func (a *analyzer) redirect(r *syntax.Redirect, in state) input {
	if r.N != nil && !isDigits(r.N.Value) {
		a.Doubt(a.part(r.N), "this redirect sets a variable")
	}
	mode, after := disk.Write, in.input
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		text := a.heredoc(r, in)
		return input{fed: true, text: &text}
	case syntax.WordHdoc:
		text := a.single(r.Word, in)
		return input{fed: true, text: &text}
	case syntax.DplIn, syntax.DplOut:
		target := r.Word.Lit()
		if target == "1" || target == "2" || target == "-" {
			after.piped = after.piped && r.Op == syntax.DplOut && (r.N == nil || r.N.Value != "0")
			return after
		}
		// /dev/stdout would open the file behind the descriptor again, for writing.
		if r.Op == syntax.DplIn || isDigits(strings.TrimSuffix(target, "-")) {
			a.Doubt(a.part(r), "what this file descriptor leads to is not known")
			a.single(r.Word, in)
			return input{fed: true}
		}
	case syntax.RdrInOut:
		after = input{fed: true}
	case syntax.RdrIn:
		if after = (input{fed: true}); r.N == nil || r.N.Value == "0" {
			mode = disk.Read
		}
	}
	for _, target := range a.fields([]*syntax.Word{r.Word}, in) {
		if strings.HasPrefix(target.Text, "/dev/tcp/") || strings.HasPrefix(target.Text, "/dev/udp/") || target.Unknown && mode == disk.Read && mayBeNetwork(target) {
			a.Doubt(a.part(r), "this redirect may open a network connection")
			continue
		}
		target.Part = a.part(r)
		a.access(target, in.dirs, disk.Access{Mode: mode, Redirect: true})
	}
	return after
}

func mayBeNetwork(w Word) bool {
	return strings.HasPrefix("/dev/", w.known()) || strings.HasPrefix(w.known(), "/dev/")
}

func isQuoted(delimiter *syntax.Word) bool {
	return delimiter.Lit() == "" || strings.Contains(delimiter.Lit(), `\`)
}

func (a *analyzer) heredoc(r *syntax.Redirect, in state) Word {
	if r.Hdoc == nil {
		return Word{Part: a.part(r.Word)}
	}
	if a.substitutions > 0 && a.mayEndEarly(r) {
		a.Doubt(a.part(r.Hdoc), "bash may end this heredoc early, and run the rest of it")
	}
	if isQuoted(r.Word) {
		a.spend(len(r.Hdoc.Lit()))
		return Word{Text: r.Hdoc.Lit(), Part: a.part(r.Hdoc)}
	}
	if strings.Contains(a.text(r.Hdoc), "\\\n") {
		a.Doubt(a.part(r.Hdoc), "shells differ on where a heredoc with continued lines ends: quote its delimiter")
	}
	var b builder
	a.addParts(&b, r.Hdoc.Parts, in, inHeredoc)
	return b.word(a.part(r.Hdoc))
}

// mayEndEarly is for a heredoc inside $(...). There bash also ends it at a line
// that only starts with the delimiter, and the bash of macOS at a stray ")".
func (a *analyzer) mayEndEarly(r *syntax.Redirect) bool {
	delimiter := strings.NewReplacer(`'`, "", `"`, "", `\`, "", "$", "").Replace(a.text(r.Word))
	body := a.text(r.Hdoc)
	for line := range strings.Lines(strings.ReplaceAll(body, "\\\n", "") + "\n" + body) {
		if strings.HasPrefix(strings.TrimLeft(line, "\t"), delimiter) && strings.Contains(line, ")") {
			return true
		}
	}
	for i, open := 0, 0; a.line.Mac && i < len(body); i++ {
		switch body[i] {
		case '(':
			open++
		case ')':
			if open--; open < 0 {
				return strings.ContainsAny(body[i:], "$`\"")
			}
		}
	}
	return false
}

// substitution walks the inside of $(...) or <(...), and returns the names that it prints.
func (a *analyzer) substitution(list []*syntax.Stmt, in state) *found {
	a.substitutions++
	defer func() { a.substitutions-- }()
	if len(list) == 1 {
		return a.statement(list[0], in).found
	}
	return a.statements(list, in).found
}

// isDevice reports whether using a path in this way touches no file.
func isDevice(path string, mode disk.Mode) bool {
	switch path {
	case "/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2", stream:
		return true
	case "/dev/stdin", "/dev/zero", "/dev/random", "/dev/urandom":
		return mode != disk.Write
	}
	return false
}

// access reports that word is used as a path, in the way that how describes.
func (a *analyzer) access(word Word, dirs []string, how disk.Access) {
	how.Dirs, how.Part, how.Inherited = dirs, word.Part, word.inherited
	if word.found != nil && slices.Equal(word.found.dirs, dirs) {
		for _, root := range word.found.roots {
			how.Tree = word.found.filterFor(how.Tree)
			a.access(root, dirs, how)
		}
		return
	}
	if isDevice(word.Text, how.Mode) || !a.spend(len(word.Text)) {
		return
	}
	if strings.HasPrefix(word.Part, "=") && len(word.Text) > 1 && how.Mode != disk.Mention {
		word = unknown(word.Part) // zsh expands =ls to its path
	}
	if how.Path, how.Unknown = word.Text, word.Unknown; word.Unknown && how.Mode != disk.Mention {
		how.Path = word.known()
	}
	a.File(how)
}
