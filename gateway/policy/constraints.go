package policy

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/shell"
)

// A matcher is how a value is compared with the allowed ones.
type matcher uint8

const (
	isOne matcher = iota
	fitsOne
	eachIsOne
)

// A constraint denies the calls whose argument has none of its values.
type constraint struct {
	tool        toolPattern
	rule, label string
	path        string
	isName      bool // path is an argument's name
	matcher     matcher
	valueSet
	optional  bool
	normalize []func(string) string
}

func (c *compiler) compileConstraints(layers []layer) (constraints []constraint, err error) {
	scopes := map[string][]string{}
	for _, l := range layers {
		for _, tool := range sortedKeys(l.ArgPolicy) {
			if constraints, err = c.appendConstraints(constraints, tool, l.ArgPolicy[tool], l.at.key("arg_policy", tool)); err != nil {
				return nil, err
			}
		}
		for _, tool := range sortedKeys(l.ToolOverrides) {
			if constraints, err = c.appendConstraints(constraints, tool, l.ToolOverrides[tool].Args, l.at.key("tool_overrides", tool, "args")); err != nil {
				return nil, err
			}
		}
		for _, dimension := range sortedKeys(l.ArgScope) {
			if err := c.checkScope(dimension, l.ArgScope[dimension]); err != nil {
				return nil, l.at.key("arg_scope", dimension).errorf("%v", err)
			}
			scopes[dimension] = append(scopes[dimension], l.ArgScope[dimension]...)
		}
	}
	for _, name := range sortedKeys(c.spec.ArgDimensions) {
		bound, err := c.compileDimension(name, scopes[name])
		if err != nil {
			return nil, location{"arg_dimensions", name}.errorf("%v", err)
		}
		if scopes[name] != nil {
			constraints = append(constraints, bound...)
		}
	}
	return constraints, nil
}

func (c *compiler) appendConstraints(constraints []constraint, tool string, args map[string]OneOrMany[Constraint], at location) ([]constraint, error) {
	for _, arg := range sortedKeys(args) {
		if len(args[arg]) == 0 {
			return nil, at.key(arg).errorf("%s has no constraint: add one, such as allow: [a, b]", arg)
		}
		for i, spec := range args[arg] {
			compiled, err := c.compileConstraint(tool, arg, spec)
			if err != nil {
				return nil, at.key(arg).index(i).errorf("%v", err)
			}
			constraints = append(constraints, compiled)
		}
	}
	return constraints, nil
}

func (c *compiler) compileConstraint(tool, arg string, spec Constraint) (compiled constraint, err error) {
	compiled = constraint{rule: "arg_policy: " + tool + " " + arg, path: cmp.Or(spec.Path, arg), isName: spec.Path == "", optional: spec.Required != nil && !*spec.Required}
	compiled.label = cmp.Or(spec.Label, spec.ValueSet, spec.In, spec.GlobIn, spec.EachIn)
	matchers := 0
	if spec.Equals != nil {
		matchers, compiled.values = 1, []any{spec.Equals}
	}
	for kind, values := range [][]any{isOne: spec.Allow, fitsOne: spec.GlobAllow, eachIsOne: spec.EachAllow} {
		if values != nil {
			matchers, compiled.matcher, compiled.values = matchers+1, matcher(kind), values
		}
	}
	for kind, name := range []string{isOne: spec.In, fitsOne: spec.GlobIn, eachIsOne: spec.EachIn} {
		if name != "" {
			matchers, compiled.matcher = matchers+1, matcher(kind)
			if compiled.valueSet, err = c.valueSet(name); err != nil {
				return compiled, err
			}
		}
	}
	if matchers != 1 {
		return compiled, fmt.Errorf("a constraint on %s needs exactly one of equals, allow, glob_allow, each_allow, in, glob_in and each_in: for several, write a list of constraints", arg)
	}
	if spec.ExposeValues != nil {
		compiled.hidden = compiled.hidden || !*spec.ExposeValues
	}
	return compiled, compiled.finish(tool, spec.Normalize)
}

// finish puts the allowed values in the form that arguments are compared in.
func (c *constraint) finish(tool string, normalize []string) (err error) {
	if c.tool, err = parseToolPattern(tool); err != nil {
		return err
	}
	for _, name := range normalize {
		step, ok := map[string]func(string) string{"trim": strings.TrimSpace, "lower": lowerCase, "email": normalEmail, "phone": normalPhone}[name]
		if !ok {
			return fmt.Errorf("unknown normalize step %q: use trim, lower, email or phone", name)
		}
		c.normalize = append(c.normalize, step)
	}
	c.values = slices.Clone(c.values)
	for i, value := range c.values {
		if value, err = fromYAML(value); err != nil {
			return err
		}
		if _, isText := value.(string); !isText && c.matcher == fitsOne {
			return fmt.Errorf("the glob %v is not text: put quotes around it", value)
		}
		c.values[i] = c.normal(value)
	}
	return nil
}

// fitsText matches a whole string against a glob whose "*" stands for anything but a line break.
func fitsText(glob, text string) bool {
	breaks := func(s string) int { return strings.Count(s, "\n") + strings.Count(s, "\r") }
	return shell.Wildcard(glob, "*", text) && breaks(glob) == breaks(text)
}

// climbs reports whether text has a ".." step, with which "/srv/../etc" would fit "/srv/*".
func climbs(text string) bool {
	return strings.Contains("/"+strings.ReplaceAll(text, `\`, "/")+"/", "/../")
}

func (c *constraint) accepts(value any) bool {
	value = c.normal(value)
	return slices.ContainsFunc(c.values, func(allowed any) bool {
		if c.matcher == fitsOne {
			text, ok := value.(string)
			return ok && fitsText(allowed.(string), text) && (!climbs(text) || climbs(allowed.(string)))
		}
		return reflect.DeepEqual(allowed, value)
	})
}

// valuesAt follows a constraint's path such as "to[].address". It also reports whether some branch of it is absent.
func (t *trial) valuesAt(c *constraint) (values []any, missing bool) {
	values, missing = t.follow(c.path)
	// A name with a dot in it could mean either, but cannot stand in for a path.
	if value, ok := t.member(t.arguments(), c.path); ok && strings.ContainsAny(c.path, ".[") {
		return append(values, value), missing && !c.isName
	}
	return values, missing
}

func (t *trial) follow(path string) (values []any, missing bool) {
	values = []any{t.arguments()}
	for step := range strings.SplitSeq(path, ".") {
		key, fansOut := strings.CutSuffix(step, "[]")
		var next []any
		for _, parent := range values {
			object, isObject := parent.(map[string]any)
			value, ok := t.member(object, key)
			switch list, isList := value.([]any); {
			case !isObject && parent != nil:
				next = append(next, misshapen{})
			case !ok:
				missing = true
			case fansOut && isList:
				next = append(next, list...)
			default:
				next = append(next, value)
			}
		}
		values = next
	}
	return values, missing || len(values) == 0
}

// misshapen stands where a path leads through something that is not an object. It equals nothing.
type misshapen struct{}

func (t *trial) judgeConstraints() {
	for i := range t.rules.constraints {
		c := &t.rules.constraints[i]
		if !t.isFor(c.tool.matches) {
			continue
		}
		arg, _, _ := strings.Cut(strings.ReplaceAll(c.path, "[]", ""), ".")
		values, missing := t.valuesAt(c)
		if missing && !c.optional {
			t.add(gateway.Deny, gateway.Cause{Rule: c.rule, Reason: c.path + " is required" + c.hint(), Arg: arg})
		}
		for _, value := range values {
			items, isList := value.([]any)
			if !isList || c.matcher != eachIsOne {
				items = []any{value}
			}
			if bad := slices.IndexFunc(items, func(item any) bool { return !c.accepts(item) }); bad >= 0 {
				part, _ := items[bad].(string)
				t.add(gateway.Deny, gateway.Cause{Rule: c.rule, Reason: c.path + " has a value that is not allowed" + c.hint(), Arg: arg, Part: part})
				return
			}
		}
	}
}

// hint tells the agent what would pass.
func (c *constraint) hint() string {
	hint := ""
	if c.label != "" {
		hint = " (" + c.label + ")"
	}
	if c.hidden {
		return hint
	}
	spelled := make([]string, len(c.values))
	for i, value := range c.values {
		spelled[i] = fmt.Sprint(value)
	}
	return hint + ": use one of " + brief(strings.Join(spelled, ", "))
}
