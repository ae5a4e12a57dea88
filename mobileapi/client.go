package mobileapi

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// A Client calls the API. A refusal by the gate is returned as an [*Error].
type Client struct {
	// URL is the root of the API, such as http://127.0.0.1:4113.
	URL   string
	Token string
	// HTTP must have no Timeout, which would cut streams. Nil means [http.DefaultClient].
	HTTP *http.Client
}

// Health describes the gate and its parts.
func (c *Client) Health(ctx context.Context) (Health, error) {
	return call[Health](ctx, c, http.MethodGet, "/health", nil)
}

// Pending returns the pending requests, oldest first.
func (c *Client) Pending(ctx context.Context) ([]Approval, error) {
	list, err := call[Approvals](ctx, c, http.MethodGet, "/mobile/approvals", nil)
	return list.Approvals, err
}

// History returns one page of the history.
func (c *Client) History(ctx context.Context, query url.Values) (Approvals, error) {
	return call[Approvals](ctx, c, http.MethodGet, "/mobile/approvals/history?"+query.Encode(), nil)
}

// Decide approves or denies one request.
func (c *Client) Decide(ctx context.Context, id string, decision Decision) (Result, error) {
	return call[Result](ctx, c, http.MethodPost, "/mobile/approvals/"+url.PathEscape(id)+"/decision", decision)
}

// DecideMany approves or denies several requests.
func (c *Client) DecideMany(ctx context.Context, decisions Decisions) (Result, error) {
	return call[Result](ctx, c, http.MethodPost, "/mobile/approvals/decisions", decisions)
}

// Pause denies every request and call until [Client.Resume].
func (c *Client) Pause(ctx context.Context) error {
	return c.change(ctx, http.MethodPost, "/mobile/pause")
}

// Resume ends a pause.
func (c *Client) Resume(ctx context.Context) error {
	return c.change(ctx, http.MethodDelete, "/mobile/pause")
}

// Grants returns the grants in force.
func (c *Client) Grants(ctx context.Context) ([]Grant, error) {
	list, err := call[Grants](ctx, c, http.MethodGet, "/mobile/grants", nil)
	return list.Grants, err
}

// RevokeGrant ends a grant.
func (c *Client) RevokeGrant(ctx context.Context, id string) error {
	return c.change(ctx, http.MethodDelete, "/mobile/grants/"+url.PathEscape(id))
}

// Devices returns the approvers' credentials.
func (c *Client) Devices(ctx context.Context) ([]Device, error) {
	list, err := call[Devices](ctx, c, http.MethodGet, "/mobile/devices", nil)
	return list.Devices, err
}

// RevokeDevice ends an approver's credential.
func (c *Client) RevokeDevice(ctx context.Context, id string) error {
	return c.change(ctx, http.MethodDelete, "/mobile/devices/"+url.PathEscape(id))
}

// Link makes a one-time sign-in link.
func (c *Client) Link(ctx context.Context) (Link, error) {
	return call[Link](ctx, c, http.MethodPost, "/mobile/links", nil)
}

// Phone says where phones reach the gate, or why they cannot.
func (c *Client) Phone(ctx context.Context) (Phone, error) {
	return call[Phone](ctx, c, http.MethodGet, "/mobile/phone", nil)
}

// Pair makes a one-time link that pairs a phone.
func (c *Client) Pair(ctx context.Context) (Link, error) {
	return call[Link](ctx, c, http.MethodPost, "/mobile/pairings", nil)
}

// Register adds an iPhone. The client's token is an admin's, or a pairing code.
func (c *Client) Register(ctx context.Context, name, pushToken string) (Session, error) {
	return call[Session](ctx, c, http.MethodPost, "/mobile/devices/register", Registration{Name: name, Platform: "ios", PushToken: pushToken})
}

// TestPush sends a test notification to every device that gets pushes.
func (c *Client) TestPush(ctx context.Context) ([]Part, error) {
	list, err := call[Deliveries](ctx, c, http.MethodPost, "/mobile/push/test", nil)
	return list.Deliveries, err
}

// SignIn exchanges the code of a link for a token. It needs no token itself.
func (c *Client) SignIn(ctx context.Context, code, name string) (Session, error) {
	return call[Session](ctx, c, http.MethodPost, "/mobile/session", SignIn{Code: code, Name: name})
}

// SignOut revokes the client's own device token.
func (c *Client) SignOut(ctx context.Context) error {
	return c.change(ctx, http.MethodDelete, "/mobile/device")
}

func (c *Client) change(ctx context.Context, method, path string) error {
	_, err := call[Result](ctx, c, method, path, nil)
	return err
}

func call[T any](ctx context.Context, c *Client, method, path string, body any) (answer T, err error) {
	response, err := c.Open(ctx, method, path, body)
	if err != nil {
		return answer, err
	}
	defer response.Close()
	if err := json.UnmarshalRead(response, &answer); err != nil {
		return answer, fmt.Errorf("%s does not answer as an Airlock gate: %w", c.URL, err)
	}
	return answer, nil
}

// Open makes any request, with body as JSON unless it is nil, and returns the
// body of a successful answer.
func (c *Client) Open(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	var data []byte
	if body != nil {
		var err error
		if data, err = json.Marshal(body, encoding); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	failure := &Error{Message: c.URL + " answered " + response.Status, Status: response.StatusCode}
	_ = json.UnmarshalRead(io.LimitReader(response.Body, smallBody), failure) // a proxy's page leaves the message above
	return nil, failure
}

// Stream yields the extended event stream. It always ends with an error, also
// when the gate has been silent for two pings; the caller then connects again.
func (c *Client) Stream(ctx context.Context) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		silence := time.AfterFunc(2*PingInterval, func() { cancel(errors.New("the gate has gone silent")) })
		defer silence.Stop()
		body, err := c.Open(ctx, http.MethodGet, "/mobile/approvals/stream?extended=1", nil)
		if err != nil {
			yield(Message{}, err)
			return
		}
		defer body.Close()
		for lines := bufio.NewReader(body); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				yield(Message{}, fmt.Errorf("the stream ended: %w", cmp.Or(context.Cause(ctx), err)))
				return
			}
			silence.Reset(2 * PingInterval)
			if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
				var message Message
				if err := json.Unmarshal(data, &message); !yield(message, err) || err != nil {
					return
				}
			}
		}
	}
}

// Proxy forwards requests to the gate. If the client has a token, it adds that,
// so serve it only within the process; otherwise each request keeps its own.
func (c *Client) Proxy() http.Handler {
	target, err := url.Parse(c.URL)
	if err != nil {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { WriteError(w, err) })
	}
	return &httputil.ReverseProxy{
		Transport: cmp.Or(c.HTTP, http.DefaultClient).Transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			// Whoever serves the proxy has checked the origin, which the gate cannot know.
			r.Out.Header.Set("Sec-Fetch-Site", "same-origin")
			if c.Token != "" {
				r.Out.Header.Del("Origin")
				r.Out.Header.Set("Authorization", "Bearer "+c.Token)
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			WriteError(w, fmt.Errorf("cannot reach the gate: %w", err))
		},
	}
}
