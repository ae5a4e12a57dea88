package mcp

import (
	"maps"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// listingOf returns an upstream's tool as clients are shown it.
func listingOf(tool sdk.Tool, name string) *sdk.Tool {
	tool.Name = name
	// One tool with no schema would make a strict client reject every upstream's.
	if schema, _ := tool.InputSchema.(map[string]any); schema["type"] == nil {
		tool.InputSchema = with(schema, "type", "object")
	}
	// Clients check structured results, and any call may be held and edited.
	if schema, _ := tool.OutputSchema.(map[string]any); schema["additionalProperties"] != nil && takesNote(schema) {
		tool.OutputSchema = withOwnProperty(schema, map[string]any{"type": "string"})
	}
	return &tool
}

// takesNote reports whether a listed output schema, or the lack of one, lets a result have [ownKey].
func takesNote(outputSchema any) bool {
	schema, _ := outputSchema.(map[string]any)
	mayForbid := []string{"$ref", "allOf", "anyOf", "oneOf", "if", "const", "enum", "propertyNames", "patternProperties", "maxProperties", "unevaluatedProperties"}
	return !slices.ContainsFunc(mayForbid, func(keyword string) bool { return schema[keyword] != nil })
}

// withReason returns a copy of a listing that offers the [ownKey] argument.
func withReason(tool sdk.Tool) *sdk.Tool {
	schema, _ := tool.InputSchema.(map[string]any)
	tool.InputSchema = withOwnProperty(schema, map[string]any{
		"type":        "object",
		"description": "Optional. A person approves this call before it runs.",
		"properties": map[string]any{
			"reason": map[string]any{"type": "string", "description": "Why the call is needed, in one sentence."},
		},
	})
	return &tool
}

func withOwnProperty(schema, property map[string]any) map[string]any {
	properties, _ := schema["properties"].(map[string]any)
	return with(schema, "properties", with(properties, ownKey, property))
}

func with(original map[string]any, key string, value any) map[string]any {
	changed := make(map[string]any, len(original)+1)
	maps.Copy(changed, original)
	changed[key] = value
	return changed
}
