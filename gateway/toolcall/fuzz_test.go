package toolcall_test

import (
	"cmp"
	"encoding/json"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/toolcall"
)

// A program that reads the same raw call with encoding/json must find the arguments that were judged.
func FuzzParse(f *testing.F) {
	f.Add(string(toolcall.OpenAIResponses), `{"type":"function_call","call_id":"c","name":"a","arguments":"{\"n\": 1.10}"}`)
	f.Add(string(toolcall.OpenAIChat), `{"type":"function","id":"c","function":{"name":"a","Arguments":"{}"}}`)
	f.Add(string(toolcall.Anthropic), `{"type":"tool_use","id":"c","name":"a","input":{"n": 1.10}}`)
	f.Add(string(toolcall.MCP), `{"id":1,"method":"tools/call","params":{"name":"a","arguments":{"n":1}}}`)
	f.Fuzz(func(t *testing.T, format, raw string) {
		call, err := toolcall.Parse(toolcall.Format(format), []byte(raw))
		if (err == nil) != (gateway.CheckObject(call.Args) == nil) {
			t.Fatalf("Parse = %v, with the arguments %s", err, call.Args)
		}
		if err != nil {
			return
		}
		var read struct {
			Arguments, Input json.RawMessage
			Function         struct{ Arguments string }
			Params           *struct{ Arguments json.RawMessage }
		}
		_ = json.Unmarshal([]byte(raw), &read) // another format's members may be of any type
		var want string
		switch call.Format {
		case toolcall.OpenAIResponses:
			_ = json.Unmarshal(read.Arguments, &want)
		case toolcall.OpenAIChat:
			want = read.Function.Arguments
		case toolcall.Anthropic:
			want = string(read.Input)
		case toolcall.MCP:
			if read.Params != nil {
				read.Arguments = read.Params.Arguments
			}
			want = cmp.Or(string(read.Arguments), "{}")
		}
		if string(call.Args) != want {
			t.Fatalf("judged %s, but encoding/json reads %s", call.Args, want)
		}
	})
}
