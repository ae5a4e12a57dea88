package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"

	"github.com/airlock/airlock/gateway"
)

// maxLoopTime ends a rule that loops over huge arguments.
const maxLoopTime = 2 * time.Second

var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable("tool", cel.StringType),
		cel.Variable("agent", cel.StringType),
		cel.Variable("project", cel.StringType),
		cel.CrossTypeNumericComparisons(true),
		ext.Strings(),
	)
})

// A condition is a compiled [Rule].
type condition struct {
	tools        []toolPattern
	action       gateway.Action
	rule, reason string
	program      cel.Program
	// arg is the first argument that the expression names.
	arg string
	// usesFloats says that the expression may turn a whole number into a float.
	usesFloats bool
}

func compileConditions(layers []layer) (conditions []condition, err error) {
	for _, l := range layers {
		for i, rule := range l.Rules {
			at := l.at.key("rules").index(i)
			c, err := compileCondition(rule, at)
			if err != nil {
				return nil, err
			}
			if slices.ContainsFunc(conditions, func(other condition) bool { return other.rule == c.rule }) {
				return nil, at.key("name").errorf("two rules are named %q: rename one", rule.Name)
			}
			conditions = append(conditions, c)
		}
	}
	return conditions, nil
}

func compileCondition(rule Rule, at location) (c condition, err error) {
	switch {
	case rule.Name == "":
		return c, at.errorf("a rule needs a name, such as name: big-refund")
	case strings.TrimSpace(rule.When) == "":
		return c, at.errorf("the rule %q needs a condition, such as when: args.amount > 100", rule.Name)
	case rule.Verdict == nil:
		return c, at.errorf("the rule %q needs a verdict: allow, ask or deny", rule.Name)
	case *rule.Verdict == gateway.Allow && len(rule.Tool) == 0:
		return c, at.errorf("the rule %q would allow any tool: name the tools it is for under tool", rule.Name)
	}
	c = condition{action: *rule.Verdict, rule: "rules: " + rule.Name, reason: cmp.Or(rule.Reason, strings.TrimSpace(rule.When))}
	for i, text := range rule.Tool {
		pattern, err := parseToolPattern(text)
		if err != nil {
			return c, at.key("tool").index(i).errorf("%v", err)
		}
		c.tools = append(c.tools, pattern)
	}
	if err := c.compile(rule.When); err != nil {
		return c, at.key("when").errorf("the rule %q: %v", rule.Name, err)
	}
	return c, nil
}

func (c *condition) compile(source string) error {
	env, err := celEnv()
	if err != nil {
		return err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return fmt.Errorf("%s, at column %d: write a CEL expression over args, tool, agent and project, such as args.amount > 100", first.Message, first.Location.Column()+1)
	}
	if result := checked.OutputType(); result != cel.BoolType && result != cel.DynType {
		return fmt.Errorf("its type is %s, not bool: add a comparison", result)
	}
	ast.PostOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		c.usesFloats = c.usesFloats || checked.NativeRep().GetType(e.ID()) == cel.DoubleType
		if e.Kind() == ast.SelectKind && e.AsSelect().Operand().AsIdent() == "args" {
			c.arg = cmp.Or(c.arg, e.AsSelect().FieldName())
		}
	}))
	c.program, err = env.Program(checked, cel.InterruptCheckFrequency(100), cel.EvalOptions(cel.OptOptimize))
	return err
}

func (c *condition) appliesTo(tool string) bool {
	return c.tools == nil || slices.ContainsFunc(c.tools, func(p toolPattern) bool { return p.matches(tool) })
}

// judgeConditions returns the rule that allows the call, if any does.
func (t *trial) judgeConditions(tool string) (allowedBy string) {
	for i := range t.rules.conditions {
		c := &t.rules.conditions[i]
		if !c.appliesTo(tool) {
			continue
		}
		switch holds, err := t.evaluate(c, tool); {
		case c.action == gateway.Allow:
			if holds {
				allowedBy = cmp.Or(allowedBy, c.rule)
			}
		case err != nil:
			t.add(c.action, gateway.Cause{Rule: c.rule, Reason: "the rule could not be evaluated: " + brief(err.Error()), Arg: c.arg})
		case holds:
			part, _ := t.arguments()[c.arg].(string)
			t.add(c.action, gateway.Cause{Rule: c.rule, Reason: c.reason, Arg: c.arg, Part: part})
		}
	}
	return allowedBy
}

func (t *trial) evaluate(c *condition, tool string) (bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), maxLoopTime)
	defer cancel()
	values := &celValues{trial: t, usesFloats: c.usesFloats}
	result, _, err := c.program.ContextEval(ctx, map[string]any{
		"args": values.NativeToValue(t.arguments()), "tool": tool, "agent": t.call.Agent, "project": t.call.Project,
	})
	if err = cmp.Or(values.inexact, err); err != nil {
		return false, err
	}
	holds, ok := result.(types.Bool)
	if !ok {
		return false, errors.New("it gives neither true nor false")
	}
	return bool(holds), nil
}

// celValues hands arguments to CEL as the expression reaches for them.
type celValues struct {
	trial      *trial
	usesFloats bool
	// inexact is set once the expression touches a number that it would round.
	// CEL itself drops an error in places, as in "x in list".
	inexact error
}

func (v *celValues) NativeToValue(value any) ref.Val {
	switch value := value.(type) {
	case map[string]any:
		return celObject{types.NewStringInterfaceMap(v, value), value, v.trial}
	case []any:
		return types.NewDynamicList(v, value)
	case number:
		digits, _ := value.integer()
		if whole, err := strconv.ParseInt(digits, 10, 64); err == nil && (!v.usesFloats || -maxExact < whole && whole < maxExact) {
			return types.Int(whole)
		}
		if f, ok := value.float(); ok {
			return types.Double(f)
		}
		v.inexact = errors.New("a number is too large or too precise to compare exactly")
		return types.WrapErr(v.inexact)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

// A celObject checks each key that the expression looks up.
type celObject struct {
	traits.Mapper
	object map[string]any
	trial  *trial
}

func (o celObject) check(key ref.Val) ref.Val {
	if name, ok := key.(types.String); ok {
		o.trial.member(o.object, string(name))
	}
	return key
}

func (o celObject) Find(key ref.Val) (ref.Val, bool) { return o.Mapper.Find(o.check(key)) }
func (o celObject) Get(key ref.Val) ref.Val          { return o.Mapper.Get(o.check(key)) }
func (o celObject) Contains(key ref.Val) ref.Val     { return o.Mapper.Contains(o.check(key)) }
