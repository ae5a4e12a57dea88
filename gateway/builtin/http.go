package builtin

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/idna"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/policy"
)

const (
	maxRedirects   = 10
	maxHeaderBytes = 256 << 10
)

const httpSchema = `{"type":"object","additionalProperties":false,"required":["url"],"properties":{
"url":{"type":"string","description":"An http or https URL."},
"headers":{"type":"object","additionalProperties":{"type":"string"}},%s
"timeout_ms":{"type":"number","minimum":1,"description":"A shorter time limit than the configured one."}}}`

type httpArgs struct {
	URL       string            `json:"url"`
	Headers   map[string]string `json:"headers,omitzero"`
	Body      string            `json:"body,omitzero"`
	TimeoutMs float64           `json:"timeout_ms,omitzero"`
}

type httpResult struct {
	Status  int               `json:"status"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
	// Encoding is base64 for a body that is not UTF-8.
	Encoding  string `json:"encoding,omitzero"`
	Truncated bool   `json:"truncated"`
	// Note says why a redirect was not followed.
	Note string `json:"note,omitzero"`
}

// A Web runs the HTTP tools.
type Web struct {
	Gate *gateway.Gate
	// Policy returns the one that Gate now judges by.
	Policy  func() *policy.Policy
	Network Network
}

// Tools returns http/get and its kin.
func (w Web) Tools() (tools []mcp.LocalTool) {
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		body := `"body":{"type":"string"},`
		if isRead(method) {
			body = ""
		}
		tool := newTool("http/"+strings.ToLower(method), "Send an HTTP "+method+" request from the gate's machine.", fmt.Sprintf(httpSchema, body),
			func(ctx context.Context, call gateway.Call, args httpArgs) (any, error) {
				return w.send(ctx, call, method, args)
			})
		tool.Check = w.check
		tools = append(tools, tool)
	}
	return tools
}

// check looks nothing up, since that would send out a name before anyone has approved it.
func (w Web) check(call gateway.Call) error {
	var args struct {
		URL string `json:"url"`
	}
	if _ = json.Unmarshal(call.Args, &args); args.URL == "" {
		return nil // the schema says what is wrong
	}
	address, err := url.Parse(args.URL)
	if err != nil {
		return errors.New("the URL cannot be read")
	}
	name := address.Hostname()
	if dialled, err := idna.Lookup.ToASCII(name); err == nil {
		name = dialled
	}
	return cmp.Or(checkURL(address), checkDomain(w.Policy().Settings(call.Agent).Domains, name))
}

func isRead(method string) bool { return method == http.MethodGet || method == http.MethodHead }

func (w Web) send(ctx context.Context, call gateway.Call, method string, args httpArgs) (any, error) {
	settings := w.Policy().Settings(call.Agent)
	timeout := timeoutOf(args.TimeoutMs, settings.HTTPTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no whole answer came within %s", timeout))
	defer cancel()
	request, err := newRequest(ctx, method, args)
	if err != nil {
		return nil, err
	}
	// It has no Proxy, which would do the dialling where it cannot be checked.
	transport := &http.Transport{
		DialContext: func(_ context.Context, _, hostPort string) (net.Conn, error) {
			return w.Network.connect(ctx, hostPort, settings.Domains)
		},
		DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxHeaderBytes,
	}
	defer transport.CloseIdleConnections()
	var result httpResult
	var redirected bool
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if err := w.redirect(call, next, earlier); err != nil {
			result.Note = "The redirect was not followed: " + err.Error() + "."
			return http.ErrUseLastResponse
		}
		redirected = true
		return nil
	}}
	response, err := client.Do(request)
	if err != nil && redirected && !isRead(method) {
		return nil, fmt.Errorf("the server answered the %s with a redirect, so it may have taken effect, but then: %w", method, err)
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return &result, result.read(response, settings.MaxResponseBytes)
}

func newRequest(ctx context.Context, method string, args httpArgs) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, args.URL, strings.NewReader(args.Body))
	if err != nil {
		return nil, err
	}
	if err := checkURL(request.URL); err != nil {
		return nil, err
	}
	if isRead(method) && args.Body != "" {
		return nil, errors.New(method + " takes no body")
	}
	for name, value := range args.Headers {
		if strings.EqualFold(name, "Host") {
			return nil, errors.New("the Host header cannot be set: it is the URL's")
		}
		request.Header.Add(name, value)
	}
	return request, nil
}

func checkURL(u *url.URL) error {
	switch {
	case u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return errors.New("the URL must start with http:// or https:// and a host")
	case u.User != nil:
		return errors.New("a URL with an @ before its host is easily misread: put credentials in an Authorization header")
	}
	return nil
}

// redirect says why a redirect goes beyond what was allowed or approved. The
// new host is checked when it is dialled.
func (w Web) redirect(call gateway.Call, next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return fmt.Errorf("there were already %d", maxRedirects)
	}
	if err := checkURL(next.URL); err != nil {
		return err
	}
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		if !isRead(next.Method) {
			return errors.New("it would repeat the request at another site")
		}
		clear(next.Header) // any of them may be a credential
	}
	moved := call
	var args map[string]jsontext.Value
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return err
	}
	args["url"], _ = jsontext.AppendQuote(nil, next.URL.String())
	moved.Args, _ = json.Marshal(args)
	before, after := w.Gate.Judge(call), w.Gate.Judge(moved)
	// A person who was asked because of the tool's name approved its redirects too.
	if after.Action < before.Action || after.Action == gateway.Deny || after.Action == gateway.Ask && after.Escalated() {
		return errors.New(after.Reason + "; call the new URL if you need it")
	}
	return nil
}

func (r *httpResult) read(response *http.Response, limit int64) error {
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return fmt.Errorf("the server answered %d, but its body broke off: %w", response.StatusCode, err)
	}
	r.Status, r.URL, r.Truncated = response.StatusCode, response.Request.URL.String(), int64(len(body)) > limit
	body = gateway.Truncate(body, int(limit))
	r.Headers = map[string]string{}
	for name, values := range response.Header {
		r.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	if r.Body = string(body); !utf8.Valid(body) {
		r.Body, r.Encoding = base64.StdEncoding.EncodeToString(body), "base64"
	}
	return nil
}
