package hook

import (
	"testing"

	"github.com/airlock/airlock/gateway"
)

// What the gate judged, put back in the client's words, must be judged the same again.
func FuzzEventTranslatesBothWays(f *testing.F) {
	for _, client := range Clients() {
		f.Add(client, shellEvent(client, "ls"))
	}
	f.Add("claude-code", `{"hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":{"file_path":"a","old_string":"\u0062","n":1.10}}`)
	f.Add("claude-code", `{"hook_event_name":"PreToolUse","tool_name":"mcp__exec__run","tool_input":{"Path":"a"}}`)
	f.Fuzz(func(t *testing.T, name, input string) {
		named := clientNamed(name)
		e, err := decodeEvent([]byte(input))
		if named == nil || err != nil {
			return
		}
		q, err := e.sender(named).question(e, beforeTool)
		if err != nil {
			return
		}
		judged, err := translate(q)
		if err != nil {
			return
		}
		if err := gateway.CheckObject(judged.call.Args); err != nil {
			t.Fatalf("%s became %s: %v", q.Input, judged.call.Args, err)
		}
		if q.Input, err = judged.native(judged.call.Args); err != nil {
			return // an edit is refused
		}
		if again, err := translate(q); err != nil || again.call.Fingerprint() != judged.call.Fingerprint() {
			t.Fatalf("%s would run as %s: %v", judged.call.Args, q.Input, err)
		}
	})
}
