package mcp

import (
	"context"
	"net/http"
	"strings"
)

// An sseWire speaks the transport of 2024-11-05: the upstream answers on one
// stream, whose first event says where to post.
type sseWire struct {
	endpoint
	ready   chan struct{} // closed when postURL is set
	postURL string
}

func newSSEWire(e endpoint) *sseWire { return &sseWire{endpoint: e, ready: make(chan struct{})} }

func (w *sseWire) serve() error {
	err := w.read()
	w.link.end(err)
	return err
}

func (w *sseWire) read() error {
	res, err := w.open(w.link.working, http.Header{})
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if err := readEvents(res.Body, func(e event) bool {
		if e.isMessage() {
			w.link.dispatch(e.data, nil)
		} else if e.name == "endpoint" && w.postURL == "" {
			address, err := res.Request.URL.Parse(strings.TrimSpace(string(e.data)))
			if err != nil || !sameSite(address, res.Request.URL) {
				return false
			}
			w.postURL = address.String()
			close(w.ready)
		}
		return true
	}); err != nil {
		return err
	}
	return errElsewhere
}

func (w *sseWire) send(ctx context.Context, p parcel) error {
	ctx, done := w.during(ctx)
	defer done()
	select {
	case <-w.ready:
	case <-ctx.Done():
		return errNotSent
	}
	res, err := w.do(ctx, http.MethodPost, w.postURL, nil, p.data)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if _, _ = readMessage(res); !succeeded(res) {
		return statusError{res.StatusCode}
	}
	return nil
}
