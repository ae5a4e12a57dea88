package quickhttp

import (
	"context"
	"errors"
	"io"
	"net/http"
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
	r, err := c.head.requestOf(ctx, &fast.Request.Header)
	if err != nil {
		cancel()
		fast.Error("the request's target is not a URL", http.StatusBadRequest)
		return
	}
	clear(c.answer)
	x := &exchange{watch: watch{lookout: &s.lookout, conn: c, cancel: cancel}}
	x.body = body{stream: fast.RequestBodyStream(), left: r.ContentLength, watch: &x.watch}
	x.response = response{fast: fast, head: &fast.Response.Header, header: c.answer, watch: &x.watch, chunked: fast.Request.Header.IsHTTP11()}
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
	if !x.stop() && x.fast != nil {
		x.fast.SetConnectionClose()
	}
	if failure == nil {
		x.finish()
	} else if x.conn.drop(); failure != http.ErrAbortHandler { //nolint:errorlint // it is any value
		s.log.Error("a request panicked", "panic", failure, "stack", string(debug.Stack()))
	}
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
	n, err := b.stream.Read(p)
	b.left -= int64(n)
	switch ended := errors.Is(err, io.EOF); {
	case ended && b.left > 0:
		return n, io.ErrUnexpectedEOF
	case ended || b.left == 0:
		b.left = 0
		b.watch.soon()
	default:
		_ = b.watch.conn.SetReadDeadline(time.Now().Add(stallTimeout))
	}
	return n, err
}

func (*body) Close() error { return nil }
