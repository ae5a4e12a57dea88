package connect

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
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

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
