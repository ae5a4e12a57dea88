package mcp_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
)

func nested(depth int) string {
	return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

func TestBadMessagesAreRefusedAndNothingRuns(t *testing.T) {
	f := newFixture(t)
	call := func(params string) string {
		return `{"jsonrpc":"2.0","method":"tools/call","params":{` + params + `},"id":1}`
	}
	echo := callOf("up_echo", "{}")
	for name, c := range map[string]struct{ body, want string }{
		"empty":                {"", "expected a JSON object"},
		"cut short":            {echo[:len(echo)-3], "-32700"},
		"two messages":         {echo + "\n" + echo, "text after"},
		"batch":                {"[" + echo + "]", "batches are not supported"},
		"no id":                {strings.Replace(echo, `"id":1,`, "", 1), "needs an id"},
		"null id":              {strings.Replace(echo, `"id":1`, `"id":null`, 1), "needs an id"},
		"old JSON-RPC":         {strings.Replace(echo, "2.0", "1.0", 1), "must be"},
		"two methods":          {`{"method":"ping",` + echo[1:], "duplicate"},
		"method twice by case": {`{"method":"ping",` + strings.Replace(echo[1:], "method", "Method", 1), "only in case"},
		"method's key by case": {strings.Replace(echo, "method", "METHOD", 1), "must be spelt"},
		"method by case":       {strings.Replace(echo, "tools/call", "Tools/Call", 1), "unsupported"},
		"long s in params":     {strings.Replace(echo, "params", "paramſ", 1), "must be spelt"},
		"params as a list":     {`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":["up_echo"]}`, "needs the name"},
		"two names":            {call(`"name":"up_echo","n\u0061me":"secret"`), `"id":1,"error"`},
		"name twice by case":   {call(`"name":"up_echo","Name":"secret"`), "only in case"},
		"arguments by case":    {call(`"name":"up_echo","Arguments":{"hold":1}`), "must be spelt"},
		"state by case":        {call(`"name":"up_echo","RequestState":"x"`), "must be spelt"},
		"arguments with dash":  {call(`"name":"up_echo","argu-ments":{"hold":1}`), "must be spelt"},
		"arguments with NUL":   {call(`"name":"up_echo","arguments\u0000":{"hold":1}`), "control character"},
		"argument twice":       {callOf("up_echo", `{"a":{"b":1,"b":2}}`), "duplicate"},
		"argument by case":     {callOf("up_echo", `{"path":1,"PATH":2}`), "only in case"},
		"arguments as a list":  {callOf("up_echo", `[1]`), "expected a JSON object"},
		"invalid UTF-8":        {callOf("up_echo", "{\"a\":\"\xff\"}"), "UTF-8"},
		"half a surrogate":     {callOf("up_echo", `{"a":"\ud800"}`), "surrogate"},
		"too deep":             {callOf("up_echo", nested(gateway.MaxDepth+1)), "more than 200 deep"},
		"far too deep":         {callOf("up_echo", nested(1_000_000)), "more than 200 deep"},
		"too deep in _meta":    {withMeta(echo, nested(300)), "more than 200 deep"},
	} {
		if got := f.post(c.body).rest(); !strings.Contains(got, c.want) || strings.Contains(got, `"result"`) {
			t.Errorf("%s: got %.300s, want an error with %q", name, got, c.want)
		}
	}
	f.ranTimes(0)
	contains(t, f.call("up_echo", nested(gateway.MaxDepth)), "echo {")
}

func TestHeadersMustAgreeWithTheBody(t *testing.T) {
	f := newFixture(t)
	const revision = "2026-07-28"
	call := withMeta(callOf("up_echo", "{}"), `{"io.modelcontextprotocol/protocolVersion":"`+revision+`","io.modelcontextprotocol/clientCapabilities":{}}`)
	contains(t, f.post(call).rest(), "-32020")
	contains(t, f.post(call, "Mcp-Protocol-Version", revision, "Mcp-Method", "tools/call", "Mcp-Name", "up_other").rest(), "-32020")
	contains(t, f.post(call, "Mcp-Protocol-Version", "2099-01-01").rest(), "-32022", `"supported":["`+revision)
	contains(t, f.post(callOf("up_echo", "{}"), "Content-Type", "text/plain").rest(), "application/json")
	if res := f.request(http.MethodGet, nil); res.status != http.StatusMethodNotAllowed {
		t.Errorf("GET gave %d", res.status)
	}
	f.ranTimes(0)
	contains(t, f.post(call, "Mcp-Protocol-Version", revision, "Mcp-Method", "tools/call", "Mcp-Name", "up_echo").rest(), `"resultType":"complete"`)
}

func TestTheSizeLimit(t *testing.T) {
	f := newFixture(t)
	fits := callOf("up_fail", "{}")
	fits += strings.Repeat(" ", gateway.MaxCallBytes-len(fits))
	for name, body := range map[string]io.Reader{
		"declared": strings.NewReader(fits + " "),
		"chunked":  io.MultiReader(strings.NewReader(fits + " ")),
	} {
		res := f.request(http.MethodPost, body)
		if contains(t, res.rest(), "16 MiB"); res.status != http.StatusRequestEntityTooLarge {
			t.Errorf("%s: status %d", name, res.status)
		}
	}
	f.ranTimes(0)
	contains(t, f.post(fits).rest(), "no such file")
}
