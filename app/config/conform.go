package config

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/airlock/airlock/gateway"
)

// conform checks a YAML tree against the type that it will be decoded into, so
// that each mistake gets a line and a fix. On the way it expands ${VAR} and wraps
// single values that stand for lists.
func conform(root *yaml.Node, into any, variables lookup) error {
	c := conformer{variables: variables, checked: map[visit]bool{}, expanded: map[*yaml.Node]bool{}}
	return c.check(root, reflect.TypeOf(into), "the config")
}

type conformer struct {
	variables lookup
	// Aliases lead to one node many times.
	checked  map[visit]bool
	expanded map[*yaml.Node]bool
}

type visit struct {
	node *yaml.Node
	as   reflect.Type
}

func mistakeAt(node *yaml.Node, format string, args ...any) error {
	return &Mistake{Line: node.Line, Message: gateway.VisibleLine(fmt.Sprintf(format, args...))}
}

// check checks node, which messages call name.
func (c *conformer) check(node *yaml.Node, t reflect.Type, name string) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	value := resolved(node)
	if t.Implements(reflect.TypeFor[interface{ OneOrMany() }]()) && value.Kind != yaml.SequenceNode && !isNull(value) {
		only := *node
		*node = yaml.Node{Kind: yaml.SequenceNode, Line: only.Line, Content: []*yaml.Node{&only}}
		value = node
	}
	if t == reflect.TypeFor[provider]() && value.Value == builtinType {
		only := *value
		*node = yaml.Node{Kind: yaml.MappingNode, Line: node.Line, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "type", Line: node.Line}, &only}}
		value = node
	}
	if isNull(value) || c.checked[visit{value, t}] {
		return nil
	}
	c.checked[visit{value, t}] = true

	switch kind := t.Kind(); {
	case t == reflect.TypeFor[channelEntry]():
		return c.channel(value)
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return c.scalar(value, t, name)
	case kind == reflect.Interface || reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()):
		return c.anything(value, name)
	case kind == reflect.Struct || kind == reflect.Map:
		return c.mapping(value, t, name)
	case kind == reflect.Slice:
		return c.sequence(value, t.Elem(), name)
	default:
		return c.scalar(value, t, name)
	}
}

func (c *conformer) anything(node *yaml.Node, name string) error {
	for _, child := range node.Content {
		if err := c.check(child, reflect.TypeFor[any](), name); err != nil {
			return err
		}
	}
	return c.expand(node, name)
}

func (c *conformer) sequence(node *yaml.Node, element reflect.Type, name string) error {
	if node.Kind != yaml.SequenceNode {
		return mistakeAt(node, `%s must be a list: write [a, b], or one "- item" a line`, name)
	}
	for _, item := range node.Content {
		if isNull(item) && element.Kind() != reflect.Interface {
			return mistakeAt(item, "%s has an empty item: remove it, or put quotes around it", name)
		}
		if err := c.check(item, element, "an item of "+name); err != nil {
			return err
		}
	}
	return nil
}

func (c *conformer) mapping(node *yaml.Node, t reflect.Type, name string) error {
	if node.Kind != yaml.MappingNode {
		if strings.Contains(node.Value, ":\u00a0") {
			return mistakeAt(node, "a no-break space follows the colon: type an ordinary one")
		}
		return mistakeAt(node, `%s must be a block of indented "key: value" lines, with a space after each colon`, name)
	}
	fields := fieldsOf(t)
	// An unsupported type explains its keys better than they can themselves.
	if _, value := member(node, "type"); value != nil && fields["type"] != nil {
		if err := c.check(value, fields["type"], "type"); err != nil {
			return err
		}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := resolved(pair[0]), pair[1]
		var err error
		switch {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			err = c.sequence(value, t, name)
		case key.ShortTag() == "!!merge":
			err = c.check(value, t, name)
		case key.Kind != yaml.ScalarNode || isNull(key) || strings.ContainsRune(key.Value, '\u00a0'):
			err = mistakeAt(key, "%s has a key that is not a plain name: retype it, with ordinary spaces", name)
		case t.Kind() == reflect.Map:
			err = c.check(value, t.Elem(), key.Value)
		case fields[key.Value] == nil:
			err = unknownKey(key, name, slices.Sorted(maps.Keys(fields)))
		default:
			err = c.check(value, fields[key.Value], key.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fieldsOf returns the types of a struct's fields by their YAML names.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if t.Kind() != reflect.Struct {
		return fields
	}
	for field := range t.Fields() {
		switch name, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case option == "inline":
			maps.Copy(fields, fieldsOf(field.Type))
		case name != "" && name != "-":
			fields[name] = field.Type
		}
	}
	return fields
}

func unknownKey(key *yaml.Node, parent string, known []string) error {
	if instead, ok := refusedKeys()[key.Value]; ok {
		return mistakeAt(key, "upstream Airlock's key %q is not supported: %s. See docs/switching.md", key.Value, instead)
	}
	for _, name := range known {
		if nearlyEqual(strings.ToLower(key.Value), name) {
			return mistakeAt(key, "unknown key %q in %s: did you mean %q?", key.Value, parent, name)
		}
	}
	return mistakeAt(key, "unknown or unsupported key %q in %s: remove it, or check its indentation (the keys here are %s)", key.Value, parent, strings.Join(known, ", "))
}

// nearlyEqual reports whether a and b differ by one slip: a letter added, lost
// or changed, or two swapped.
func nearlyEqual(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

func (c *conformer) scalar(node *yaml.Node, t reflect.Type, name string) error {
	if node.Kind != yaml.ScalarNode {
		return mistakeAt(node, `%s must be a single value: if it has a ": ", a bracket or a brace, put quotes around it`, name)
	}
	written := node.Value // what a variable holds stays out of messages
	if err := c.expand(node, name); err != nil {
		return err
	}
	value := reflect.New(t)
	if text, ok := reflect.TypeAssert[encoding.TextUnmarshaler](value); ok {
		if err := text.UnmarshalText([]byte(node.Value)); err != nil {
			return mistakeAt(node, "%v", err)
		}
		node.Tag = "!!str"
		return nil
	}
	switch {
	case t.Kind() == reflect.Bool:
		node.Tag, node.Style = "", 0
		if node.Decode(value.Interface()) != nil || isNull(node) {
			return mistakeAt(node, "%s must be true or false, not %q", name, written)
		}
	case value.Elem().CanInt():
		// YAML would read 0300 as octal, and 300.000 as 300.
		n, err := strconv.ParseInt(strings.ReplaceAll(node.Value, "_", ""), 10, t.Bits())
		if err != nil {
			return mistakeAt(node, "%s must be a whole number in plain digits, not %q", name, written)
		}
		node.Tag, node.Style, node.Value = "!!int", 0, strconv.FormatInt(n, 10)
	}
	return nil
}

func (c *conformer) expand(node *yaml.Node, name string) error {
	if c.expanded[node] {
		return nil
	}
	c.expanded[node] = true
	switch first, _ := utf8.DecodeRuneInString(node.Value); {
	case strings.ContainsRune(node.Value, '\uFFFD'):
		return mistakeAt(node, "%s has a character that is not UTF-8: save the file as UTF-8", name)
	case node.Style == 0 && strings.ContainsRune("“”‘’„", first):
		return mistakeAt(node, `%s has curly quotes: type straight ones (")`, name)
	case node.Tag != "" && !strings.HasPrefix(node.Tag, "!!"):
		return mistakeAt(node, `%s starts with "!", which YAML drops: put quotes around it`, name)
	case !strings.Contains(node.Value, "${"):
		return nil
	}
	text, err := expand(node.Value, c.variables)
	if _, inSecrets := errors.AsType[*Mistake](err); inSecrets {
		return err
	} else if err != nil {
		return mistakeAt(node, "%v", err)
	}
	if text == "" && name == "token" { // an agent with none would answer to the shared secret
		return mistakeAt(node, "%s is empty: set it, or remove the token", node.Value)
	}
	node.Value, node.Tag = text, "!!str"
	return nil
}
