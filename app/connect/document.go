package connect

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

const bom = "\ufeff"

// A document is a settings file that can be changed without disturbing the rest of it.
type document struct {
	root hujson.Value
	bom  bool
	// newline and indent are the file's own. Both are empty if it is all on one line.
	newline, indent string
}

func parseDocument(data []byte) (*document, error) {
	d := &document{newline: "\n", indent: "  "}
	data, d.bom = bytes.CutPrefix(data, []byte(bom))
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	if bytes.Contains(data, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}" + d.newline)
	}
	var err error
	if d.root, err = hujson.Parse(bytes.Clone(data)); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, ok := d.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if len(top.Members) > 0 {
		before := string(top.Members[0].Name.BeforeExtra)
		if !bytes.Contains(data[d.root.StartOffset:d.root.EndOffset], []byte("\n")) {
			d.newline, d.indent = "", ""
		} else if at := strings.LastIndex(before, "\n"); at >= 0 && strings.TrimSpace(before[at:]) == "" {
			d.indent = strings.ReplaceAll(before[at+1:], "\r", "")
		}
	}
	return d, errors.Join(repeatedKey(&d.root), repeatedKey(member(&d.root, "hooks")))
}

func (d *document) bytes() []byte {
	if d.bom {
		return append([]byte(bom), d.root.Pack()...)
	}
	return d.root.Pack()
}

func repeatedKey(v *hujson.Value) error {
	seen := map[string]bool{}
	for _, m := range membersOf(v) {
		key := textOf(&m.Name)
		if seen[key] {
			return fmt.Errorf("it has the key %q twice; keep one", key)
		}
		seen[key] = true
	}
	return nil
}

// The readers below take nil, or a value of another kind, for an empty one.

func membersOf(v *hujson.Value) []hujson.ObjectMember {
	if v != nil {
		if object, ok := v.Value.(*hujson.Object); ok {
			return object.Members
		}
	}
	return nil
}

func elementsOf(v *hujson.Value) []hujson.Value {
	if v != nil {
		if array, ok := v.Value.(*hujson.Array); ok {
			return array.Elements
		}
	}
	return nil
}

func member(v *hujson.Value, path ...string) *hujson.Value {
	for _, key := range path {
		members := membersOf(v)
		i := slices.IndexFunc(members, func(m hujson.ObjectMember) bool { return textOf(&m.Name) == key })
		if i < 0 {
			return nil
		}
		v = &members[i].Value
	}
	return v
}

// literalOf returns a string, number or boolean as it is written.
func literalOf(v *hujson.Value) hujson.Literal {
	if v == nil {
		return nil
	}
	literal, _ := v.Value.(hujson.Literal)
	return literal
}

func textOf(v *hujson.Value) string { return literalOf(v).String() }

// canonical is equal for values that differ only in layout and key order.
func canonical(v hujson.Value) string {
	v = v.Clone()
	v.Standardize()
	data := jsontext.Value(v.Pack())
	_ = data.Canonicalize() // what cannot be is left as written, and so differs
	return string(data)
}

// value lays out JSON of our own for a place that is depth levels down.
func (d *document) value(json string, depth int) hujson.Value {
	data := jsontext.Value(json)
	if d.newline != "" {
		_ = data.Indent(jsontext.WithIndent(d.indent), jsontext.WithIndentPrefix(strings.Repeat(d.indent, depth)))
	}
	v, _ := hujson.Parse(bytes.ReplaceAll(data, []byte("\n"), []byte(d.newline)))
	return v
}

func (d *document) lineAt(depth int) string { return d.newline + strings.Repeat(d.indent, depth) }

// ensure returns the member of an object that is depth levels down, after adding it if it is missing.
func (d *document) ensure(parent *hujson.Value, depth int, key, json string) *hujson.Value {
	if found := member(parent, key); found != nil {
		return found
	}
	object := parent.Value.(*hujson.Object)
	added := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(key)}, Value: d.value(json, depth+1)}
	if d.newline != "" {
		added.Value.BeforeExtra = hujson.Extra(" ")
	}
	if n := len(object.Members); n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		added.Value.AfterExtra = hujson.Extra{} // a trailing comma
	}
	added.Name.BeforeExtra = d.openLine(&object.AfterExtra, depth)
	object.Members = append(object.Members, added)
	return member(parent, key)
}

// push adds an element to an array that is depth levels down.
func (d *document) push(parent *hujson.Value, depth int, json string) {
	array, added := parent.Value.(*hujson.Array), d.value(json, depth+1)
	if n := len(array.Elements); n > 0 && array.Elements[n-1].AfterExtra != nil {
		added.AfterExtra = hujson.Extra{}
	}
	added.BeforeExtra = d.openLine(&array.AfterExtra, depth)
	array.Elements = append(array.Elements, added)
}

// openLine returns what goes before a new last item. Comments that were before
// the closing bracket stay with the item that they followed.
func (d *document) openLine(closing *hujson.Extra, depth int) hujson.Extra {
	comments := bytes.TrimRight(*closing, " \t\r\n")
	*closing = hujson.Extra(d.lineAt(depth))
	return slices.Concat(comments, []byte(d.lineAt(depth+1)))
}

// remove takes an item out of an object or an array, and keeps the comments around it.
func (d *document) remove(parent, item *hujson.Value) {
	switch container := parent.Value.(type) {
	case *hujson.Array:
		container.Elements = cut(d, container.Elements, &container.AfterExtra, item, func(v *hujson.Value) (_, _ *hujson.Value) { return v, v })
	case *hujson.Object:
		container.Members = cut(d, container.Members, &container.AfterExtra, item, func(m *hujson.ObjectMember) (_, _ *hujson.Value) { return &m.Name, &m.Value })
	}
}

func cut[T any](d *document, items []T, closing *hujson.Extra, item *hujson.Value, ends func(*T) (first, last *hujson.Value)) []T {
	for i := range items {
		first, last := ends(&items[i])
		if last != item {
			continue
		}
		next := closing
		if i+1 < len(items) {
			following, _ := ends(&items[i+1])
			next = &following.BeforeExtra
		} else if i > 0 && last.AfterExtra != nil {
			if _, previous := ends(&items[i-1]); previous.AfterExtra == nil {
				previous.AfterExtra = hujson.Extra{}
			}
		}
		comments := bytes.TrimRight(slices.Concat(first.BeforeExtra, last.AfterExtra), " \t\r\n")
		if len(comments) > 0 && !bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")) {
			comments = append(comments, d.newline...)
		}
		if *next = slices.Concat(comments, *next); len(items) == 1 && len(bytes.TrimSpace(*next)) == 0 {
			*next = nil
		}
		if i > 0 && i+1 == len(items) && last.AfterExtra == nil {
			// What stood before the comma would otherwise bring it back as a trailing one.
			_, previous := ends(&items[i-1])
			*closing, previous.AfterExtra = slices.Concat(previous.AfterExtra, *closing), nil
		}
		return slices.Delete(items, i, i+1)
	}
	return items
}

// isEmpty reports whether an object or array has no items and no comments.
func isEmpty(v *hujson.Value) bool {
	text := strings.Join(strings.Fields(hujson.Value{Value: v.Value}.String()), "")
	return text == "{}" || text == "[]"
}

// extensions reports whether root has what standard JSON does not.
func extensions(root *hujson.Value) (comments, trailingCommas bool) {
	for v := range root.All() {
		extra := slices.Concat(v.BeforeExtra, v.AfterExtra)
		switch container := v.Value.(type) {
		case *hujson.Object:
			n := len(container.Members)
			extra, trailingCommas = append(extra, container.AfterExtra...), trailingCommas || n > 0 && container.Members[n-1].Value.AfterExtra != nil
		case *hujson.Array:
			n := len(container.Elements)
			extra, trailingCommas = append(extra, container.AfterExtra...), trailingCommas || n > 0 && container.Elements[n-1].AfterExtra != nil
		}
		comments = comments || bytes.Contains(extra, []byte("/"))
	}
	return comments, trailingCommas
}
