package home

import (
	"context"
	"net"
	"os"
)

// listenTCP stands in for a Unix socket under Wine, and leaves its address at path.
func listenTCP(path string) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return listener, os.WriteFile(path, []byte(listener.Addr().String()), 0o600)
}

func dialTCP(ctx context.Context, path string) (net.Conn, error) {
	address, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "tcp", string(address))
}
