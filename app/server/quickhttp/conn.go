package quickhttp

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// stallTimeout is how long a client may go without sending more of a body, or
	// without taking the next pieceBytes of a response.
	stallTimeout = 30 * time.Second
	pieceBytes   = 256 << 10
	// linger lets a client that is still sending read its refusal, which a reset could destroy.
	linger = 500 * time.Millisecond
)

// A conn is a client's connection, as fasthttp is given it.
type conn struct {
	net.Conn
	ctx    context.Context
	remote string
	head   head
	answer http.Header // the headers of each response in turn
	busy   atomic.Bool // a request is under way
	// detached is set once the connection is no longer fasthttp's.
	detached *exchange
}

func newConn(accepted net.Conn) *conn {
	return &conn{
		Conn:   accepted,
		answer: http.Header{},
		ctx:    context.WithValue(context.Background(), http.LocalAddrContextKey, accepted.LocalAddr()),
		remote: accepted.RemoteAddr().String(),
	}
}

// Write drops a client that has stopped reading.
func (c *conn) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, pieceBytes) {
		_ = c.SetWriteDeadline(time.Now().Add(stallTimeout))
		n, err := c.Conn.Write(piece)
		if written += n; err != nil {
			c.drop()
			return written, err
		}
	}
	return written, nil
}

func (c *conn) Close() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok && c.busy.Load() && half.CloseWrite() == nil {
		_ = c.SetReadDeadline(time.Now().Add(linger))
		_, _ = io.Copy(io.Discard, c.Conn)
	}
	return c.Conn.Close()
}

// drop closes the connection without lingering.
func (c *conn) drop() { c.Conn.Close() }
