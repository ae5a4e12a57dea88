package gateway

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendJSON appends the JSON that the record's tags describe, on one line. Through
// reflection, that would be a third of the cost of an allowed call.
func (r *Record) AppendJSON(out []byte) ([]byte, error) {
	out = append(out, `{"time":"`...)
	out = append(r.Time.AppendFormat(out, time.RFC3339Nano), `","event":`...)
	out = appendText(out, r.Event)
	out = appendField(out, `,"id":`, r.ID)
	out = appendField(out, `,"agent":`, r.Agent)
	out = appendField(out, `,"tool":`, r.Tool)
	out = appendField(out, `,"session":`, r.Session)
	out = appendField(out, `,"dir":`, r.Dir)
	out = appendField(out, `,"project":`, r.Project)
	if r.Args != nil {
		args, err := jsontext.AppendFormat(make([]byte, 0, len(r.Args)), r.Args, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return nil, err
		}
		out = append(append(out, `,"args":`...), args...)
	}
	if r.Cut {
		out = append(out, `,"cut":true`...)
	}
	out = appendField(out, `,"digest":`, r.Digest)
	out = appendField(out, `,"rule":`, r.Rule)
	if r.By != (Approver{}) {
		out = appendText(append(out, `,"by":{"name":`...), r.By.Name)
		out = append(appendField(out, `,"via":`, r.By.Via), '}')
	}
	out = appendField(out, `,"reason":`, r.Reason)
	out = appendField(out, `,"outcome":`, string(r.Outcome))
	out = appendField(out, `,"gate":`, r.Gate)
	return append(out, '}'), nil
}

func appendField(out []byte, name, text string) []byte {
	if text == "" {
		return out
	}
	return appendText(append(out, name...), text)
}

// appendText replaces invalid UTF-8: an executor's error can be any bytes, and must not stop the log.
func appendText(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text)
	return out
}
