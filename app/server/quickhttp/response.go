package quickhttp

import (
	"bufio"
	"net/http"
	"net/http/httputil"

	"github.com/valyala/fasthttp"
)

const lastChunk = "0\r\n\r\n"

// A response is an [http.ResponseWriter]. fasthttp sends it after the handler
// returns, unless it is flushed: then it goes out in chunks and ends the connection.
type response struct {
	fast   *fasthttp.RequestCtx
	head   *fasthttp.ResponseHeader // fast's, unless detached
	header http.Header
	watch  *watch
	// chunked is false for HTTP/1.0, which is what nginx speaks to a server unless told otherwise.
	chunked bool

	started bool
	unsent  []byte
	out     *bufio.Writer // nil until flushed
	rest    func()        // nil unless detached
}

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) {
	if r.started {
		return
	}
	r.started = true
	r.head.SetStatusCode(status)
	for name, values := range r.header {
		for _, value := range values {
			r.head.Add(name, value)
		}
	}
}

func (r *response) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	switch {
	case r.out == nil:
		r.unsent = append(r.unsent, p...)
		return len(p), nil
	case r.chunked:
		return httputil.NewChunkedWriter(r.out).Write(p)
	}
	return r.out.Write(p)
}

// FlushError is what [http.ResponseController] calls.
func (r *response) FlushError() error {
	if r.out == nil {
		r.WriteHeader(http.StatusOK)
		r.watch.now()
		if r.head.SetContentLength(-1); !r.chunked {
			r.head.Del("Transfer-Encoding")
		}
		r.head.SetConnectionClose()
		r.out = bufio.NewWriterSize(r.watch.conn, 1<<10)
		_ = r.head.Write(r.out) // its errors last until Flush
		_, _ = r.Write(r.unsent)
		r.unsent = nil
	}
	return r.out.Flush()
}

func (r *response) Flush() { _ = r.FlushError() }

func (r *response) finish() {
	r.WriteHeader(http.StatusOK)
	if r.out == nil {
		r.fast.Response.SetBodyRaw(r.unsent)
		return
	}
	if r.chunked {
		_, _ = r.out.WriteString(lastChunk)
	}
	r.Flush()
	r.watch.conn.Close() // so that fasthttp sends no response of its own
}
