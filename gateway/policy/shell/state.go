package shell

import "slices"

const (
	maxDirs      = 8
	maxVariables = 32
)

// A state is what is known of the shell at one point of a line. The zero state
// knows nothing. Its slices are shared, and never changed.
type state struct {
	dirs      []string // each folder the shell may be in
	variables []variable
	input     input
}

type variable struct {
	name, value string
	// number says that all that is known of the value is that it is a number.
	number bool
	// found is set if the value is names that were found.
	found *found
}

// An input is what a command gets on its standard input.
type input struct {
	fed   bool   // from a pipe, a file or a heredoc
	piped bool   // from a pipe, for certain
	text  *Word  // the heredoc
	found *found // the names that find printed
}

// An outcome holds the states after a command succeeds and after it fails.
type outcome struct {
	ok, failed state
	found      *found
}

func always(s state) outcome { return outcome{ok: s, failed: s} }

func (o outcome) either() state { return merge(o.ok, o.failed) }

func (s state) lookup(name string) (variable, bool) {
	i := slices.IndexFunc(s.variables, func(v variable) bool { return v.name == name })
	if i < 0 {
		return variable{}, false
	}
	return s.variables[i], true
}

func (s state) without(name string) state {
	if _, ok := s.lookup(name); ok {
		s.variables = slices.DeleteFunc(slices.Clone(s.variables), func(v variable) bool { return v.name == name })
	}
	return s
}

func (s state) with(name string, value Word) state {
	s = s.without(name)
	if (!value.Unknown || value.number || value.found != nil) && len(s.variables) < maxVariables && !isSetByShell(name) {
		s.variables = append(slices.Clip(s.variables), variable{name, value.Text, value.number, value.found})
	}
	return s
}

func (v variable) isNumber() bool { return v.number || isDigits(v.value) }

func (s state) same(other state) bool {
	return slices.Equal(s.dirs, other.dirs) && slices.Equal(s.variables, other.variables)
}

// merge keeps what holds in both states.
func merge(a, b state) state {
	if a.same(b) {
		return a
	}
	merged := state{input: a.input}
	if a.dirs != nil && b.dirs != nil {
		merged.dirs = union(a.dirs, b.dirs)
	}
	for _, v := range a.variables {
		switch other, ok := b.lookup(v.name); {
		case other == v:
			merged.variables = append(merged.variables, v)
		case ok && v.isNumber() && other.isNumber():
			merged.variables = append(merged.variables, variable{name: v.name, value: gap, number: true})
		}
	}
	return merged
}

// union is nil, for unknown, when there are too many folders to follow.
func union(dirs, more []string) []string {
	dirs = slices.Clip(dirs)
	for _, dir := range more {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) > maxDirs {
		return nil
	}
	return dirs
}
