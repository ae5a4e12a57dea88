package home

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"
)

const (
	maxIdle = 32
	// reuseWindow is short because nothing watches an idle connection for the gate closing it.
	reuseWindow = time.Second
)

// A directTransport does each exchange on its caller's goroutine. An
// [http.Transport] hands it to two others, which doubles the cost of a relayed call.
type directTransport struct {
	dial func(context.Context) (net.Conn, error)
	idle chan *line
}

type line struct {
	net.Conn
	in       *bufio.Reader
	out      *bufio.Writer
	lastUsed time.Time
}

func (t directTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if l := t.reuse(req); l != nil {
		res, sent, err := t.exchange(l, req)
		if sent || err == nil {
			return res, err
		}
		// That gate has gone, and never had the whole request.
		if req = req.Clone(ctx); req.GetBody != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
	conn, err := t.dial(ctx)
	if err != nil {
		return nil, err
	}
	res, _, err := t.exchange(&line{Conn: conn, in: bufio.NewReader(conn), out: bufio.NewWriter(conn)}, req)
	return res, err
}

// reuse returns nil if there is no idle connection, or req could not be tried again on a new one.
func (t directTransport) reuse(req *http.Request) *line {
	for req.Body == nil || req.GetBody != nil {
		select {
		case l := <-t.idle:
			if time.Since(l.lastUsed) < reuseWindow {
				return l
			}
			l.Close()
		default:
			return nil
		}
	}
	return nil
}

func (t directTransport) exchange(l *line, req *http.Request) (res *http.Response, sent bool, err error) {
	ctx := req.Context()
	if ctx.Err() != nil {
		l.Close()
		return nil, false, context.Cause(ctx)
	}
	keep := context.AfterFunc(ctx, func() { l.Close() })
	err = req.Write(l.out)
	hungUp := l.out.Flush() != nil
	sent = err == nil && !hungUp
	// A gate that refuses a request may hang up before it has read all of it.
	if sent || hungUp {
		res, err = http.ReadResponse(l.in, req)
	}
	if err != nil {
		keep()
		l.Close()
		return nil, sent, cmp.Or(context.Cause(ctx), err)
	}
	res.Body = &directBody{ctx: ctx, body: res.Body, release: func(whole bool) {
		if !keep() || !whole || !sent || res.Close || !t.shelve(l) {
			l.Close()
		}
	}}
	return res, sent, nil
}

func (t directTransport) shelve(l *line) bool {
	l.lastUsed = time.Now()
	select {
	case t.idle <- l:
		return true
	default:
		return false
	}
}

// A directBody is for one goroutine: to end a read, end the request's context.
type directBody struct {
	ctx     context.Context
	body    io.Reader
	whole   bool
	release func(whole bool) // nil once closed
}

func (b *directBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if b.whole = errors.Is(err, io.EOF); err != nil && !b.whole {
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	return n, err
}

func (b *directBody) Close() error {
	if b.release != nil {
		b.release(b.whole)
		b.release = nil
	}
	return nil
}
