package mobileapi

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
)

// What a notification can be trusted to show.
const (
	briefLines = 5
	briefChars = 280
)

func briefOf(call gateway.Call, redactor gateway.Redactor) Brief {
	excerpt, cut := redactor.Excerpt(call.Args)
	masked := cut || bytes.Contains(excerpt, []byte(gateway.Mask))
	brief := Brief{Whole: !masked, Masked: masked}
	room := briefChars
	add := func(line string) {
		if len(brief.Lines) == briefLines || room <= 0 {
			brief.Whole = false
			return
		}
		shown := []rune(gateway.VisibleLine(line))
		if len(shown) > room {
			shown, brief.Whole = append(shown[:room-1], '…'), false
		}
		room -= len(shown)
		brief.Lines = append(brief.Lines, string(shown))
	}
	for key, value := range Arguments(excerpt) {
		add(key + ": " + value)
	}
	// Approve alone would pick none of them.
	if question, _ := call.Question(); len(question.Choices) > 0 {
		brief.Whole = false
	}
	// The same relative path means another file from another directory.
	if call.Dir != "" && call.Dir != call.Project {
		add("(in " + call.Dir + ")")
	}
	return brief
}

// Arguments yields the members of a JSON object in their order, with strings as
// their text and other values as JSON.
func Arguments(object []byte) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		dec := jsontext.NewDecoder(bytes.NewBuffer(object))
		_, err := dec.ReadToken()
		for err == nil && dec.PeekKind() == '"' {
			name, _ := dec.ReadToken()
			key := name.String()
			var value jsontext.Value
			if value, err = dec.ReadValue(); value.Kind() == '"' {
				value, err = jsontext.AppendUnquote(nil, value)
			}
			if err != nil || !yield(key, string(value)) {
				return
			}
		}
	}
}
