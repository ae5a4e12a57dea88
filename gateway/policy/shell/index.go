package shell

import (
	"path"
	"slices"
	"strings"
)

// An Index finds, among many patterns, the few that may match a command.
// The zero Index is empty.
type Index[T any] struct {
	// byProgram holds the patterns that name no single program under "".
	byProgram map[string]*bucket[T]
}

// A bucket holds the patterns of one program.
type bucket[T any] struct {
	all, unkeyed []*T
	// byOperand holds patterns under an operand that any command they match must have.
	byOperand map[string][]*T
}

// Add files value under its pattern.
func (x *Index[T]) Add(p *Pattern, value T) {
	program, key := "", ""
	if p.parsed != nil && !strings.Contains(p.parsed.Name, star) {
		program = p.parsed.Name
		for _, o := range p.parsed.operands {
			if !strings.ContainsAny(o.Text, star+"~") {
				key = path.Clean(o.Text)
			}
		}
	}
	if x.byProgram == nil {
		x.byProgram = map[string]*bucket[T]{}
	}
	b := x.byProgram[program]
	if b == nil {
		b = &bucket[T]{byOperand: map[string][]*T{}}
		x.byProgram[program] = b
	}
	if b.all = append(b.all, &value); key == "" {
		b.unkeyed = append(b.unkeyed, &value)
	} else {
		b.byOperand[key] = append(b.byOperand[key], &value)
	}
}

// Candidates returns the value of every pattern that allows, catches or may catch c, and of some others.
func (x *Index[T]) Candidates(c *Command) []*T {
	var found []*T
	if b := x.byProgram[c.Name]; b != nil && c.Name != "" {
		found = b.candidates(c)
	}
	if b := x.byProgram[""]; b != nil {
		found = slices.Concat(found, b.all)
	}
	return found
}

func (b *bucket[T]) candidates(c *Command) []*T {
	if c.HasUnknown() || len(b.all) <= len(c.Words) {
		return b.all
	}
	var keys []string
	for _, word := range c.Words[1:] {
		keys = append(keys, path.Clean(word.Text))
	}
	for _, o := range c.operands[:c.subcommands] {
		keys = append(keys, path.Clean(o.Text)) // under its usual name
	}
	for _, o := range c.options {
		if o.value != nil {
			keys = append(keys, path.Clean(o.value.Text))
		}
	}
	slices.Sort(keys)
	found := slices.Clone(b.unkeyed)
	for _, key := range slices.Compact(keys) {
		found = append(found, b.byOperand[key]...)
	}
	return found
}
