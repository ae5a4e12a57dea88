package mcp

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/airlock/airlock/gateway"
)

// A listing is a tool as clients are shown it.
type listing struct {
	entry       []byte
	inputSchema []byte
	// hasOutputSchema means that clients check its structured results, and takesNote that these may have [ownKey].
	hasOutputSchema, takesNote bool
}

func listingOf(definition []byte, name string) listing {
	fields, _ := parseLenient(definition)
	input, output := fields.find("inputSchema").value, fields.find("outputSchema").value
	// One tool with no schema would make a strict client reject every upstream's.
	if schema, _ := parseLenient(input); schema.find("type").value == nil {
		input = schema.with("type", []byte(`"object"`))
	}
	schema, _ := parseLenient(output)
	l := listing{inputSchema: input, hasOutputSchema: schema != nil, takesNote: takesNote(schema)}
	// Any call may be held and edited.
	if schema.find("additionalProperties").value != nil && l.takesNote {
		output = withOwnProperty(schema, `{"type":"string"}`)
	}
	entry := fields.appendMembers(appendMember([]byte{'{'}, "name", name), "name", "inputSchema", "outputSchema")
	if schema != nil {
		entry = slices.Concat(entry, []byte(`"outputSchema":`), output, []byte{','})
	}
	l.entry = slices.Concat(entry, []byte(`"inputSchema":`), input, []byte{'}'})
	return l
}

// takesNote reports whether an output schema, or the lack of one, lets a result have [ownKey].
func takesNote(schema object) bool {
	mayForbid := []string{"$ref", "allOf", "anyOf", "oneOf", "if", "const", "enum", "propertyNames", "patternProperties", "maxProperties", "unevaluatedProperties"}
	return !slices.ContainsFunc(schema, func(m member) bool { return slices.Contains(mayForbid, string(m.name)) })
}

const reasonProperty = `{"type":"object","description":"Optional. A person approves this call before it runs.",` +
	`"properties":{"reason":{"type":"string","description":"Why the call is needed, in one sentence."}}}`

// withReason returns the entry with the [ownKey] argument on offer.
func (l listing) withReason() []byte {
	schema, _ := parseLenient(l.inputSchema)
	beforeSchema := l.entry[:len(l.entry)-len(l.inputSchema)-len("}")]
	return slices.Concat(beforeSchema, withOwnProperty(schema, reasonProperty), []byte{'}'})
}

func withOwnProperty(schema object, property string) []byte {
	properties, _ := CutReason(schema.find("properties").value)
	if kind(properties) != '{' {
		properties = []byte("{}")
	}
	return schema.with("properties", appendElement(properties, []byte(`"`+ownKey+`":`+property)))
}

// A Listing is a tool as one agent is shown it.
type Listing struct {
	// Tool is "provider/tool".
	Tool string
	// JSON is its entry in tools/list. It is shared, so do not change it.
	JSON json.RawMessage
}

type toolList struct {
	listings []Listing
	result   answer
}

// Tools returns what tools/list would.
func (g *Gateway) Tools(ctx context.Context, agent string) []Listing {
	return slices.Clone(g.toolList(ctx, agent).listings)
}

// toolList waits only for an upstream whose tools the gate has never seen.
func (g *Gateway) toolList(ctx context.Context, agent string) *toolList {
	for _, p := range g.catalog.Load().providers {
		if <-p.remembered; !p.wasPinned {
			p.awaitStart(ctx)
		}
	}
	tools := g.catalog.Load()
	if kept, ok := tools.lists.Load(agent); ok {
		return kept.(*toolList)
	}
	list, paused := new(toolList), g.config.Gate.Paused() != nil
	var entries [][]byte
	for _, t := range tools.tools {
		if entry := g.entryFor(agent, t); entry != nil {
			list.listings, entries = append(list.listings, Listing{t.fullName, entry}), append(entries, entry)
		}
	}
	if list.result = listResult("tools", entries); !paused {
		tools.lists.Store(agent, list)
	}
	return list
}

// entryFor returns nil for a tool that the agent is not shown.
func (g *Gateway) entryFor(agent string, t *tool) []byte {
	if t.fullName == awaitTool && !g.mayAwait(agent) || t.fullName != awaitTool && !g.lists(agent, t.fullName) {
		return nil
	}
	if g.config.Gate.Judge(gateway.Call{Agent: agent, Tool: t.fullName, Args: []byte("{}")}).Action == gateway.Ask {
		return g.listingFor(agent, t).withReason()
	}
	return g.listingFor(agent, t).entry
}

// listResult is one page with everything, since some clients never ask for a second.
func listResult(key string, entries [][]byte) answer {
	size := len("[]")
	for _, entry := range entries {
		size += len(entry) + 1
	}
	list := append(make([]byte, 0, size), '[')
	for _, entry := range entries {
		list = append(append(list, entry...), ',')
	}
	list = append(list[:max(len(list)-1, 1)], ']')
	fields := object{{name: []byte(key), key: appendString(nil, key), value: list}}
	return answer{name: []byte("result"), value: closeObject(fields.appendMembers([]byte{'{'})), members: fields}
}
