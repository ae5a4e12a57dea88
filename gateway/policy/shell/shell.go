// Package shell works out what a command line would run and which files it
// would touch, without running any of it.
package shell

import (
	"cmp"
	"errors"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// MaxBytes is the longest line that [Analyze] should be given.
const MaxBytes = 1 << 20

const (
	maxDepth        = 100
	maxParserFrames = 2000
	// Loops, variables and nested scripts repeat work. It is counted in bytes,
	// and bounded by a multiple of the line's length.
	baseWork    = 1 << 20
	workPerByte = 16
	workPerStep = 8
	// maxProbeBytes bounds the text that endComments parses again.
	maxProbeBytes = 16 << 10
)

// An Observer is told all that a line would do. Every part it is given is text
// exactly as it stands in the line.
type Observer interface {
	// Command is called for each simple command, and for each wrapper around one.
	Command(*Command)
	// File is called for each use of a path.
	File(disk.Access)
	// Doubt is called for what only running the line would tell.
	Doubt(part, reason string)
	// Variable is called for each use of a variable that the line did not set.
	Variable(part, name string)
}

// A Line is a command line and where it would run.
type Line struct {
	Source string
	// Dir is empty where the call names no folder.
	Dir string
	// CDPath says that the variable CDPATH is set, so cd may go elsewhere.
	CDPath bool
	// Mac says that bash may be the old one that macOS ships.
	Mac  bool
	Disk *disk.View
}

// Analyze reports what line would do in bash or zsh.
func Analyze(line Line, observer Observer) {
	a := analyzer{Observer: observer, line: line, assignedNames: map[string]bool{}, work: baseWork + workPerByte*len(line.Source)}
	a.script(Word{Text: line.Source, Part: line.Source}, state{dirs: []string{line.Dir}})
	if a.gaveUp {
		a.Doubt("", "the command is too deeply nested or too repetitive to check")
	}
}

type analyzer struct {
	Observer
	line Line
	// source is the script being walked. If quoting changed it on its way from
	// the line, enclosing is the word it came from, and stands for all its parts.
	source, enclosing string
	// assignedNames holds the variables that the line sets, to whatever value.
	assignedNames map[string]bool
	// escapes gathers the states in which break and continue leave a loop.
	escapes       []state
	depth, work   int
	substitutions int // how many enclose what is being walked
	gaveUp        bool
}

func (a *analyzer) spend(bytes int) bool {
	a.work -= bytes + workPerStep
	a.gaveUp = a.gaveUp || a.work < 0
	return a.work >= 0
}

// enter guards a recursion. If it returns true, call leave.
func (a *analyzer) enter() bool {
	if a.depth >= maxDepth || !a.spend(0) {
		a.gaveUp = true
		return false
	}
	a.depth++
	return true
}

func (a *analyzer) leave() { a.depth-- }

func (a *analyzer) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(a.source))
	return a.source[min(int(node.Pos().Offset()), end):end]
}

func (a *analyzer) part(node syntax.Node) string {
	if a.enclosing != "" {
		return a.enclosing
	}
	return a.text(node)
}

// script walks the text of a word as a script.
func (a *analyzer) script(word Word, in state) outcome {
	if !a.spend(len(word.Text)) {
		return always(state{})
	}
	if word.Unknown {
		a.Doubt(word.Part, "the script is not known until it runs")
	}
	// The parser takes these for spaces, and shells do not.
	if strings.ContainsAny(word.Text, "\r\x00") {
		a.Doubt(word.Part, "the command holds a carriage return or NUL, which shells read differently")
	}
	if strings.Contains(word.Text, "$\\\n") || strings.Contains(word.Text, `\\\`+"\n") {
		a.Doubt(word.Part, "a line is continued right after a $ or a backslash")
	}
	if ended := endComments(word.Text); ended != word.Text {
		a.Doubt(word.Part, "a backslash ends what may be a comment")
		word.Text = ended
	}
	statements, err := parse(word.Text)
	if err != nil {
		a.Doubt(word.Part, "the command cannot be parsed: "+err.Error())
	}
	defer func(source, enclosing string) { a.source, a.enclosing = source, enclosing }(a.source, a.enclosing)
	if a.source = word.Text; !strings.Contains(word.Part, word.Text) {
		a.enclosing = word.Part
	}
	return a.statements(statements, in)
}

// endComments blanks the backslash that ends what may be a comment. The parser
// would continue the command on the next line, where shells start a new one.
func endComments(source string) string {
	if !strings.Contains(source, "\\\n") {
		return source
	}
	var ended strings.Builder
	probes := maxProbeBytes / len(source)
	for line := range strings.Lines(source) {
		if start, continues := strings.CutSuffix(line, "\\\n"); continues && strings.Contains(line, "#") {
			if probes--; probes < 0 || isInert(source, ended.Len()+len(start)) {
				line = start + " \n"
			}
		}
		ended.WriteString(line)
	}
	return ended.String()
}

// isInert reports whether a place in source is in a comment or quotes, where nonsense still parses.
func isInert(source string, at int) bool {
	_, err := parse(source[:at] + " ;; ;; ;; " + source[at:])
	return err == nil
}

// parse also returns the statements before an error, since a shell may run those.
func parse(source string) (statements []*syntax.Stmt, err error) {
	for statement, failure := range syntax.NewParser().StmtsSeq(shallowReader{strings.NewReader(source)}) {
		if err = cmp.Or(err, failure); err == nil {
			statements = append(statements, statement)
		}
	}
	return statements, err
}

var errTooDeep = errors.New("it is nested too deeply")

// A shallowReader fails once its caller's stack is deep. The parser recurses
// without a limit of its own, but reads only a kilobyte at a time.
type shallowReader struct{ *strings.Reader }

func (r shallowReader) Read(buffer []byte) (int, error) {
	var frame [1]uintptr
	if r.Len() > 0 && r.Size() > maxParserFrames/10 && runtime.Callers(maxParserFrames, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return r.Reader.Read(buffer)
}
