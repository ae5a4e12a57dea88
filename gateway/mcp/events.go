package mcp

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
)

// An event is one of a text/event-stream.
type event struct {
	name, id string
	data     []byte
}

func (e event) isMessage() bool { return len(e.data) > 0 && (e.name == "" || e.name == "message") }

func isStream(header http.Header) bool {
	return strings.HasPrefix(header.Get("Content-Type"), "text/event-stream")
}

// readEvents reads until the stream ends, which is an error, or onEvent returns false.
func readEvents(stream io.Reader, onEvent func(event) bool) error {
	var next event
	for lines := newLineReader(stream); ; {
		line, err := readLine(lines)
		if errors.Is(err, io.EOF) {
			return errors.New("the stream ended")
		} else if err != nil {
			return err
		}
		line = bytes.TrimRight(line, "\r\n")
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch field := string(field); {
		case len(line) == 0:
			if !onEvent(next) {
				return nil
			}
			next = event{}
		case field == "event":
			next.name = string(value)
		case field == "id":
			next.id = string(value)
		case field != "data":
		case next.data == nil:
			next.data = line[len(line)-len(value):] // not nil, even if empty
		case len(next.data)+len(value) > maxLineBytes:
			return errLongLine
		default:
			next.data = append(append(next.data, '\n'), value...)
		}
	}
}

// writeEvent takes over message.
func writeEvent(w http.ResponseWriter, message []byte) {
	writeStream(w, []byte("event: message\ndata: "), oneLine(message), []byte("\n\n"))
}

const keepAlive = ": waiting\n\n"

// writeStream ignores a failed write, which also ends the request's context.
func writeStream(w http.ResponseWriter, parts ...[]byte) {
	if header := w.Header(); !isStream(header) {
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-cache, no-transform")
		header.Set("X-Accel-Buffering", "no")
	}
	for _, part := range parts {
		_, _ = w.Write(part)
	}
	_ = http.NewResponseController(w).Flush()
}
