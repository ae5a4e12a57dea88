package home

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
)

// A Socket is a way to the gate that only the home's owner can use.
type Socket string

// The sockets.
const (
	AgentSocket    Socket = "agent.sock"    // the agents' side, with no token
	ApproverSocket Socket = "approver.sock" // the approvers' API, which still needs one
)

// maxSocketPath is the limit on macOS, the lowest.
const maxSocketPath = 103

// Listen opens a socket. In a home whose path is too long for one, the socket
// goes in a private temporary folder, with a link to it.
func (l *Lock) Listen(socket Socket) (net.Listener, error) {
	path := l.home.path(string(socket))
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	if len(path) > maxSocketPath {
		dir, err := os.MkdirTemp("", "airlock-")
		if err != nil {
			return nil, err
		}
		l.extra = append(l.extra, dir, path)
		target := filepath.Join(dir, string(socket))
		if err := os.Symlink(target, path); err != nil {
			return nil, err
		}
		path = target
	}
	return net.Listen("unix", path)
}

func (h Home) dial(ctx context.Context, socket Socket) (net.Conn, error) {
	path := h.path(string(socket))
	if target, err := os.Readlink(path); err == nil {
		path = target
	}
	return new(net.Dialer).DialContext(ctx, "unix", path)
}

// AgentTransport sends every request, whatever its host, to the agents' side of the home's gate.
func (h Home) AgentTransport() http.RoundTripper {
	return directTransport{
		dial: func(ctx context.Context) (net.Conn, error) { return h.dial(ctx, AgentSocket) },
		idle: make(chan *line, maxIdle),
	}
}

// ApproverTransport does the same for the approvers' side, whose stream is a WebSocket.
func (h Home) ApproverTransport() http.RoundTripper {
	return &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return h.dial(ctx, ApproverSocket) }}
}
