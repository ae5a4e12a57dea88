package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/airlock/airlock/gateway"
)

// An answer is the "result" or "error" member of a response.
type answer member

func newAnswer(name string, value []byte) answer {
	fields, _ := parseLenient(value)
	return answer{name: []byte(name), value: value, members: fields}
}

// failure is the result that tells a model why its call did not work.
func failure(err error) answer {
	text := "Airlock: " + err.Error()
	if errors.Is(err, gateway.ErrClosed) {
		text += "; the call was not run. Make the same call again once the gate is back, to go on waiting for it"
	}
	result := appendTextBlock([]byte(`{"isError":true,"content":[`), text)
	return newAnswer("result", append(result, "]}"...))
}

func appendTextBlock(out []byte, text string) []byte {
	return append(appendString(append(out, `{"type":"text","text":`...), text), '}')
}

func (a answer) isResult() bool { return string(a.name) == "result" }

// err returns what the audit log should say went wrong, or nil for a success.
func (a answer) err() error {
	if !a.isResult() {
		return fmt.Errorf("the upstream refused the call: %s", a.members.text("message"))
	}
	if kind(a.members.find("isError").value) != 't' {
		return nil
	}
	var blocks []struct {
		Text string `json:"text"`
	}
	var text string
	if json.Unmarshal(a.members.find("content").value, &blocks) == nil && len(blocks) > 0 {
		text = blocks[0].Text
	}
	return errors.New(cmp.Or(text, "the tool reported an error"))
}

// withNote adds text for the model, after what the tool said.
func (a answer) withNote(note string) answer {
	if !a.isResult() {
		out := append(a.members.appendMembers([]byte{'{'}, "message"), `"message":`...)
		return newAnswer("error", append(appendString(out, a.members.text("message")+"\n"+note), '}'))
	}
	out := append(a.members.appendMembers([]byte{'{'}, "content"), `"content":[`...)
	if content := a.members.find("content").value; kind(content) == '[' {
		if blocks := bytes.TrimSpace(content[1 : len(content)-1]); len(blocks) > 0 {
			out = append(append(out, blocks...), ',')
		}
	}
	return newAnswer("result", append(appendTextBlock(out, note), "]}"...))
}

// response returns the whole message for a client. A stateless one needs a resultType.
func (a answer) response(id []byte, stateless bool) []byte {
	out := make([]byte, 0, len(a.value)+len(id)+64)
	out = append(append(append(appendEnvelope(out, id), '"'), a.name...), `":`...)
	if stateless && a.isResult() && a.members.find("resultType").value == nil {
		out = closeObject(a.members.appendMembers(append(out, `{"resultType":"complete",`...)))
	} else {
		out = append(out, a.value...)
	}
	return append(out, '}')
}

func appendEnvelope(out, id []byte) []byte {
	return append(append(append(out, `{"jsonrpc":"2.0","id":`...), id...), ',')
}

func fault(code int64, why string) *jsonrpc.Error { return &jsonrpc.Error{Code: code, Message: why} }

func errorResponse(id []byte, why *jsonrpc.Error) []byte {
	if !isID(id) {
		id = []byte("null")
	}
	encoded, _ := json.Marshal(why, jsontext.AllowInvalidUTF8(true))
	return append(append(append(appendEnvelope(nil, id), `"error":`...), encoded...), '}')
}
