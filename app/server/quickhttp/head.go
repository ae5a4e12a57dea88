package quickhttp

import (
	"bytes"
	"context"
	"net/http"
	"net/url"

	"github.com/valyala/fasthttp"
)

// A head is a connection's last request line and headers. A client's next are
// mostly the same but for the length, and handlers only read them.
type head struct {
	text, scratch []byte
	request       *http.Request
}

// requestOf copies all that it takes. The strings of fasthttpadaptor.ConvertRequest
// change with the next request, and an agent's name outlasts this one.
func (h *head) requestOf(ctx context.Context, from *fasthttp.RequestHeader) (*http.Request, error) {
	text := appendField(h.scratch[:0], from.Method(), from.RequestURI())
	for name, value := range from.All() {
		if string(name) != "Content-Length" {
			text = appendField(text, name, value)
		}
	}
	if h.scratch = text; !bytes.Equal(text, h.text) {
		request, err := newRequest(from)
		if err != nil {
			return nil, err
		}
		h.text, h.scratch, h.request = text, h.text, request
	}
	r := h.request.WithContext(ctx)
	// fasthttp's -1 is a chunked body, as in net/http, and its -2 is none.
	if length := from.ContentLength(); length >= -1 {
		r.ContentLength = int64(length)
	}
	return r, nil
}

func appendField(text, name, value []byte) []byte {
	return append(append(append(append(text, name...), '\n'), value...), '\n')
}

func newRequest(from *fasthttp.RequestHeader) (r *http.Request, err error) {
	r = &http.Request{
		Method: string(from.Method()), RequestURI: string(from.RequestURI()), Host: string(from.Host()),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{},
	}
	for name, value := range from.All() {
		if name := string(name); name != "Host" && name != "Content-Length" {
			r.Header[name] = append(r.Header[name], string(value))
		}
	}
	r.URL, err = url.ParseRequestURI(r.RequestURI)
	return r, err
}
