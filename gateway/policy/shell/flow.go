package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// maxUnrolled is the longest for loop that is followed item by item.
const maxUnrolled = 2000

func (a *analyzer) statements(list []*syntax.Stmt, in state) outcome {
	out := always(in)
	for _, stmt := range list {
		out = a.statement(stmt, out.either())
		// Two commands' output, or input, is no longer just what find printed.
		out.ok.input.found, out.failed.input.found, out.found = nil, nil, nil
	}
	return out
}

func (a *analyzer) statement(stmt *syntax.Stmt, in state) outcome {
	if !a.enter() {
		return always(state{})
	}
	defer a.leave()
	inner := in
	if _, simple := stmt.Cmd.(*syntax.CallExpr); !simple {
		inner.input.found = nil
	}
	for _, redirect := range stmt.Redirs {
		inner.input = a.redirect(redirect, inner)
	}
	out := a.compound(stmt.Cmd, inner)
	for _, redirect := range stmt.Redirs {
		// A redirect can fail before the command runs, or mix errors into the names that find prints.
		if out.failed = merge(out.failed, in); redirect.Word.Lit() != "/dev/null" {
			out.found = nil
		}
	}
	out.ok.input, out.failed.input = in.input, in.input
	if stmt.Negated {
		out.ok, out.failed = out.failed, out.ok
	}
	if stmt.Background {
		return always(in)
	}
	return out
}

func (a *analyzer) compound(command syntax.Command, in state) outcome {
	switch c := command.(type) {
	case nil:
	case *syntax.CallExpr:
		return a.call(c, in)
	case *syntax.BinaryCmd:
		return a.chain(c, in)
	case *syntax.Block:
		return a.statements(c.Stmts, in)
	case *syntax.Subshell:
		a.statements(c.Stmts, in)
	case *syntax.IfClause:
		return always(a.branches(c, in))
	case *syntax.CaseClause:
		a.single(c.Word, in)
		for _, item := range c.Items {
			for _, pattern := range item.Patterns {
				a.single(pattern, in)
			}
			in = merge(in, a.statements(item.Stmts, in).either())
		}
	case *syntax.WhileClause:
		return always(a.repeat(in, func(s state) state {
			s = a.statements(c.Cond, s).either()
			return merge(s, a.statements(c.Do, s).either())
		}))
	case *syntax.ForClause:
		return always(a.forLoop(c, in))
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return always(merge(in, a.statement(c.Stmt, in).either()))
		}
	case *syntax.DeclClause:
		return always(a.declare(c, in))
	case *syntax.TestClause:
		a.test(c.X, in)
	case *syntax.ArithmCmd:
		in = a.arithmetic(c.X, in, true)
	case *syntax.LetClause:
		for _, expr := range c.Exprs {
			in = a.arithmetic(expr, in, true)
		}
	case *syntax.FuncDecl:
		a.Doubt(a.part(c), "a function can change what later commands run")
		a.statement(c.Body, in)
	case *syntax.CoprocClause:
		a.Doubt(a.part(c), "a coprocess takes input that is not known until it runs")
		a.statement(c.Stmt, in)
	default:
		a.Doubt(a.part(c), "this shell syntax is not checked")
	}
	return always(in)
}

func isPipe(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }

// chain walks a pipeline or a list of && and ||. The parser nests these to the
// left, as deep as they are long.
func (a *analyzer) chain(last *syntax.BinaryCmd, in state) outcome {
	links := []*syntax.BinaryCmd{last}
	for {
		left := links[len(links)-1].X
		link, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(link) != isPipe(last) || left.Negated || len(left.Redirs) > 0 {
			break
		}
		links = append(links, link)
	}
	out := a.statement(links[len(links)-1].X, in)
	for _, link := range slices.Backward(links) {
		switch link.Op {
		case syntax.AndStmt:
			next := a.statement(link.Y, out.ok)
			out = outcome{ok: next.ok, failed: merge(out.failed, next.failed)}
		case syntax.OrStmt:
			next := a.statement(link.Y, out.failed)
			out = outcome{ok: merge(out.ok, next.ok), failed: next.failed}
		default:
			piped := in
			if piped.input = (input{fed: true, piped: true}); link.Op == syntax.Pipe {
				piped.input.found = out.found
			}
			out = a.statement(link.Y, piped)
		}
	}
	if isPipe(last) {
		out.ok = merge(in, out.either()) // zsh runs the last stage in the shell itself
		out.failed = out.ok
	}
	return out
}

func (a *analyzer) branches(clause *syntax.IfClause, in state) state {
	var ends []state
	for ; clause != nil; clause = clause.Else {
		condition := a.statements(clause.Cond, in)
		ends = append(ends, a.statements(clause.Then, condition.ok).either())
		in = condition.failed
	}
	for _, end := range ends {
		in = merge(in, end)
	}
	return in
}

// round walks a loop's body once, and adds the ways of leaving it early.
func (a *analyzer) round(in state, body func(state) state) state {
	first := len(a.escapes)
	out := body(in)
	for _, escape := range a.escapes[first:] {
		out = merge(out, escape)
	}
	if len(a.escapes) > first {
		a.escapes = append(a.escapes[:first], out) // "break 2" also leaves the loop around this one
	}
	return out
}

// repeat walks body until another round would teach nothing new.
func (a *analyzer) repeat(in state, body func(state) state) state {
	for a.spend(0) {
		out := merge(in, a.round(in, body))
		if out.same(in) {
			break
		}
		if !slices.Equal(out.dirs, in.dirs) {
			out.dirs = nil
		}
		in = out
	}
	return in
}

func (a *analyzer) forLoop(clause *syntax.ForClause, in state) state {
	body := func(s state) state { return a.statements(clause.Do, s).either() }
	loop, ok := clause.Loop.(*syntax.WordIter)
	if !ok {
		counter := clause.Loop.(*syntax.CStyleLoop)
		return a.repeat(a.arithmetic(counter.Init, in, true), func(s state) state {
			return a.arithmetic(counter.Post, body(a.arithmetic(counter.Cond, s, true)), true)
		})
	}
	name, items := loop.Name.Value, a.fields(loop.Items, in)
	a.setsVariable(name, unknown(a.part(loop)), false)
	if len(items) == 1 && items[0].found != nil && !clause.Select {
		return a.repeat(in.without(name), func(s state) state { return body(s.with(name, items[0])) })
	}
	for _, item := range items {
		if item.globbed {
			a.access(item, in.dirs, disk.Access{Mode: disk.List})
		}
	}
	if clause.Select || len(items) == 0 || len(items) > maxUnrolled || slices.ContainsFunc(items, func(w Word) bool { return w.Unknown }) {
		return a.repeat(in.without(name), func(s state) state { return body(s.without(name)) })
	}
	// A glob may match fewer names than were found for it, so any round may be skipped.
	for _, item := range items {
		in = merge(in, a.round(in.with(name, item), body))
	}
	return in
}
