package channel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway/internal/wait"
)

const maxResponse = 8 << 20

// HTTPClient returns a client that follows no redirect, which would hand a
// channel's secrets to another address or turn its POST into a GET.
func HTTPClient() *http.Client {
	return &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Post returns the body of the answer and, unless its status is 2xx, an error
// that says whether and when to try again. No error has the address in it.
func Post(ctx context.Context, address string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, Permanent(WithoutURL(err))
	}
	request.Header = header
	response, err := HTTPClient().Do(request)
	if err != nil {
		return nil, WithoutURL(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	if response.StatusCode/100 == 2 {
		return answer, err
	}
	err = fmt.Errorf("HTTP %s", response.Status)
	// An error page often repeats the address, so only a bare code such as no_service is kept.
	if code := string(bytes.TrimSpace(answer)); code != "" && len(code) < 64 && strings.Trim(code, "abcdefghijklmnopqrstuvwxyz_") == "" {
		err = fmt.Errorf("%w: %s", err, code)
	}
	switch response.StatusCode {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return answer, Permanent(err) // it is this message that the service will not have
	}
	return answer, RetryAfter(PauseAsked(response), err)
}

// PauseAsked returns how long a service asks to be left alone, up to an hour.
func PauseAsked(response *http.Response) time.Duration {
	pause, _ := wait.Asked(response.Header)
	return min(pause, time.Hour)
}

// WithoutURL takes the address out of an HTTP client's error.
func WithoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// JSONHeader returns the header of a request with a JSON body.
func JSONHeader() http.Header { return http.Header{"Content-Type": {"application/json"}} }
