package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/gateway/policy/disk"
)

// addValue adds the known result of an expansion.
func (b *builder) addValue(value string, q quoting) {
	// Outside quotes bash would split and glob the value, and zsh would not.
	if q == unquoted && strings.ContainsAny(value, " \t\n*?[\\") {
		b.addGap(q)
	}
	b.addText(value)
}

func (a *analyzer) addParameter(b *builder, p *syntax.ParamExp, in state, q quoting) {
	if p.Param == nil {
		a.Doubt(a.part(p), "this expansion is not checked")
		b.addGap(unquoted)
		return
	}
	name := p.Param.Value
	value, isSet := in.lookup(name)
	if !isSet {
		a.Variable(a.part(p), name)
		b.inherited = b.inherited || syntax.ValidName(name) && !a.assignedNames[name] && !isSetByShell(name) && name != "HOME"
	}
	switch plain := a.checkOperators(p, in); {
	case name == "@" || p.Index != nil:
		b.addGap(unquoted)
	case p.Length || plain && (value.number || slices.Contains([]string{"?", "#", "$", "!", "RANDOM"}, name)):
		b.addNumber()
	case !plain:
		b.addGap(q)
	case value.found != nil:
		b.addGap(q)
		b.found = value.found
	case isSet:
		b.addValue(value.value, q)
	case name == "HOME" && a.line.Disk.Home != "":
		b.addValue(a.line.Disk.Home, q)
	case name == "PWD":
		b.addDir(in, q)
	default:
		b.addGap(q)
	}
}

func (b *builder) addDir(in state, q quoting) {
	if len(in.dirs) == 1 && in.dirs[0] != "" {
		b.addValue(in.dirs[0], q)
	} else {
		b.addGap(q)
	}
}

// checkOperators walks what stands between the braces of ${...}, and reports
// whether there is only a name.
func (a *analyzer) checkOperators(p *syntax.ParamExp, in state) (plain bool) {
	if p.Excl {
		a.Doubt(a.part(p), "an indirect variable can run commands")
	}
	if index, ok := p.Index.(*syntax.Word); !ok || index.Lit() != "@" && index.Lit() != "*" {
		a.arithmetic(p.Index, in, false)
	}
	var words []*syntax.Word
	switch {
	case p.Slice != nil:
		a.arithmetic(p.Slice.Offset, in, false)
		a.arithmetic(p.Slice.Length, in, false)
	case p.Repl != nil:
		words = append(words, p.Repl.Orig, p.Repl.With)
	case p.Exp != nil:
		words = append(words, p.Exp.Word)
		if op := p.Exp.Op; op == syntax.OtherParamOps || op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull {
			a.Doubt(a.part(p), "this expansion sets a variable or can run commands")
		}
	default:
		return !p.Excl
	}
	for _, word := range words {
		// Inside double quotes, single quotes here do not stop a substitution.
		if text := strings.ReplaceAll(a.single(word, in).Text, gap, ""); strings.ContainsAny(text, "$`(") {
			a.Doubt(a.part(p), "shells differ on the quoting in this expansion")
		}
	}
	return false
}

func (a *analyzer) addSubstitution(b *builder, sub *syntax.CmdSubst, in state, q quoting) {
	if sub.TempFile || sub.ReplyVar || sub.Backquotes && strings.ContainsAny(a.text(sub), `\#`) {
		a.Doubt(a.part(sub), "shells differ on this substitution: write it as $(...)")
	}
	in.input.found = nil
	names := a.substitution(sub.Stmts, in)
	var stmt syntax.Stmt
	if len(sub.Stmts) == 1 {
		stmt = *sub.Stmts[0]
	}
	var words []string
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Assigns) == 0 {
		for _, word := range call.Args {
			words = append(words, word.Lit())
		}
	}
	switch {
	case slices.Equal(words, []string{"pwd"}) && len(stmt.Redirs) == 0:
		b.addDir(in, q)
	case slices.Equal(words, []string{"cat"}) && len(stmt.Redirs) == 1 && isPlainHeredoc(stmt.Redirs[0]):
		b.addValue(strings.TrimRight(stmt.Redirs[0].Hdoc.Lit(), "\n"), q)
	default:
		b.addGap(q)
		b.commit, b.found = printsCommit(words) && len(stmt.Redirs) == 0, names.asWords(shellSplitters)
	}
}

// printsCommit reports whether a command, given by its plain words, prints a commit's hash or nothing.
func printsCommit(words []string) bool {
	isRevision := func(word string) bool { return word != "" && word[0] != '-' && !strings.ContainsAny(word, `*?[{\`) }
	return slices.Equal(words, []string{"git", "rev-parse", "HEAD"}) ||
		len(words) == 4 && words[0] == "git" && words[1] == "merge-base" && isRevision(words[2]) && isRevision(words[3])
}

func isPlainHeredoc(r *syntax.Redirect) bool {
	return r.Op == syntax.Hdoc && r.N == nil && r.Hdoc != nil && isQuoted(r.Word)
}

// arithmetic doubts all but numbers: the shell evaluates any other value as an
// expression, and runs the substitutions in its subscripts. Only where the
// caller keeps the returned state may the expression assign.
func (a *analyzer) arithmetic(expr syntax.ArithmExpr, in state, mayAssign bool) state {
	if expr == nil || !a.enter() {
		return in
	}
	defer a.leave()
	var target syntax.ArithmExpr
	switch e := expr.(type) {
	case *syntax.Word:
		if v, ok := in.lookup(e.Lit()); !ok || !v.isNumber() {
			a.number(e, in)
		}
	case *syntax.ParenArithm:
		return a.arithmetic(e.X, in, false)
	case *syntax.UnaryArithm:
		if in = a.arithmetic(e.X, in, false); e.Op == syntax.Inc || e.Op == syntax.Dec {
			target = e.X
		}
	case *syntax.BinaryArithm:
		if op := e.Op.String(); strings.HasSuffix(op, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, op) {
			target = e.X
		}
		if e.Op != syntax.Assgn {
			a.arithmetic(e.X, in, false)
		}
		a.arithmetic(e.Y, in, false)
	default:
		a.Doubt(a.part(expr), "this arithmetic is not checked")
	}
	if target == nil {
		return in
	}
	name, ok := target.(*syntax.Word)
	if !ok || !mayAssign || !syntax.ValidName(name.Lit()) {
		a.Doubt(a.part(target), "this arithmetic sets a variable")
		return in
	}
	value := Word{Text: gap, Part: a.part(name), Unknown: true, number: true}
	a.setsVariable(name.Lit(), value, false)
	return in.with(name.Lit(), value)
}

func (a *analyzer) number(word *syntax.Word, in state) {
	if value := a.single(word, in); !value.number && !isDigits(strings.TrimPrefix(value.Text, "-")) {
		a.Doubt(value.Part, "arithmetic on a value that may not be a number can run commands")
	}
}

// test walks the inside of [[ ]].
func (a *analyzer) test(expr syntax.TestExpr, in state) {
	if !a.enter() {
		return
	}
	defer a.leave()
	switch e := expr.(type) {
	case *syntax.Word:
		a.single(e, in)
	case *syntax.ParenTest:
		a.test(e.X, in)
	case *syntax.UnaryTest:
		word, isWord := e.X.(*syntax.Word)
		if isWord && isFileTest(e.Op.String()) {
			a.access(a.single(word, in), in.dirs, disk.Access{Mode: disk.List})
			return
		}
		if (e.Op == syntax.TsVarSet || e.Op == syntax.TsRefVar) && (!isWord || !syntax.ValidName(word.Lit())) {
			a.Doubt(a.part(e), subscriptDoubt)
		}
		a.test(e.X, in)
	case *syntax.BinaryTest:
		for _, side := range []syntax.TestExpr{e.X, e.Y} {
			if word, ok := side.(*syntax.Word); ok && slices.Contains([]string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}, e.Op.String()) {
				a.number(word, in)
			} else {
				a.test(side, in)
			}
		}
	}
}

const subscriptDoubt = "a variable's name can hold a subscript that runs commands"

// hasLiveSubscript reports whether text would run a command if it were read as arithmetic.
func hasLiveSubscript(text string) bool {
	_, subscript, _ := strings.Cut(text, "[")
	return strings.Contains(subscript, "$(") || strings.Contains(subscript, "`")
}

func isFileTest(operator string) bool {
	return len(operator) == 2 && operator[0] == '-' && strings.Contains("bcdefghkprsuwxGLNOS", operator[1:])
}
