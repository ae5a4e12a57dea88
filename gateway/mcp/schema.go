package mcp

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

const (
	// maxCheckedValues bounds the work of a check, which decodes every value.
	maxCheckedValues = 100_000
	// A complaint quotes the value, of any length, between what is wrong with it and where.
	complaintEndBytes = 240
)

// check leaves to the upstream what it cannot judge.
func (t *tool) check(args []byte) error {
	schema := t.schema()
	if schema == nil {
		return nil
	}
	if hasTooManyValues(args) {
		if t.local != nil {
			return fmt.Errorf("the arguments of %s have more than %d values", t.fullName, maxCheckedValues)
		}
		return nil
	}
	var value any
	if json.Unmarshal(args, &value) != nil {
		return nil //nolint:nilerr // a number too big for a float
	}
	err := schema.Validate(value)
	if err == nil {
		return nil
	}
	complaint := strings.TrimPrefix(err.Error(), "validating root: ")
	if len(complaint) > 2*complaintEndBytes {
		complaint = strings.ToValidUTF8(complaint[:complaintEndBytes]+"…"+last(complaint, complaintEndBytes), "")
	}
	return fmt.Errorf("the arguments do not fit the schema of %s: %s", t.fullName, complaint)
}

// hasTooManyValues counts keys and brackets too.
func hasTooManyValues(args []byte) bool {
	if len(args) <= maxCheckedValues {
		return false
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(args))
	for range maxCheckedValues + 1 {
		if _, err := tokens.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// compileSchema returns nil for a schema that the validator cannot use. It fetches nothing.
func compileSchema(text []byte) *jsonschema.Resolved {
	var tree any
	var schema jsonschema.Schema
	if json.Unmarshal(text, &tree) != nil || mayLoop(tree) || schema.UnmarshalJSON(text) != nil {
		return nil
	}
	if strings.Contains(schema.Schema, "/draft-0") {
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		schema.Schema = ""
	}
	resolved, _ := schema.Resolve(nil)
	return resolved
}

// mayLoop reports whether a schema could lead back to itself without descending
// into the value, which would overflow the validator's stack. It does not follow
// references other than plain pointers, and assumes the worst of them.
func mayLoop(root any) bool {
	return (&loopFinder{root: root, safe: map[string]bool{}}).anywhere(root, true)
}

type loopFinder struct {
	root any
	safe map[string]bool // by reference; false while it is being followed
}

func (f *loopFinder) anywhere(node any, top bool) bool {
	if schema, ok := node.(map[string]any); ok {
		_, rebased := schema["$id"].(string)
		if rebased && !top || schema["$dynamicRef"] != nil || hasMiscasedKeyword(schema) || f.inPlace(schema) {
			return true
		}
	}
	return slices.ContainsFunc(childrenOf(node), func(child any) bool { return f.anywhere(child, false) })
}

// hasMiscasedKeyword is for the validator, which reads keywords in any case.
func hasMiscasedKeyword(schema map[string]any) bool {
	keywords := []string{"$id", "$ref", "$dynamicRef", "$defs", "definitions", "not", "if", "then", "else", "allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies"}
	for key := range schema {
		if slices.ContainsFunc(keywords, func(keyword string) bool { return key != keyword && strings.EqualFold(key, keyword) }) {
			return true
		}
	}
	return false
}

// inPlace follows the keywords that apply another schema to the same value.
func (f *loopFinder) inPlace(node any) bool {
	schema, _ := node.(map[string]any)
	if ref, ok := schema["$ref"].(string); ok && !f.safe[ref] {
		if _, following := f.safe[ref]; following {
			return true
		}
		f.safe[ref] = false
		if target := pointedTo(f.root, ref); target == nil || f.inPlace(target) {
			return true
		}
		f.safe[ref] = true
	}
	var applied []any
	for keyword, value := range schema {
		switch keyword {
		case "not", "if", "then", "else":
			applied = append(applied, value)
		case "allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies":
			applied = append(applied, childrenOf(value)...)
		}
	}
	return slices.ContainsFunc(applied, f.inPlace)
}

func childrenOf(node any) []any {
	children, _ := node.([]any)
	members, _ := node.(map[string]any)
	for _, child := range members {
		children = append(children, child)
	}
	return children
}

func pointedTo(node any, ref string) any {
	ref, err := url.PathUnescape(ref)
	pointer, local := strings.CutPrefix(ref, "#")
	if err != nil || !local || !jsontext.Pointer(pointer).IsValid() {
		return nil
	}
	for step := range jsontext.Pointer(pointer).Tokens() {
		items, _ := node.([]any)
		members, _ := node.(map[string]any)
		node = members[step]
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
			node = items[i]
		}
	}
	return node
}
