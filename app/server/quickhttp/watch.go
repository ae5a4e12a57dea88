package quickhttp

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// watchDelay is how long a client's leaving may go unnoticed.
const watchDelay = 5 * time.Millisecond

// A lookout starts the watches that are due. They share its timer, since setting one
// for each request would wake a thread just as the watch does.
type lookout struct {
	mu  sync.Mutex          // also guards the state of its watches
	due map[*watch]struct{} // nil unless the timer is set
}

// A watch ends a request's context when its client goes away.
type watch struct {
	lookout *lookout
	conn    *conn
	cancel  context.CancelFunc
	// stray is nil until the watch starts. It then reports whether the client sent more.
	stray chan bool
}

// soon must wait until the request has been read, since the watch reads what follows it.
func (w *watch) soon() {
	l := w.lookout
	l.mu.Lock()
	defer l.mu.Unlock()
	if w.stray != nil {
		return
	}
	if l.due == nil {
		l.due = map[*watch]struct{}{}
		time.AfterFunc(watchDelay, l.startAll)
	}
	l.due[w] = struct{}{}
}

func (l *lookout) startAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for w := range l.due {
		w.start()
	}
	l.due = nil
}

// now starts the watch, which discards any of the request's body that is still to come.
func (w *watch) now() {
	w.lookout.mu.Lock()
	defer w.lookout.mu.Unlock()
	if w.stray == nil {
		delete(w.lookout.due, w)
		w.start()
	}
}

func (w *watch) start() {
	w.stray = make(chan bool, 1)
	_ = w.conn.SetReadDeadline(time.Time{})
	go func() {
		n, err := w.conn.Read(make([]byte, 1))
		if err == nil {
			_, err = io.Copy(io.Discard, w.conn.Conn)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			w.cancel()
		}
		w.stray <- n > 0
	}()
}

// stop reports whether the connection can carry another request. It cannot if
// the watch has read the start of one.
func (w *watch) stop() bool {
	w.lookout.mu.Lock()
	delete(w.lookout.due, w)
	w.lookout.mu.Unlock()
	if w.stray == nil {
		return true
	}
	_ = w.conn.SetReadDeadline(time.Unix(1, 0))
	return !<-w.stray
}
