package connect

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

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
	if err == nil {
		_, err = parseTOML([]byte(text)) // the end of a string may have looked like a comment
	}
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
