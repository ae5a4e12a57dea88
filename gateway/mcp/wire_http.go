package mcp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/airlock/airlock/gateway/internal/wait"
)

const (
	idleLimit   = 30 * time.Second
	reopenDelay = time.Second
)

// errSessionGone means that the upstream did not act on a request, which a new link can repeat.
var errSessionGone = errors.New("it has forgotten the gate's session")

// An httpWire speaks Streamable HTTP. Unlike the SDK's client it keeps messages as
// bytes, and knows on which request's stream each one came.
type httpWire struct {
	endpoint

	mu                sync.Mutex // guards the rest
	session, revision string     // from initialize
}

func (w *httpWire) header() http.Header {
	w.mu.Lock()
	defer w.mu.Unlock()
	header := http.Header{}
	for name, value := range map[string]string{clientHeader: w.session, revisionHeader: w.revision} {
		if value != "" {
			header.Set(name, value)
		}
	}
	return header
}

func (w *httpWire) serve() error {
	<-w.link.working.Done()
	if header := w.header(); header.Get(clientHeader) != "" {
		ctx, cancel := context.WithTimeout(context.Background(), exitGrace)
		defer cancel()
		if res, err := w.do(ctx, http.MethodDelete, w.url, header, nil); err == nil {
			res.Body.Close()
		}
	}
	return errStopped
}

func (w *httpWire) send(ctx context.Context, p parcel) error {
	if p.method == methodCancelled && w.header().Get(revisionHeader) == "" {
		return nil // without a session, hanging up has said it
	}
	ctx, done := w.during(ctx)
	res, err := w.post(ctx, p) //nolint:bodyclose // receive closes it
	if err != nil {
		done()
		return err
	}
	go func() {
		defer done()
		if p.method == methodListen && isStream(res.Header) {
			w.keepOpen(ctx, res, func() (*http.Response, error) { return onlyStream(w.post(ctx, p)) })
		} else if err := w.receive(ctx, res, p); err != nil && ctx.Err() == nil {
			w.fail(p, err)
		}
	}()
	if p.method == methodInitialized {
		go w.keepOpen(w.link.working, nil, func() (*http.Response, error) { return w.open(w.link.working, w.header()) })
	}
	return nil
}

func (w *httpWire) post(ctx context.Context, p parcel) (*http.Response, error) {
	header := w.header()
	header.Set("Accept", "application/json, text/event-stream")
	if maps.Copy(header, p.header); p.revision != "" {
		header.Set(revisionHeader, p.revision)
		header.Set(methodHeader, p.method)
	}
	res, err := w.do(ctx, http.MethodPost, w.url, header, p.data)
	switch {
	case err != nil:
	case res.StatusCode == http.StatusNotFound && header.Get(clientHeader) != "":
		res.Body.Close()
		w.link.end(errSessionGone)
		return nil, errSessionGone
	case p.method == methodInitialize:
		w.mu.Lock()
		w.session = res.Header.Get(clientHeader)
		w.mu.Unlock()
	}
	return res, err
}

// receive returns nil once the response, if one is due, has been dispatched.
func (w *httpWire) receive(ctx context.Context, res *http.Response, p parcel) error {
	if p.id != nil && succeeded(res) && isStream(res.Header) {
		return w.follow(ctx, res, p)
	}
	defer res.Body.Close()
	body, err := readMessage(res)
	if p.id == nil || err != nil {
		return err
	}
	if succeeded(res) && w.deliver(body, p) {
		return nil
	}
	// A refusal may lack the id.
	if message, _ := parseLenient(body); message.find("error").members.find("code").value != nil {
		w.deliver(answer(message.find("error")).response(p.id, false), p)
		return nil
	}
	return statusError{res.StatusCode}
}

// follow reads a request's stream. If that breaks off after an event with an id, it asks for the rest.
func (w *httpWire) follow(ctx context.Context, res *http.Response, p parcel) error {
	for lastID := ""; ; {
		err := readEvents(res.Body, func(e event) bool {
			lastID = cmp.Or(e.id, lastID)
			return !e.isMessage() || !w.deliver(e.data, p)
		})
		if err == nil {
			_, _ = io.CopyN(io.Discard, res.Body, 1<<10) // to its end, so that the connection is kept
		}
		res.Body.Close()
		if err == nil || lastID == "" || errors.Is(err, errLongLine) || !wait.Sleep(ctx, reopenDelay) {
			return err
		}
		header := w.header()
		header.Set("Last-Event-Id", lastID)
		if res, err = w.open(ctx, header); err != nil { //nolint:bodyclose // in the next round
			return err
		}
	}
}

// deliver reports whether data was a response.
func (w *httpWire) deliver(data []byte, p parcel) bool {
	if p.method == methodInitialize {
		message, _ := parseLenient(data)
		w.mu.Lock()
		w.revision = cmp.Or(message.find("result").members.text("protocolVersion"), w.revision)
		w.mu.Unlock()
	}
	return w.link.dispatch(data, p.from) == aResponse
}

func (w *httpWire) fail(p parcel, why error) {
	if p.from != nil {
		p.from.conclude(answer{}, w.link.unanswered(why))
	} else if p.id != nil {
		w.link.dispatch(errorResponse(p.id, fault(jsonrpc.CodeInternalError, why.Error())), nil)
	}
}

// keepOpen reads a stream of notifications, and opens it again whenever it ends. res is the first, or nil.
func (w *httpWire) keepOpen(ctx context.Context, res *http.Response, open func() (*http.Response, error)) {
	var err error
	for wasOpen, delay := false, reopenDelay; ; res = nil {
		if res == nil {
			res, err = open() //nolint:bodyclose // below
		}
		if refused, ok := errors.AsType[statusError](err); ok && refused.code < http.StatusInternalServerError {
			if wasOpen && refused.code == http.StatusNotFound {
				w.link.end(errSessionGone)
			}
			return
		}
		began := time.Now()
		if err == nil {
			if wasOpen {
				w.link.onGap()
			}
			wasOpen = true
			_ = readEvents(res.Body, func(e event) bool { return !e.isMessage() || w.link.dispatch(e.data, nil) != aResponse })
			res.Body.Close()
		}
		if time.Since(began) > steadyAfter {
			delay = reopenDelay
		}
		if !wait.Sleep(ctx, delay) {
			return
		}
		delay = min(2*delay, maxBackoff)
	}
}
