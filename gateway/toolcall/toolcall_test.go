package toolcall_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/toolcall"
)

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

var formats = []struct {
	format  toolcall.Format
	wrap    func(args string) string
	failure string
}{
	{toolcall.OpenAIResponses, func(args string) string {
		return `{"type":"function_call","id":"fc_1","call_id":"c1","name":"refund","status":"completed","arguments":` + quote(args) + `}`
	}, `{"call_id":"c1","output":"Error: no","type":"function_call_output"}`},
	{toolcall.OpenAIChat, func(args string) string {
		return `{"id":"c1","type":"function","function":{"name":"refund","arguments":` + quote(args) + `}}`
	}, `{"content":"Error: no","role":"tool","tool_call_id":"c1"}`},
	{toolcall.Anthropic, func(args string) string {
		return `{"type":"tool_use","id":"c1","name":"refund","caller":{"type":"direct"},"input":` + args + `}`
	}, `{"content":"no","is_error":true,"tool_use_id":"c1","type":"tool_result"}`},
	{toolcall.MCP, func(args string) string {
		return `{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"refund","arguments":` + args + `}}`
	}, `{"id":9007199254740993,"jsonrpc":"2.0","result":{"content":[{"text":"no","type":"text"}],"isError":true}}`},
	{toolcall.MCP, func(args string) string { return `{"name":"refund","arguments":` + args + `}` },
		`{"content":[{"text":"no","type":"text"}],"isError":true}`},
}

func TestArgumentsArriveByteForByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := fmt.Sprintf(`{ "note": %s,"cents":%d00000000000000000001, "rate":1.10}`,
			quote(rapid.String().Draw(t, "note")), rapid.IntMin(1).Draw(t, "cents"))
		for _, f := range formats {
			use, err := toolcall.Parse(f.format, []byte(f.wrap(args)))
			if call := use.Call("support"); err != nil || call.Tool != "refund" || string(call.Args) != args {
				t.Fatalf("%s: got %s %s, %v", f.format, call.Tool, call.Args, err)
			}
		}
	})
}

func TestMalformedArgumentsAreAnErrorThatTheModelCanBeTold(t *testing.T) {
	for _, f := range formats {
		for _, args := range []string{`null`, `[]`, `"{}"`, `7`, `{"a":1,"a":2}`, `{"to":1,"TO":2}`} {
			use, err := toolcall.Parse(f.format, []byte(f.wrap(args)))
			if !errors.Is(err, gateway.ErrInvalid) || use.Call("support").Check() == nil {
				t.Errorf("%s took %s as %s: %v", f.format, args, use.Args, err)
			}
			if got := use.Failure(errors.New("no")); string(got) != f.failure {
				t.Errorf("%s, %s: the failure is %s", f.format, args, got)
			}
		}
		const whole = `{"to":"a@example.com"}`
		for cut := range len(whole) {
			if use, err := toolcall.Parse(f.format, []byte(f.wrap(whole[:cut]))); err == nil || use.Call("support").Check() == nil {
				t.Errorf("%s took %q", f.format, whole[:cut])
			}
		}
	}
}

func TestEnvelopes(t *testing.T) {
	for _, c := range []struct {
		format    toolcall.Format
		raw, want string
	}{
		{toolcall.MCP, `{"name":"ping"}`, "ping {}"},
		{toolcall.MCP, `{"name":"ping","Arguments":{"a":1}}`, `ping {"a":1}`},
		{toolcall.MCP, `{"id":1,"method":"tools/list","params":{"name":"ping"}}`, `not "tools/call"`},
		{toolcall.MCP, `{"method":"tools/call","params":{"name":"ping"}}`, "id must be"},
		{toolcall.MCP, `{"id":1,"method":"tools/call","params":{"name":"ping","Name":"wipe"}}`, "only in case"},
		{toolcall.OpenAIResponses, `{"type":"function_call","call_id":"c","namespace":"crm","name":"get","arguments":"{}"}`, "crm/get {}"},
		{toolcall.OpenAIResponses, `{"type":"function_call","call_id":"c","name":"get","arguments":"{}","status":"incomplete"}`, "did not finish"},
		{toolcall.OpenAIResponses, `{"type":"function_call","call_id":"c","name":"get","arguments":{}}`, `"arguments" must be a string`},
		{toolcall.OpenAIResponses, `{"type":"function_call","name":"get","arguments":"{}"}`, "no id"},
		{toolcall.OpenAIChat, `{"type":"custom","id":"c","custom":{"name":"get","input":"x"}}`, `not "function"`},
		{toolcall.Anthropic, `{"type":"server_tool_use","id":"c","name":"web_search","input":{}}`, `not "tool_use"`},
		{toolcall.Anthropic, `{"type":"tool_use","id":"c","name":"get"}`, "no arguments"},
		{"gemini", `{}`, "unknown format"},
	} {
		use, err := toolcall.Parse(c.format, []byte(c.raw))
		got := use.Name + " " + string(use.Args)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.raw, got, c.want)
		}
	}
}

func ExampleParse() {
	block := `{"type":"tool_use","id":"toolu_1","name":"lookup_order","input":{"order":"ord-42"}}`
	use, _ := toolcall.Parse(toolcall.Anthropic, []byte(block))
	fmt.Printf("%s %s\n%s\n", use.Name, use.Args, use.Result("shipped"))
	// Output:
	// lookup_order {"order":"ord-42"}
	// {"content":"shipped","is_error":false,"tool_use_id":"toolu_1","type":"tool_result"}
}
