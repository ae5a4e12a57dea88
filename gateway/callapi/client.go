package callapi

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
)

const (
	defaultURL = "http://127.0.0.1:4111"
	// A long poll ends before the 30 seconds at which many proxies cut one.
	longPoll       = "?wait=25"
	attemptTimeout = time.Minute
	// How long to keep trying a gate that is away. One that is waited on may be restarting.
	briefly, patiently = time.Second, time.Minute
)

// A Client is a [gateway.Backend] that reaches a gate over HTTP.
//
// It repeats a request that got no answer. A claim whose answer was lost is
// then [gateway.ErrSpent], and the call does not run.
type Client struct {
	// URL is the gate's agent listener. Empty means http://127.0.0.1:4111.
	URL string
	// Token is the agent's, from `airlock token create --agent NAME`.
	Token string
	// HTTP makes the requests. Nil means [http.DefaultClient].
	HTTP *http.Client
}

var _ gateway.Backend = (*Client)(nil)

// Propose implements [gateway.Backend].
func (c *Client) Propose(ctx context.Context, call gateway.Call, terms gateway.Terms) (proposal gateway.Proposal, err error) {
	if err := call.Check(); err != nil {
		return proposal, err
	}
	if len(call.Machine) == 0 {
		call.Machine = nil
	}
	body, err := encode(proposeBody{
		Tool: call.Tool, Session: call.Session, Dir: call.Dir, Project: call.Project, Reason: call.Reason, Machine: []byte(call.Machine),
		Key: cmp.Or(terms.Key, rand.Text()), Escalate: terms.Escalation,
	}, call.Args)
	if err == nil {
		err = c.do(ctx, briefly, http.MethodPost, callsPath(call.Agent), body, &proposal)
	}
	return proposal, err
}

// Proposal implements [gateway.Backend].
func (c *Client) Proposal(ctx context.Context, agent, id string) (proposal gateway.Proposal, err error) {
	err = c.do(ctx, briefly, http.MethodGet, callPath(agent, id), nil, &proposal)
	return proposal, err
}

// Wait implements [gateway.Backend]. It sits out up to a minute without the gate.
func (c *Client) Wait(ctx context.Context, agent, id string) (gateway.Proposal, error) {
	for {
		var proposal gateway.Proposal
		if err := c.do(ctx, patiently, http.MethodGet, callPath(agent, id)+longPoll, nil, &proposal); err != nil || proposal.Status != gateway.Pending {
			return proposal, err
		}
	}
}

// Claim implements [gateway.Backend].
func (c *Client) Claim(ctx context.Context, agent, id string) (gateway.Claimed, error) {
	var reply claimReply
	err := c.do(ctx, briefly, http.MethodPost, callPath(agent, id)+"/claim", nil, &reply)
	if pending, ok := errors.AsType[*gateway.PendingError](err); ok {
		pending.ID = id
	}
	if err != nil {
		return gateway.Claimed{}, err
	}
	if reply.ID != id || reply.Args == nil {
		return gateway.Claimed{}, errors.New("the answer to a claim did not come from an Airlock gate")
	}
	call := gateway.Call{Agent: agent, Tool: reply.Tool, Args: []byte(reply.Args), Session: reply.Session, Dir: reply.Dir, Project: reply.Project}
	return gateway.Claimed{Call: call, Edited: reply.Edited, By: reply.By}, nil
}

// Withdraw implements [gateway.Backend].
func (c *Client) Withdraw(ctx context.Context, agent, id string) error {
	return c.do(ctx, briefly, http.MethodDelete, callPath(agent, id), nil, new(gateway.Proposal))
}

// Report implements [gateway.Backend].
func (c *Client) Report(ctx context.Context, agent, id string, failure error) error {
	report := reportBody{Outcome: gateway.Succeeded}
	if failure != nil {
		report = reportBody{Outcome: gateway.Failed, Error: failure.Error()}
	}
	body, _ := encode(report, nil)
	return c.do(ctx, briefly, http.MethodPost, callPath(agent, id)+"/report", body, new(gateway.Proposal))
}

func callsPath(agent string) string    { return "/agents/" + url.PathEscape(agent) + "/calls" }
func callPath(agent, id string) string { return callsPath(agent) + "/" + url.PathEscape(id) }

var errAway = errors.New("the gate cannot be reached")

// do repeats a request until the gate has been away for longer than grace.
func (c *Client) do(ctx context.Context, grace time.Duration, method, path string, body []byte, reply any) error {
	var giveUp time.Time
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := c.try(ctx, method, path, body, reply)
		if giveUp.IsZero() {
			giveUp = time.Now().Add(grace)
		}
		if ctx.Err() == nil && (!errors.Is(err, errAway) || time.Until(giveUp) < pause) || err == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (c *Client) try(ctx context.Context, method, path string, body []byte, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(cmp.Or(c.URL, defaultURL), "/")+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.Token))
	client := *cmp.Or(c.HTTP, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	res, err := client.Do(req)
	if err != nil {
		return fmt.Errorf("%w: %w", errAway, err)
	}
	defer res.Body.Close()
	data, err := io.ReadAll(io.LimitReader(res.Body, maxBodyBytes))
	if err != nil {
		return fmt.Errorf("%w: %w", errAway, err)
	}
	if res.StatusCode != http.StatusOK {
		return readRefusal(res, data)
	}
	if err := json.Unmarshal(data, reply); err != nil {
		return fmt.Errorf("the answer did not come from an Airlock gate's agent listener: %w", err)
	}
	return nil
}

// A remoteError is one of the gate's errors, in the gate's own words.
type remoteError struct {
	kind    error
	message string
}

func (e *remoteError) Error() string { return e.message }
func (e *remoteError) Unwrap() error { return e.kind }

func readRefusal(res *http.Response, data []byte) error {
	var reply errorReply
	_ = json.Unmarshal(data, &reply) // a proxy's answer need not be JSON
	if reply.Code == refusalOf(gateway.ErrPending).code {
		return &gateway.PendingError{ExpiresAt: reply.ExpiresAt}
	}
	for _, r := range refusals {
		if r.code == reply.Code {
			return &remoteError{r.err, reply.Message}
		}
	}
	if res.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("%w: %s", errAway, cmp.Or(reply.Message, res.Status))
	}
	return fmt.Errorf("the gate answered %s: %s", res.Status, cmp.Or(reply.Message, "is this URL its agent listener?"))
}
