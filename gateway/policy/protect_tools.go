package policy

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/disk"
)

// pathMarks are what a string needs one of to be taken for a path.
const pathMarks = `/\.~`

// protectFromTool looks at each string that an unknown tool is given.
func (t *trial) protectFromTool() {
	destructive := isDestructive(t.call.Tool)
	if !bytes.ContainsAny(t.call.Args, pathMarks) && !destructive && !bytes.Contains(bytes.ToLower(t.call.Args), []byte("airlock")) {
		return
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(t.call.Args))
	var text []byte
	looked := map[string]bool{}
	for arg := ""; ; {
		if dec.PeekKind() != '"' {
			if _, err := dec.ReadToken(); err != nil {
				return
			}
			continue
		}
		raw, err := dec.ReadValue()
		if err != nil {
			return
		}
		isCode := slices.Contains([]string{"command", "cmd", "script", "code"}, arg)
		// An escape takes up to six bytes.
		if len(raw) > 6*disk.MaxPathBytes && !isCode {
			continue
		}
		text, _ = jsontext.AppendUnquote(text[:0], raw)
		switch _, read := dec.StackIndex(1); {
		case dec.StackDepth() == 1 && read%2 == 1:
			arg = string(text)
			clear(looked)
		case isCode:
			t.protectFromText(string(text), arg, string(text), t.machine.dir())
		case (destructive || bytes.ContainsAny(text, pathMarks+"%")) && !looked[string(text)]:
			name := string(text)
			looked[name] = true
			t.protectFromString(name, arg, destructive)
		}
	}
}

// isDestructive guesses from its name whether a tool acts on all under a folder.
func isDestructive(tool string) bool {
	name := fold(tool[strings.IndexByte(tool, '/')+1:])
	return name == "rm" || name == "mv" || name == "cp" ||
		slices.ContainsFunc([]string{"move", "rename", "delete", "rmdir", "trash", "unlink", "copy", "chmod", "extract", "unzip", "sync"},
			func(verb string) bool { return strings.Contains(name, verb) })
}

func (t *trial) protectFromString(text, arg string, destructive bool) {
	name := strings.TrimSpace(text)
	for _, name := range slices.Compact([]string{name, t.machine.fromURL(name)}) {
		t.protectFromName(name, text, arg, destructive)
	}
}

func (t *trial) protectFromName(name, part, arg string, destructive bool) {
	m := t.machine
	if name == "" || len(name) > disk.MaxPathBytes || strings.Contains(name, "\n") || strings.Contains(name, "://") ||
		!strings.ContainsAny(name, pathMarks) && !destructive {
		return
	}
	// The folder that an upstream starts relative paths from is not known.
	name = m.ExpandHome(name)
	names := []string{path.Clean(name)}
	for _, whole := range slices.Compact([]string{m.Join(m.dir(), name), m.Join(m.Home, name), names[0]}) {
		if m.IsAbs(whole) {
			names = append(names, spellings(&m.View, whole)...)
		}
	}
	for _, spelling := range slices.Compact(names) {
		folded := fold(spelling)
		what := m.protects(folded, disk.Mention)
		if what == "" && destructive {
			what = cmp.Or(m.protects(folded, disk.Write), m.holdsProtected(folded, disk.Write))
		}
		if what != "" {
			t.add(gateway.Ask, gateway.Cause{Rule: ruleProtected, Reason: brief(spelling) + " " + what, Arg: arg, Part: part})
			return
		}
	}
}
