package quickhttp

import (
	"net"

	"github.com/valyala/fasthttp"
)

// LargestDetached is the largest body whose request may be detached. The memory of a larger
// one is mostly its own, and is accounted for by handlers that must not return early.
const LargestDetached = 64 << 10

// Detach implements detach.Detacher.
func (r *response) Detach(rest func()) bool {
	if length := r.fast.Request.Header.ContentLength(); length < 0 || length > LargestDetached {
		return false
	}
	if r.rest = rest; r.out == nil {
		own := new(fasthttp.ResponseHeader)
		r.head.CopyTo(own)
		r.head = own
	}
	return true
}

// detach takes the connection from fasthttp, which then lets go of its buffers.
func (x *exchange) detach(fast *fasthttp.RequestCtx) {
	fast.HijackSetNoResponse(true)
	fast.Hijack(func(net.Conn) {})
	x.fast, x.stream, x.left = nil, nil, 0
	x.conn.detached, x.conn.head = x, head{}
}

// resume runs the rest of a detached exchange.
func (s *Server) resume(x *exchange) {
	defer s.forget(x.conn)
	defer func() { s.end(x, recover()) }()
	x.rest()
	x.Flush() // fasthttp no longer will
}
