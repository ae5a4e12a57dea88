package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
)

const (
	// maxMembers bounds the objects that are split: the envelope and its params,
	// result, error and _meta. Arguments and content are not among them.
	maxMembers = 256
	// maxDepth lets arguments, inside the envelope and its params, reach the gate's limit.
	maxDepth = gateway.MaxDepth + 2
)

// An object is a JSON object split into members that point into the message.
type object []member

type member struct {
	name    []byte // unquoted
	key     []byte // as written
	value   []byte // as written
	members object // of value, if it is one of the objects that are split
}

func (o object) find(name string) member {
	for i := range o {
		if string(o[i].name) == name {
			return o[i]
		}
	}
	return member{}
}

// text returns a member that is a string, or else "".
func (o object) text(name string) string {
	return string(unquote(o.find(name).value))
}

func unquote(value []byte) []byte {
	if kind(value) != '"' {
		return nil
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, value)
	return text
}

func kind(value []byte) jsontext.Kind { return jsontext.Value(value).Kind() }

// isID reports whether value can be a request id or a progress token.
func isID(value []byte) bool { return kind(value) == '"' || kind(value) == '0' }

// appendMembers appends `"key":value,` for each member not named in except.
func (o object) appendMembers(out []byte, except ...string) []byte {
	for _, m := range o {
		if !slices.Contains(except, string(m.name)) {
			out = append(append(append(append(out, m.key...), ':'), m.value...), ',')
		}
	}
	return out
}

// with returns the object with one member set. It keeps its place if it had one.
func (o object) with(name string, value []byte) []byte {
	// The new member has no name, so that only the duplicates are left out below.
	changed, set := slices.Clone(o), member{key: appendString(nil, name), value: value}
	if i := slices.IndexFunc(o, func(m member) bool { return string(m.name) == name }); i >= 0 {
		changed[i] = set
	} else {
		changed = append(changed, set)
	}
	return closeObject(changed.appendMembers([]byte{'{'}, name))
}

// appendMember appends `"name":"text",`.
func appendMember(out []byte, name, text string) []byte {
	return append(appendString(append(appendString(out, name), ':'), text), ',')
}

func metaOf(message object) object { return message.find("params").members.find("_meta").members }

// closeObject ends an object whose last member, if any, is followed by a comma.
func closeObject(out []byte) []byte {
	return append(bytes.TrimSuffix(out, []byte{','}), '}')
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // replaces invalid UTF-8
	return out
}

// oneLine turns line breaks into spaces, in place. In valid JSON they stand only between tokens.
func oneLine(data []byte) []byte {
	for _, lineBreak := range []byte("\r\n") {
		for rest := data; ; {
			i := bytes.IndexByte(rest, lineBreak)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i:]
		}
	}
	return data
}

// parseStrict splits an agent's message, and refuses one that can be read two ways.
func parseStrict(data []byte) (object, error) {
	message, err := parse(data, maxDepth)
	if err != nil {
		return nil, err
	}
	params := message.find("params").members
	return message, errors.Join(
		message.checkNames("jsonrpc", "id", "method", "params"),
		params.checkNames("name", "arguments", "uri", "_meta", "requestState", "inputResponses"),
		params.find("_meta").members.checkNames(),
	)
}

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// parseLenient splits a message that is not judged. With an error, it returns
// the members that came before the fault.
func parseLenient(data []byte) (object, error) { return parse(data, 0, lenient...) }

// checkNames refuses keys that some parser would take for one another, or for
// one of the known keys.
func (o object) checkNames(known ...string) error {
	var odd bool
	for _, m := range o {
		odd = odd || !slices.Contains(known, string(m.name))
	}
	if !odd {
		return nil
	}
	seen := make(map[string]bool, len(o))
	for _, m := range o {
		name := string(m.name)
		folded := gateway.FoldKey(name)
		if seen[folded] {
			return fmt.Errorf("key %.64q differs from another only in case", name)
		}
		seen[folded] = true
		// Parsers in C end a key at a NUL, and some in Go skip dashes and underscores.
		if strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("key %.64q has a control character", name)
		}
		bare := strings.ReplaceAll(strings.ReplaceAll(folded, "_", ""), "-", "")
		for _, want := range known {
			if name != want && (strings.EqualFold(folded, want) || strings.EqualFold(bare, want)) {
				return fmt.Errorf("key %.64q must be spelt %q", name, want)
			}
		}
	}
	return nil
}

type parser struct {
	dec      jsontext.Decoder
	input    bytes.Buffer // lets dec read data in place
	data     []byte
	maxDepth int // zero leaves it to the decoder
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func newParser(data []byte, opts ...jsontext.Options) *parser {
	p := parsers.Get().(*parser)
	p.data, p.input, p.maxDepth = data, *bytes.NewBuffer(data), 0
	p.dec.Reset(&p.input, opts...)
	return p
}

func (p *parser) release() {
	p.data, p.input = nil, bytes.Buffer{}
	p.dec.Reset(&p.input)
	parsers.Put(p)
}

func parse(data []byte, maxDepth int, opts ...jsontext.Options) (object, error) {
	p := newParser(data, opts...)
	defer p.release()
	p.maxDepth = maxDepth
	switch p.dec.PeekKind() {
	case '{':
	case '[':
		return nil, errors.New("batches are not supported: send one message at a time")
	default:
		return nil, errors.New("expected a JSON object")
	}
	message, err := p.object()
	// The library's own message quotes a path through the input, of any length.
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = fmt.Errorf("bad JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	if err != nil {
		return message, err
	}
	if _, err := p.dec.ReadToken(); !errors.Is(err, io.EOF) {
		return message, errors.New("text after the JSON object")
	}
	return message, nil
}

func (p *parser) object() (object, error) {
	if _, err := p.dec.ReadToken(); err != nil {
		return nil, err
	}
	members := make(object, 0, 8) // on the stack, so that only what is used gets allocated
	for p.dec.PeekKind() != '}' {
		if len(members) == maxMembers {
			return members.clone(), fmt.Errorf("more than %d keys outside the arguments", maxMembers)
		}
		m, err := p.member(true)
		if err != nil {
			return members.clone(), err
		}
		members = append(members, m)
	}
	_, err := p.dec.ReadToken()
	return members.clone(), err
}

func (o object) clone() object { return append(object{}, o...) }

func (p *parser) member(split bool) (m member, err error) {
	key, err := p.dec.ReadValue()
	if err != nil {
		return m, err
	}
	keyEnd := p.offset()
	m.key = p.data[keyEnd-len(key) : keyEnd]
	m.name = unquote(m.key)
	if split && p.splits(m.name) && p.dec.PeekKind() == '{' {
		m.members, err = p.object()
	} else {
		err = p.skip()
	}
	if err == nil {
		m.value = bytes.TrimLeft(p.data[keyEnd:p.offset():p.offset()], ": \t\r\n")
	}
	return m, err
}

func (p *parser) offset() int { return int(p.dec.InputOffset()) }

func (p *parser) splits(name []byte) bool {
	switch string(name) {
	case "params", "result", "error":
		return p.dec.StackDepth() == 1
	case "_meta":
		return p.dec.StackDepth() == 2
	}
	return false
}

func (p *parser) skip() error {
	if p.maxDepth == 0 {
		_, err := p.dec.ReadValue()
		return err
	}
	for depth := p.dec.StackDepth(); ; {
		if _, err := p.dec.ReadToken(); err != nil {
			return err
		}
		if p.dec.StackDepth() <= depth {
			return nil
		}
		if p.dec.StackDepth() > p.maxDepth {
			return fmt.Errorf("JSON nested more than %d deep", gateway.MaxDepth)
		}
	}
}
