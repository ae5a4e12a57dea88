package policy

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/shell"
)

type valueSet struct {
	values []any
	hidden bool
}

func compileValueSets(specs map[string]any) (map[string]valueSet, error) {
	sets := map[string]valueSet{}
	for _, name := range sortedKeys(specs) {
		at, values := location{"value_sets", name}, specs[name]
		var set valueSet
		if block, ok := values.(map[string]any); ok {
			for _, key := range sortedKeys(block) {
				expose, isBool := block[key].(bool)
				if key != "values" && (key != "expose_values" || !isBool) {
					return nil, at.key(key).errorf("a value set holds only values, and expose_values set to true or false: remove or correct %q", key)
				}
				set.hidden = set.hidden || isBool && !expose
			}
			values = block["values"]
		}
		if set.values, _ = values.([]any); len(set.values) == 0 {
			return nil, at.errorf("the value set %q needs at least one value: write it as [a, b]", name)
		}
		if _, err := fromYAML(set.values); err != nil {
			return nil, at.errorf("%v", err)
		}
		sets[name] = set
	}
	return sets, nil
}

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
	matcher     matcher
	valueSet
	optional  bool
	normalize []func(string) string
}

func (c *compiler) compileConstraints(layers []layer) (constraints []constraint, err error) {
	scopes := map[string][]string{}
	for _, l := range layers {
		for _, tool := range sortedKeys(l.ArgPolicy) {
			for _, arg := range sortedKeys(l.ArgPolicy[tool]) {
				at := l.at.key("arg_policy", tool, arg)
				if len(l.ArgPolicy[tool][arg]) == 0 {
					return nil, at.errorf("%s has no constraint: add one, such as allow: [a, b]", arg)
				}
				for i, spec := range l.ArgPolicy[tool][arg] {
					compiled, err := c.compileConstraint(tool, arg, spec)
					if err != nil {
						return nil, at.index(i).errorf("%v", err)
					}
					constraints = append(constraints, compiled)
				}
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

func (c *compiler) valueSet(name string) (valueSet, error) {
	set, ok := c.valueSets[name]
	if !ok {
		return set, fmt.Errorf("there is no value set %q: %s", name, defineOrUse("value_sets", c.valueSets))
	}
	return set, nil
}

func (c *compiler) checkScope(dimension string, sets []string) error {
	if _, ok := c.spec.ArgDimensions[dimension]; !ok {
		return fmt.Errorf("there is no dimension %q: %s", dimension, defineOrUse("arg_dimensions", c.spec.ArgDimensions))
	}
	if len(sets) == 0 {
		return fmt.Errorf("%s names no value set: add one, or remove it", dimension)
	}
	for _, name := range sets {
		if _, err := c.valueSet(name); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) compileDimension(name string, sets []string) (constraints []constraint, err error) {
	dimension := c.spec.ArgDimensions[name]
	kind := slices.Index([]string{isOne: "in", fitsOne: "glob_in", eachIsOne: "each_in"}, cmp.Or(dimension.Match, "in"))
	if kind < 0 {
		return nil, fmt.Errorf("unknown match %q: use in, glob_in or each_in", dimension.Match)
	}
	var all valueSet
	for _, set := range sets {
		all.values, all.hidden = append(all.values, c.valueSets[set].values...), all.hidden || c.valueSets[set].hidden
	}
	for _, tool := range sortedKeys(dimension.Bindings) {
		bound := constraint{rule: "arg_scope: " + name, label: strings.Join(sets, ", "), path: dimension.Bindings[tool], matcher: matcher(kind), valueSet: all}
		if err := bound.finish(tool, dimension.Normalize); err != nil {
			return nil, err
		}
		constraints = append(constraints, bound)
	}
	return constraints, nil
}

func (c *compiler) compileConstraint(tool, arg string, spec Constraint) (compiled constraint, err error) {
	compiled = constraint{rule: "arg_policy: " + tool + " " + arg, path: cmp.Or(spec.Path, arg), optional: spec.Required != nil && !*spec.Required}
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

// lowerCase turns no other letter into an ASCII one: the Kelvin sign must not pass for a "k".
func lowerCase(text string) string {
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); r <= unicode.MaxASCII || lower > unicode.MaxASCII {
			return lower
		}
		return r
	}, text)
}

func normalEmail(text string) string { return lowerCase(strings.TrimSpace(text)) }

func normalPhone(text string) string {
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
	switch {
	case strings.HasPrefix(strings.TrimSpace(text), "+"), len(digits) == 11 && digits[0] == '1':
		return "+" + digits
	case len(digits) == 10:
		return "+1" + digits
	}
	return digits
}

func (c *constraint) normal(value any) any {
	text, ok := value.(string)
	if !ok {
		return value
	}
	for _, step := range c.normalize {
		text = step(text)
	}
	return text
}

// fitsText matches a whole string against a glob whose "*" stands for anything but a line break.
func fitsText(glob, text string) bool {
	breaks := func(s string) int { return strings.Count(s, "\n") + strings.Count(s, "\r") }
	return shell.Wildcard(glob, "*", text) && breaks(glob) == breaks(text)
}

func (c *constraint) accepts(value any) bool {
	value = c.normal(value)
	return slices.ContainsFunc(c.values, func(allowed any) bool {
		if c.matcher == fitsOne {
			text, ok := value.(string)
			return ok && fitsText(allowed.(string), text)
		}
		return reflect.DeepEqual(allowed, value)
	})
}

// valuesAt follows a path such as "to[].address". It also reports whether some branch of it is absent.
func (t *trial) valuesAt(path string) (values []any, missing bool) {
	if value, ok := t.member(t.arguments(), path); ok && !strings.ContainsAny(path, ".[") {
		return []any{value}, false
	} else if ok {
		values, _ = t.follow(path) // a name with a dot in it could mean either
		return append(values, value), false
	}
	return t.follow(path)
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
		if !c.tool.matches(t.call.Tool) {
			continue
		}
		arg, _, _ := strings.Cut(strings.ReplaceAll(c.path, "[]", ""), ".")
		values, missing := t.valuesAt(c.path)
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
