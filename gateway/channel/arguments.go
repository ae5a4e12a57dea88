package channel

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
)

// writeArguments writes each member behind the gutter, and the lines of a long
// string further in, so that none can pass for another argument.
func writeArguments(out *strings.Builder, object []byte) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(object))
	for _, err := dec.ReadToken(); err == nil && dec.PeekKind() == '"'; {
		token, _ := dec.ReadToken()
		name := token.String()
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r == ':' || unicode.IsSpace(r) }) {
			name = fmt.Sprintf("%q", name)
		}
		out.WriteString(gutter + gateway.VisibleLine(name) + ":")
		var value jsontext.Value
		value, err = dec.ReadValue()
		switch text, isText := plainText(value); {
		case !isText:
			compact, _ := jsontext.AppendFormat(nil, value)
			out.WriteString(" " + gateway.VisibleJSON(string(compact)) + "\n")
		case strings.Contains(text, "\n"):
			out.WriteString("\n")
			for line := range strings.SplitSeq(gateway.Visible(text), "\n") {
				out.WriteString(gutter + "  " + line + "\n")
			}
		default:
			out.WriteString(" " + gateway.VisibleLine(text) + "\n")
		}
	}
}

// plainText returns a string's text, if that cannot be taken for another value without its quotes.
func plainText(value jsontext.Value) (string, bool) {
	text, err := jsontext.AppendUnquote(nil, value)
	if err != nil || bytes.ContainsRune(text, '\n') {
		return string(text), err == nil
	}
	return string(text), len(text) > 0 && len(bytes.TrimSpace(text)) == len(text) && !jsontext.Value(text).IsValid()
}
