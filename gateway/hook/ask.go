package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
)

const (
	// replyWait is how long the gate has to answer or say that it holds the call.
	replyWait = 30 * time.Second
	// restartWait is how long a gate may stay away while it holds the call.
	restartWait = 2 * time.Minute
	probeWait   = 5 * time.Second
	retryPause  = 200 * time.Millisecond
	// answerMargin ends a request just before the hook's deadline, so that the gate records a timeout.
	answerMargin = time.Second
)

var errUnreachable = errors.New("the gate cannot be reached")

// Probe reports why the gate would refuse every call from this hook. It records nothing.
func (c Command) Probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, probeWait, errors.New("the gate does not answer"))
	defer cancel()
	a, _, err := c.post(ctx, question{Client: c.Client, Agent: c.Agent, Tool: "airlock/probe", Stage: probe})
	if err == nil && a.Decision != allow {
		return errors.New(a.Reason)
	}
	return err
}

// ask puts a question to the gate, and takes a held request up again if the gate restarts.
func (c Command) ask(ctx context.Context, q question) (answer, error) {
	var lastSeen time.Time
	for {
		a, held, err := c.post(ctx, q)
		if held != "" {
			q.Claim, lastSeen = held, time.Now()
		}
		away := a.Retry || errors.Is(err, errUnreachable)
		if !away || q.Claim == "" || time.Since(lastSeen) > restartWait {
			return a, err
		}
		select {
		case <-ctx.Done():
			return answer{}, context.Cause(ctx)
		case <-time.After(retryPause):
		}
	}
}

// post also returns the id of the request, if the gate held the call.
func (c Command) post(ctx context.Context, q question) (a answer, held string, err error) {
	deadline, _ := ctx.Deadline()
	left := time.Until(deadline)
	q.WaitMS = max(1, (left - min(answerMargin, left/10)).Milliseconds())
	body, err := json.Marshal(q, jsontext.PreserveRawStrings(true))
	if err != nil {
		return a, "", err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(c.URL, "/")+"/hook", bytes.NewReader(body))
	if err != nil {
		return a, "", err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}

	silence := time.AfterFunc(replyWait, func() { cancel(fmt.Errorf("the gate did not reply within %s", replyWait)) })
	resp, err := c.Transport.RoundTrip(req) // not an http.Client, which would follow redirects
	silence.Stop()
	if err != nil {
		return a, "", unreachable(ctx, err)
	}
	defer resp.Body.Close()
	held = resp.Header.Get(heldHeader)
	if body, err = io.ReadAll(io.LimitReader(resp.Body, 2*gateway.MaxCallBytes)); err != nil {
		return a, held, unreachable(ctx, err)
	}
	a, err = readAnswer(resp, body)
	return a, held, err
}

func readAnswer(resp *http.Response, body []byte) (answer, error) {
	var reply struct {
		answer
		Error string `json:"error"` // from the listener's own checks
	}
	err := json.Unmarshal(body, &reply)
	switch {
	case resp.StatusCode >= http.StatusInternalServerError: // a proxy in front of a stopped gate
		return answer{}, fmt.Errorf("%w (%s)", errUnreachable, resp.Status)
	case resp.StatusCode != http.StatusOK:
		return answer{}, fmt.Errorf("the gate refused the hook: %s", cmp.Or(reply.Reason, reply.Error, resp.Status))
	case err != nil || reply.Decision != allow && reply.Decision != deny:
		return answer{}, errors.New("the reply is not from an Airlock gate")
	}
	return reply.answer, nil
}

func unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	const refusedOnWindows = syscall.Errno(10061) // WSAECONNREFUSED, which is not syscall.ECONNREFUSED
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" && dial.Net == "unix" &&
		(errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, refusedOnWindows)) {
		return fmt.Errorf("%w because it is not running; to start it, open Airlock or run `airlock serve`", errUnreachable)
	}
	return fmt.Errorf("%w: %w", errUnreachable, err)
}
