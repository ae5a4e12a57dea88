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

// protectFromTool looks at each string that an unknown tool is given.
func (t *trial) protectFromTool() {
	if !bytes.ContainsAny(t.call.Args, `/\.~`) && !isDestructive(t.call.Tool) && !bytes.Contains(bytes.ToLower(t.call.Args), []byte("airlock")) {
		return
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(t.call.Args))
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
		text, _ := jsontext.AppendUnquote(nil, raw)
		switch _, read := dec.StackIndex(1); {
		case dec.StackDepth() == 1 && read%2 == 1:
			arg = string(text)
		case isCode:
			t.protectFromText(string(text), arg, string(text), t.machine.dir())
		default:
			t.protectFromString(string(text), arg)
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

func (t *trial) protectFromString(text, arg string) {
	name := strings.TrimSpace(text)
	for _, name := range slices.Compact([]string{name, t.machine.fromURL(name)}) {
		t.protectFromName(name, text, arg)
	}
}

func (t *trial) protectFromName(name, part, arg string) {
	m := t.machine
	destructive := isDestructive(t.call.Tool)
	if name == "" || len(name) > disk.MaxPathBytes || strings.Contains(name, "\n") || strings.Contains(name, "://") ||
		!strings.ContainsAny(name, `/\.~`) && !destructive {
		return
	}
	// The folder that an upstream starts relative paths from is not known.
	name = m.ExpandHome(name)
	names := slices.Concat([]string{path.Clean(name)}, m.spellings(m.Join(m.dir(), name)), m.spellings(m.Join(m.Home, name)), m.spellings(path.Clean(name)))
	for _, spelling := range names {
		what := m.protects(fold(spelling), disk.Mention)
		if what == "" && destructive {
			what = cmp.Or(m.protects(fold(spelling), disk.Write), m.holdsProtected(fold(spelling), disk.Write))
		}
		if what != "" {
			t.add(gateway.Ask, gateway.Cause{Rule: ruleProtected, Reason: brief(spelling) + " " + what, Arg: arg, Part: part})
			return
		}
	}
}
