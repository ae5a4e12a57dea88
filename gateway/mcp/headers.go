package mcp

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The stateless revision repeats parts of a request in its headers, for proxies to route by.
const (
	revisionHeader = "Mcp-Protocol-Version"
	methodHeader   = "Mcp-Method"
	nameHeader     = "Mcp-Name"
	paramHeader    = "Mcp-Param-"

	encodedStart, encodedEnd = "=?base64?", "?="
)

// headerOf is r.Header.Get for a name that is already canonical, which is most of that method's work.
func headerOf(r *http.Request, name string) string {
	if values := r.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// subjectOf returns the tool, prompt or resource that a request is about, or "".
func subjectOf(message object) string {
	return subjectIn(message.text("method"), message.find("params").members)
}

func subjectIn(method string, params object) string {
	switch method {
	case methodCall, methodGetPrompt:
		return params.text("name")
	case methodRead:
		return params.text("uri")
	}
	return ""
}

// stateInHeaders does for a stateless client on another transport what it would do over Streamable HTTP.
func stateInHeaders(header http.Header, message object) {
	header.Set(revisionHeader, statedRevision(message))
	header.Set(methodHeader, message.text("method"))
	withSubject(header, subjectOf(message))
}

func withSubject(header http.Header, subject string) http.Header {
	if header == nil {
		header = http.Header{}
	}
	// Some servers compare this one undecoded, so it is encoded only if HTTP could not carry it.
	if strings.ContainsFunc(subject, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		subject = encodeHeader(subject)
	}
	if subject != "" {
		header.Set(nameHeader, subject)
	}
	return header
}

func encodeHeader(value string) string {
	if value != strings.TrimSpace(value) || strings.HasPrefix(value, encodedStart) || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
		return encodedStart + base64.StdEncoding.EncodeToString([]byte(value)) + encodedEnd
	}
	return value
}

// headerSays reports whether a header, which may be encoded, holds want.
func headerSays(header, want string) bool {
	encoded, started := strings.CutPrefix(header, encodedStart)
	if encoded, ended := strings.CutSuffix(encoded, encodedEnd); started && ended {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		return err == nil && string(decoded) == want
	}
	return header == want
}

// checkRequest returns why a request breaks the protocol, or nil. The SDK does the same for its own methods.
func checkRequest(header http.Header, message object) *jsonrpc.Error {
	method, subject := message.text("method"), subjectOf(message)
	revision, stated := header.Get(revisionHeader), statedRevision(message)
	stateless, supported := revision >= statelessRevision, sdk.SupportedProtocolVersions()
	switch {
	case message.text("jsonrpc") != "2.0":
		return fault(jsonrpc.CodeInvalidRequest, `"jsonrpc" must be "2.0"`)
	case !isID(message.find("id").value):
		return fault(jsonrpc.CodeInvalidRequest, method+" needs an id that is a string or a number")
	case subject == "" && method == methodCall:
		return fault(jsonrpc.CodeInvalidParams, "tools/call needs the name of a tool")
	case revision != "" && !slices.Contains(supported, revision):
		data, _ := json.Marshal(sdk.UnsupportedProtocolVersionData{Supported: supported, Requested: revision})
		return &jsonrpc.Error{Code: sdk.CodeUnsupportedProtocolVersion, Message: "unsupported protocol version", Data: data}
	case stateless && (stated == "" || kind(metaOf(message).find(sdk.MetaKeyClientCapabilities).value) != '{'):
		return fault(jsonrpc.CodeInvalidParams, fmt.Sprintf("_meta needs %q and %q", sdk.MetaKeyProtocolVersion, sdk.MetaKeyClientCapabilities))
	case stated != "" && stated != revision:
		return fault(sdk.CodeHeaderMismatch, fmt.Sprintf("the %s header must match the version in _meta", revisionHeader))
	case stateless && (header.Get(methodHeader) != method || subject != "" && !headerSays(header.Get(nameHeader), subject)):
		return fault(sdk.CodeHeaderMismatch, fmt.Sprintf("the %s and %s headers must match the body", methodHeader, nameHeader))
	}
	return nil
}

// mirrors is the part of an input schema that says which arguments go in headers too.
type mirrors struct {
	Header     string              `json:"x-mcp-header"`
	Properties map[string]*mirrors `json:"properties"`
}

// each calls visit for every mirrored argument. Its value is nil if it is absent or null.
func (m *mirrors) each(value jsontext.Value, visit func(header string, value *string)) {
	if m == nil {
		return
	}
	if m.Header != "" {
		visit(paramHeader+m.Header, headerText(value))
	}
	var members map[string]jsontext.Value
	if len(m.Properties) > 0 && kind(value) == '{' {
		_ = json.Unmarshal(value, &members)
	}
	for name, property := range m.Properties {
		property.each(members[name], visit)
	}
}

func headerText(value []byte) *string {
	switch kind(value) {
	case '"':
		return new(string(unquote(value)))
	case 't', 'f':
		return new(string(value))
	case '0':
		number, _ := strconv.ParseFloat(string(value), 64)
		return new(strconv.FormatFloat(number, 'f', -1, 64))
	}
	return nil
}

func (m *mirrors) headerFor(args []byte) http.Header {
	header := http.Header{}
	m.each(args, func(name string, value *string) {
		if value != nil {
			header.Set(name, encodeHeader(*value))
		}
	})
	return header
}

func (m *mirrors) check(header http.Header, args []byte) (err error) {
	m.each(args, func(name string, value *string) {
		if got := header.Values(name); (value == nil) != (got == nil) || value != nil && !headerSays(got[0], *value) {
			err = fault(sdk.CodeHeaderMismatch, fmt.Sprintf("the %s header must match its argument", name))
		}
	})
	return err
}

// mirrorsIn returns nil for most schemas.
func mirrorsIn(schema []byte) *mirrors {
	var m mirrors
	if !bytes.Contains(schema, []byte("x-mcp-header")) || json.Unmarshal(schema, &m) != nil {
		return nil
	}
	return &m
}
