package mcp

import (
	"bytes"
	"encoding/json"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/airlock/airlock/gateway"
)

// The gate must read a message as a careless server would, in which any case matches and the last key wins.
func FuzzMessageIsReadOneWay(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a\u0062","arguments":{"n": [1.10,"}"]},"_meta":{"progressToken":"t"}}}`,
		` { "id" : "x" , "m\u0065thod" : "ping" , "params" : null } `, `{"method":"a","Method":"b"}`, `{"params":{"name":"a","name":"b"}}`,
		`{"params":{"argumentſ":{}}}`, `{"id":1,"result":{"a":"\ud800\\"},"x":-0.1e+2}`, `[{}]`, `{} {}`, `{"a":tru}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var members map[string]json.RawMessage
		isObject := json.Unmarshal(data, &members) == nil && members != nil
		if _, err := parseLenient(data); (err == nil) != isObject && bytes.Count(data, []byte(":")) < 200 {
			t.Fatalf("parseLenient = %v, but encoding/json finds an object: %t", err, isObject)
		}
		message, err := parseStrict(data)
		if err != nil {
			return
		}
		var envelope struct{ ID, Method, Params json.RawMessage }
		var params struct{ Name, Arguments, URI json.RawMessage }
		if err := json.Unmarshal(data, &envelope); err != nil {
			t.Fatalf("parseStrict took what encoding/json refuses: %v", err)
		}
		_ = json.Unmarshal(envelope.Params, &params) // what is no object has no members
		inner := message.find("params").members
		for _, pair := range [][2][]byte{
			{message.find("id").value, envelope.ID}, {message.find("method").value, envelope.Method}, {message.find("params").value, envelope.Params},
			{inner.find("name").value, params.Name}, {inner.find("arguments").value, params.Arguments}, {inner.find("uri").value, params.URI},
		} {
			if !bytes.Equal(pair[0], pair[1]) {
				t.Fatalf("the gate reads %s where a server reads %s", pair[0], pair[1])
			}
		}
		var name string
		if _ = json.Unmarshal(params.Name, &name); name != inner.text("name") {
			t.Fatalf("the gate reads the name %q where a server reads %q", inner.text("name"), name)
		}
	})
}

func FuzzCutReason(f *testing.F) {
	for _, seed := range []string{`{"_airlock":{"reason":"r"}}`, `{ "_airlock" : 1 , "a" : 1.10 }`, `{"a":{"_airlock":1},"_airlock":{"note":"n"} ,"b":[]}`, `{"_airlock":1,"_airlock":2}`, `{"_airlock":1 "a":2}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, args []byte) {
		rest, _ := CutReason(bytes.Clone(args))
		if gateway.CheckObject(args) != nil {
			return
		}
		var want, got map[string]json.RawMessage
		_ = json.Unmarshal(args, &want)
		if bytes.Contains(args, []byte(ownKey)) { // spelt with escapes, it is an argument like any other
			delete(want, ownKey)
		}
		if err := json.Unmarshal(rest, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %s", args, rest)
		}
	})
}

func eventsIn(stream string) (events []event) {
	_ = readEvents(iotest.HalfReader(strings.NewReader(stream)), func(e event) bool { // it always ends with an error
		if len(e.data) > 0 {
			events = append(events, e)
		}
		return true
	})
	return events
}

var field = regexp.MustCompile(`(?s)^([^:]*)(?:: ?(.*))?$`)

// The oracle is the HTML standard's parser for a stream whose lines end in LF or CRLF.
func FuzzEventStream(f *testing.F) {
	f.Add(": hi\r\nevent: message\nid:7\ndata: {\ndata\ndata:  }\r\n\r\nretry: 1\ndata:\ndata: x\n\ndata: cut off\n")
	f.Add("data\ndata: x\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		plain := strings.ReplaceAll(stream, "\r\n", "\n")
		if strings.Contains(plain, "\r") {
			return
		}
		var want []event
		var next event
		var data []string
		lines := strings.Split(plain, "\n")
		for _, line := range lines[:len(lines)-1] {
			switch parts := field.FindStringSubmatch(line); {
			case line == "":
				if next.data = []byte(strings.Join(data, "\n")); len(next.data) > 0 {
					want = append(want, next)
				}
				next, data = event{}, nil
			case parts[1] == "event":
				next.name = parts[2]
			case parts[1] == "id":
				next.id = parts[2]
			case parts[1] == "data":
				data = append(data, parts[2])
			}
		}
		if got := eventsIn(stream); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzMessageStaysOneEvent(f *testing.F) {
	f.Add([]byte("{\r\n\n\"a\":\r\"\\n\\ndata: b\"}\n"))
	f.Fuzz(func(t *testing.T, message []byte) {
		var want, got bytes.Buffer
		if json.Compact(&want, message) != nil {
			return
		}
		stream := httptest.NewRecorder()
		writeEvent(stream, bytes.Clone(message))
		if events := eventsIn(stream.Body.String()); len(events) != 1 || json.Compact(&got, events[0].data) != nil || got.String() != want.String() {
			t.Fatalf("%q arrived as %q", message, events)
		}
	})
}

func FuzzHeaderValue(f *testing.F) {
	f.Add(" é\r\n", "=?base64?YQ==?=")
	f.Fuzz(func(t *testing.T, value, other string) {
		header := encodeHeader(value)
		if strings.ContainsAny(header, "\r\n\x00") || !headerSays(header, value) || other != value && headerSays(header, other) {
			t.Fatalf("%q is sent as %q", value, header)
		}
	})
}

func FuzzSchemaCheck(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#/$defs/b"}},"$defs":{"b":{"anyOf":[{"type":"string","pattern":"^a"},{"items":{"$ref":"#"}}]}}}`, `{"a":[{"a":1}]}`)
	f.Add(`{"allOf":[{"not":{"$ref":"#/allOf/0"}}],"required":["a"],"unevaluatedProperties":false}`, `{"a":1e999}`)
	f.Fuzz(func(t *testing.T, schema, args string) {
		if !json.Valid([]byte(schema)) || gateway.CheckObject([]byte(args)) != nil {
			return
		}
		// A schema that slipped past mayLoop overflows the stack here.
		target := newTool("up", "up_a", definition{Name: "a", JSON: []byte(`{"inputSchema":` + schema + "}")})
		if err := target.check([]byte(args)); err != nil && len(err.Error()) > 3*complaintEndBytes {
			t.Fatalf("the complaint has %d bytes", len(err.Error()))
		}
	})
}

func TestTooManyValuesAreNeverDecoded(t *testing.T) {
	target := newTool("up", "up_a", definition{Name: "a", JSON: []byte(`{"inputSchema":{"required":["b"]}}`)})
	numbers := func(n int) []byte {
		return slices.Concat([]byte(`{"a":[`), bytes.Repeat([]byte("0,"), n), []byte("0]}"))
	}
	if target.check(numbers(maxCheckedValues/2)) == nil || target.check(numbers(maxCheckedValues)) != nil {
		t.Error("only the longer array should be left to the upstream")
	}
	if target.local = new(LocalTool); target.check(numbers(maxCheckedValues)) == nil {
		t.Error("a local tool has no upstream to leave it to")
	}
}
