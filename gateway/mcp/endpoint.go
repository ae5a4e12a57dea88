package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync"

	"github.com/airlock/airlock/gateway/mcp/signin"
)

// An endpoint makes the HTTP requests of a link to a remote upstream.
type endpoint struct {
	link    *link
	url     string
	headers map[string]string
	tokens  *signin.Tokens // nil if it has no account
}

var errElsewhere = errors.New("it pointed the gate to another site, which must not get its credentials")

var remoteClient = sync.OnceValue(func() *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: idleLimit}
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, before []*http.Request) error {
		if !sameSite(next.URL, before[0].URL) {
			return errElsewhere
		} else if next.Method != before[0].Method || len(before) > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
})

func sameSite(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

// do ends the link if the upstream cannot be reached, or wants other credentials.
func (e endpoint) do(ctx context.Context, method, address string, header http.Header, body []byte) (*http.Response, error) {
	res, token, err := e.try(ctx, method, address, header, body)
	if err == nil && res.StatusCode == http.StatusUnauthorized && e.tokens != nil && e.tokens.Rejected(token) {
		res.Body.Close()
		res, _, err = e.try(ctx, method, address, header, body)
	}
	switch {
	case err != nil && ctx.Err() == nil && (notListening(err) || errors.Is(err, signin.ErrNoToken)):
	case err != nil || res.StatusCode != http.StatusUnauthorized:
		return res, err
	case e.tokens == nil:
		res.Body.Close()
		err = errors.New(`it answered 401 Unauthorized: check its headers, or add "oauth: true"`)
	default:
		res.Body.Close()
		err = &signin.Challenge{Header: res.Header}
	}
	e.link.end(err)
	return nil, fmt.Errorf("%w: %s", errNotSent, e.link.output.redact(err.Error()))
}

func (e endpoint) try(ctx context.Context, method, address string, header http.Header, body []byte) (res *http.Response, token string, err error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, "", err
	}
	for name, value := range e.headers {
		req.Header.Set(name, value)
	}
	maps.Copy(req.Header, header)
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if e.tokens != nil {
		if token, err = e.tokens.Get(ctx); err != nil {
			return nil, "", err
		} else if token != "" {
			req.Header.Set("Authorization", "Bearer "+token)
		}
	}
	res, err = remoteClient().Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the URL, which may hold a key
	}
	return res, token, err
}

// during returns a context that ends with ctx or with the link.
func (e endpoint) during(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(e.link.working, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// open returns the stream that a GET gives.
func (e endpoint) open(ctx context.Context, header http.Header) (*http.Response, error) {
	header.Set("Accept", "text/event-stream")
	return onlyStream(e.do(ctx, http.MethodGet, e.url, header, nil))
}

func onlyStream(res *http.Response, err error) (*http.Response, error) {
	if err == nil && (res.StatusCode != http.StatusOK || !isStream(res.Header)) {
		res.Body.Close()
		return nil, statusError{res.StatusCode}
	}
	return res, err
}

type statusError struct{ code int }

func (e statusError) Error() string {
	return fmt.Sprintf("it answered %d %s", e.code, http.StatusText(e.code))
}

func succeeded(res *http.Response) bool { return res.StatusCode/100 == 2 }

func readMessage(res *http.Response) ([]byte, error) {
	body, err := readAll(io.LimitReader(res.Body, maxLineBytes+1), min(res.ContentLength, maxLineBytes))
	if len(body) > maxLineBytes {
		return nil, errLongLine
	}
	return body, err
}
