package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
