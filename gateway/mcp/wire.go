package mcp

import (
	"bytes"
	"context"
	"errors"
	"net/http"
)

// A wire carries one link's messages. It gives those that it receives to [link.dispatch].
type wire interface {
	// send takes over the parcel's data.
	send(ctx context.Context, p parcel) error
	// serve returns once the link has broken and the wire is cleared away. It may
	// know better why that happened.
	serve() error
}

// A parcel is a message, with what HTTP says of it outside the body.
type parcel struct {
	data   []byte
	method string // empty for a response
	id     []byte // nil unless it is a request
	// revision is set if the message states one.
	revision string
	header   http.Header
	from     *waiter // nil unless it is a relayed request
}

// errNotSent is wrapped by a failure that leaves no doubt.
var errNotSent = errors.New("it has stopped")

// A pipe is the wire to a process.
type pipe struct {
	link    *link
	process *process
	turn    chan struct{} // full while someone writes
}

func startPipe(l *link, upstream Upstream) (wire, error) {
	process, err := startProcess(upstream, l.output)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(l.working, process.stop)
	return &pipe{link: l, process: process, turn: make(chan struct{}, 1)}, nil
}

func (p *pipe) serve() error {
	p.link.end(p.read())
	p.process.stdout.Close()
	<-p.process.exited
	return p.process.exit
}

func (p *pipe) read() error {
	lines := newLineReader(p.process.stdout)
	for {
		line, err := readLine(lines)
		if errors.Is(err, errLongLine) {
			return err
		}
		// A careless server prints text among its messages, even on the same line.
		if start := bytes.IndexByte(line, '{'); start < 0 || p.link.dispatch(line[start:], nil) == junk {
			_, _ = p.link.output.Write(line)
		}
		if err != nil {
			return nil //nolint:nilerr // the exit status says more
		}
	}
}

func (p *pipe) send(ctx context.Context, message parcel) error {
	line := append(oneLine(message.data), '\n')
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-p.turn }()
	if _, err := p.process.stdin.Write(line); err != nil {
		p.link.end(nil)
		return errNotSent
	}
	return nil
}
