package mobileapi

import (
	"errors"
	"net"
	"os"
	"time"
)

// stallLimit is how long a client may take none of what is written to it.
const stallLimit = 15 * time.Second

// DropStalled returns a listener whose connections fail a write that the client has
// stopped reading, so that no client can pin a result in memory or a read of the
// store. A client that is only slow may take as long as it needs.
func DropStalled(listener net.Listener) net.Listener { return stallListener{listener} }

type stallListener struct{ net.Listener }

func (l stallListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return stallConn{conn}, nil
}

type stallConn struct{ net.Conn }

func (c stallConn) Write(data []byte) (written int, err error) {
	for {
		_ = c.SetWriteDeadline(time.Now().Add(stallLimit)) // fails only when the write will
		n, err := c.Conn.Write(data[written:])
		if written += n; n == 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
	}
}

// CloseWrite lets net/http get a refusal through to a client that is still sending.
func (c stallConn) CloseWrite() error {
	if conn, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return nil
}
