package connect

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// An entry is one MCP server as a client's file has it.
type entry = map[string]any

// A serverFormat edits a client's list of MCP servers, and leaves the rest of the file as it is.
type serverFormat interface {
	// list has nil for an entry that is no object.
	list(file []byte) (map[string]entry, error)
	// take also returns the text that put needs to undo it.
	take(file []byte, name string) (rest []byte, text string, err error)
	put(file []byte, name, text string) ([]byte, error)
	encode(name string, e entry) (text string, err error)
}

func entriesOf(servers any) map[string]entry {
	byName, _ := servers.(map[string]any)
	entries := map[string]entry{}
	for name, value := range byName {
		entries[name], _ = value.(entry)
	}
	return entries
}

type jsonServers struct{}

const jsonServersKey = "mcpServers"

func (jsonServers) list(file []byte) (map[string]entry, error) {
	doc, err := parseDocument(file)
	if err != nil {
		return nil, err
	}
	var servers any
	if found := member(&doc.root, jsonServersKey); found != nil {
		found.Standardize()
		err = json.Unmarshal(found.Pack(), &servers)
	}
	return entriesOf(servers), err
}

func (jsonServers) take(file []byte, name string) ([]byte, string, error) {
	doc, err := parseDocument(file)
	if err != nil {
		return nil, "", err
	}
	servers := member(&doc.root, jsonServersKey)
	server := member(servers, name)
	text := strings.TrimSpace(server.String())
	doc.remove(servers, server)
	return doc.bytes(), text, nil
}

func (jsonServers) put(file []byte, name, text string) ([]byte, error) {
	doc, err := parseDocument(file)
	if err != nil {
		return nil, err
	}
	servers := doc.ensure(&doc.root, 0, jsonServersKey, "{}")
	if servers.Value.Kind() != '{' {
		return nil, errors.New(jsonServersKey + " is not an object")
	}
	doc.ensure(servers, 1, name, strings.ReplaceAll(text, "\r\n", "\n"))
	return doc.bytes(), nil
}

func (jsonServers) encode(_ string, e entry) (string, error) {
	text, err := json.Marshal(e, json.Deterministic(true))
	return string(text), err
}

type tomlServers struct{}

const tomlServersKey = "mcp_servers"

func parseTOML(file []byte) (all map[string]any, err error) {
	err = toml.Unmarshal(bytes.TrimPrefix(file, []byte(bom)), &all)
	return all, err
}

func (tomlServers) list(file []byte) (map[string]entry, error) {
	all, err := parseTOML(file)
	return entriesOf(all[tomlServersKey]), err
}

// take cuts out the server's tables, each from its header to its last key.
func (tomlServers) take(file []byte, name string) (rest []byte, text string, err error) {
	body, _ := bytes.CutPrefix(file, []byte(bom))
	rest = bytes.Clone(file[:len(file)-len(body)])
	tables := tablesOf(body)
	for i, table := range tables[:len(tables)-1] {
		section := body[table.start:tables[i+1].start]
		if len(table.key) >= 2 && table.key[0] == tomlServersKey && table.key[1] == name {
			end := len(withoutTrailingComments(section))
			text, section = text+string(section[:end]), bytes.TrimLeft(section[end:], "\r\n")
		}
		rest = append(rest, section...)
	}
	before, _ := parseTOML(file)
	after, err := parseTOML(rest)
	servers, _ := before[tomlServersKey].(map[string]any)
	left, _ := after[tomlServersKey].(map[string]any)
	delete(servers, name)
	delete(before, tomlServersKey)
	delete(after, tomlServersKey)
	if err != nil || !maps.EqualFunc(servers, left, reflect.DeepEqual) || !maps.EqualFunc(before, after, reflect.DeepEqual) {
		return nil, "", fmt.Errorf("it is not written as a [%s.%s] table", tomlServersKey, name)
	}
	return rest, text, nil
}

type tomlTable struct {
	key   []string
	start int
}

// tablesOf starts with the root table, and ends with a mark for the end of the file.
func tablesOf(file []byte) []tomlTable {
	tables := []tomlTable{{}}
	var parser unstable.Parser
	for parser.Reset(file); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind != unstable.Table && node.Kind != unstable.ArrayTable {
			continue
		}
		var table tomlTable
		for key := node.Key(); key.Next(); {
			table.key = append(table.key, string(key.Node().Data))
			table.start = bytes.LastIndexByte(file[:key.Node().Raw.Offset], '\n') + 1
		}
		tables = append(tables, table)
	}
	return append(tables, tomlTable{start: len(file)})
}

func withoutTrailingComments(section []byte) []byte {
	for _, line := range slices.Backward(slices.Collect(bytes.Lines(section))) {
		if text := bytes.TrimSpace(line); len(text) > 0 && text[0] != '#' {
			break
		}
		section = section[:len(section)-len(line)]
	}
	return section
}

func (tomlServers) put(file []byte, _, text string) ([]byte, error) {
	newline := newlineOf(string(file))
	added := strings.TrimRight(string(file), "\r\n") + newline + newline + strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", newline)
	added = strings.TrimLeft(added, "\r\n")
	_, err := parseTOML([]byte(added))
	return []byte(added), err
}

func (tomlServers) encode(name string, e entry) (string, error) {
	text, err := toml.Marshal(map[string]any{tomlServersKey: map[string]any{name: e}})
	return strings.TrimPrefix(string(text), "["+tomlServersKey+"]\n"), err
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
