package quickhttp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"runtime/debug"
	"time"

	"github.com/valyala/fasthttp"
)

// An exchange is one request and its response.
type exchange struct {
	body
	response
	watch
}

func (s *Server) handle(fast *fasthttp.RequestCtx) {
	c := fast.Conn().(*conn)
	ctx, cancel := context.WithCancel(c.ctx)
	r, err := requestOf(ctx, &fast.Request.Header)
	if err != nil {
		cancel()
		fast.Error("the request's target is not a URL", http.StatusBadRequest)
		return
	}
	x := &exchange{watch: watch{lookout: &s.lookout, conn: c, cancel: cancel}}
	x.body = body{stream: fast.RequestBodyStream(), left: r.ContentLength, watch: &x.watch}
	x.response = response{fast: fast, header: http.Header{}, watch: &x.watch, chunked: fast.Request.Header.IsHTTP11()}
	if r.RemoteAddr, r.Body = c.remote, &x.body; r.ContentLength == 0 {
		r.Body = http.NoBody
		x.soon()
	}
	defer func() {
		if failure := recover(); failure != nil || x.rest == nil {
			s.end(x, failure)
		} else {
			x.detach(fast)
		}
	}()
	s.handler.ServeHTTP(&x.response, r)
}

// end completes an exchange, or drops it if its handler panicked with failure.
func (s *Server) end(x *exchange, failure any) {
	defer x.cancel()
	if !x.stop() && x.out == nil {
		x.fast.SetConnectionClose()
	}
	if failure == nil {
		x.finish()
	} else if x.conn.drop(); failure != http.ErrAbortHandler { //nolint:errorlint // it is any value
		s.log.Error("a request panicked", "panic", failure, "stack", string(debug.Stack()))
	}
}

// requestOf copies all that it takes. The strings of fasthttpadaptor.ConvertRequest
// change with the next request, and an agent's name outlasts this one.
func requestOf(ctx context.Context, from *fasthttp.RequestHeader) (*http.Request, error) {
	r := http.Request{
		Method: string(from.Method()), RequestURI: string(from.RequestURI()), Host: string(from.Host()),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{},
	}
	// fasthttp's -1 is a chunked body, as in net/http, and its -2 is none.
	if length := from.ContentLength(); length >= -1 {
		r.ContentLength = int64(length)
	}
	for name, value := range from.All() {
		if name := string(name); name != "Host" {
			r.Header[name] = append(r.Header[name], string(value))
		}
	}
	var err error
	r.URL, err = url.ParseRequestURI(r.RequestURI)
	return r.WithContext(ctx), err
}

// A body has the connection watched once it has been read to its end.
type body struct {
	stream io.Reader
	left   int64 // negative while a chunked one lasts
	watch  *watch
}

func (b *body) Read(p []byte) (int, error) {
	if b.left == 0 {
		return 0, io.EOF
	}
	_ = b.watch.conn.SetReadDeadline(time.Now().Add(stallTimeout))
	n, err := b.stream.Read(p)
	b.left -= int64(n)
	switch ended := errors.Is(err, io.EOF); {
	case ended && b.left > 0:
		return n, io.ErrUnexpectedEOF
	case ended || b.left == 0:
		b.left = 0
		b.watch.soon()
	}
	return n, err
}

func (*body) Close() error { return nil }
