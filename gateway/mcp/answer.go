package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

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

// refusal is the error response for err, with code unless err has its own.
func refusal(code int64, err error) answer {
	why, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok {
		why = fault(code, "Airlock: "+err.Error())
	}
	encoded, _ := json.Marshal(why, jsontext.AllowInvalidUTF8(true))
	return newAnswer("error", encoded)
}

// refusal reads an error response.
func (a answer) refusal() *jsonrpc.Error {
	code, _ := strconv.ParseInt(string(a.members.find("code").value), 10, 64)
	return fault(code, a.members.text("message"))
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

func editNote(approved gateway.Call) string {
	return "The approver edited this call, replacing its arguments with: " + string(approved.Args)
}

// withNote adds text for the model, after what the upstream said. Several clients show
// their model only the structured content if there is any, so it goes there too
// if structured says that it may.
func (a answer) withNote(method, note string, structured bool) answer {
	if !a.isResult() {
		return a.with("message", appendString(nil, a.members.text("message")+"\n"+note))
	}
	if data := a.members.find("structuredContent").value; structured && kind(data) == '{' {
		data, _ = CutReason(data)
		a = a.with("structuredContent", appendElement(data, appendString([]byte(`"`+ownKey+`":`), note)))
	}
	key, block := "content", appendTextBlock(nil, note)
	switch method {
	case methodGetPrompt:
		key, block = "messages", slices.Concat([]byte(`{"role":"user","content":`), block, []byte{'}'})
	case methodRead:
		key, block = "contents", closeObject(appendMember([]byte(`{"uri":"airlock:edit","mimeType":"text/plain",`), "text", note))
	}
	content := a.members.find(key).value
	if kind(content) != '[' {
		content = []byte("[]")
	}
	return a.with(key, appendElement(content, block))
}

func (a answer) with(name string, value []byte) answer {
	return newAnswer(string(a.name), a.members.with(name, value))
}

// appendElement returns a copy of an array or object with one more element or member.
func appendElement(container, element []byte) []byte {
	open, end := bytes.TrimSpace(container[:len(container)-1]), container[len(container)-1:]
	if len(open) == 1 {
		return slices.Concat(open, element, end)
	}
	return slices.Concat(open, []byte{','}, element, end)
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
	return refusal(0, why).response(id, false)
}
