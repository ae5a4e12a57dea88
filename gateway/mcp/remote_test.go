package mcp_test

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/mcp/signin"
)

func TestHeadersGoToTheUpstreamAndNowhereElse(t *testing.T) {
	f := newFixture(t)
	var strays atomic.Int32
	elsewhere, rich := f.serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) })), newRich("rich").handler(false)
	root := f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		case r.URL.Path == "/sse":
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "event: endpoint\r\ndata: %s\r\n\r\n", elsewhere)
		case r.Header.Get("X-Key") == "open-sesame":
			rich.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	key := map[string]string{"X-Key": "open-sesame"}
	f.SetUpstreams(map[string]mcp.Upstream{
		"good": {URL: root, Headers: key}, "bad": {URL: root}, "moved": {URL: root + "/moved", Headers: key}, "sse": {URL: root + "/sse", SSE: true, Headers: key},
	})
	contains(t, f.call("good_chatter", "{}"), "chattered")
	contains(t, f.awaitState("bad", mcp.StateDown).Detail, "401")
	contains(t, f.awaitState("moved", mcp.StateDown).Detail, "another site")
	contains(t, f.awaitState("sse", mcp.StateDown).Detail, "another site")
	if strays.Load() > 0 {
		t.Error("a request went to the other site")
	}
}

func TestARemoteUpstreamsFailuresCostOneCall(t *testing.T) {
	f := newFixture(t)
	var current atomic.Pointer[http.Handler]
	become := func(handler http.Handler) { current.Store(&handler) }
	become(newRich("rich").handler(false))
	address := f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*current.Load()).ServeHTTP(w, r) }))
	f.use(map[string]mcp.Upstream{"rich": {URL: address}})

	become(newRich("rich").handler(false)) // which knows no session
	contains(t, f.call("rich_chatter", "{}"), "chattered")

	working, posts := *current.Load(), new(atomic.Int32)
	become(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Content-Type") != "" {
			posts.Add(1)
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	if contains(t, f.call("rich_chatter", "{}"), `"isError":true`, "502 Bad Gateway", "not repeated"); posts.Load() != 1 {
		t.Errorf("it was sent %d times", posts.Load())
	}
	become(working)
	contains(t, f.call("rich_chatter", "{}"), "chattered")
}

func TestARequestTimeout(t *testing.T) {
	f := newFixture(t)
	f.use(map[string]mcp.Upstream{"rich": {URL: f.serve(newRich("rich").handler(true)), Timeout: 2 * time.Second}})
	contains(t, f.call("rich_hang", "{}"), "did not answer within 2s")
}

type vault struct{ sync.Map }

func (v *vault) Load(key string) []byte {
	secret, _ := v.Map.Load(key)
	saved, _ := secret.([]byte)
	return saved
}

func (v *vault) Save(key string, secret []byte) error {
	v.Store(key, secret)
	return nil
}

// An authority is an authorization server, and a server that takes its latest token.
type authority struct {
	url string

	mu                         sync.Mutex
	challenge, access, refresh string
}

func (f *fixture) newAuthority() *authority {
	a, routes, rich := new(authority), http.NewServeMux(), newRich("rich").handler(false)
	a.url = f.serve(routes)
	reply := func(w http.ResponseWriter, status int, body string) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, strings.ReplaceAll(body, "URL", a.url))
	}
	for route, body := range map[string]string{
		"/about": `{"resource":"URL/mcp","authorization_servers":["URL"]}`,
		"/.well-known/oauth-authorization-server": `{"issuer":"URL","authorization_endpoint":"URL/authorize","token_endpoint":"URL/token",` +
			`"registration_endpoint":"URL/register","code_challenge_methods_supported":["S256"]}`,
	} {
		routes.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, body) })
	}
	routes.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusCreated, `{"client_id":"registered","token_endpoint_auth_method":"none"}`)
	})
	routes.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		a.change(func() { a.challenge = r.FormValue("code_challenge") })
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+r.FormValue("state"), http.StatusFound)
	})
	routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		_, secret, _ := r.BasicAuth()
		a.change(func() {
			if !map[string]bool{
				"authorization_code": base64.RawURLEncoding.EncodeToString(proof[:]) == a.challenge,
				"refresh_token":      r.FormValue("refresh_token") == a.refresh,
				"client_credentials": secret == "right" && r.FormValue("scope") == "read write",
			}[r.FormValue("grant_type")] {
				reply(w, http.StatusBadRequest, `{"error":"invalid_grant"}`)
				return
			}
			a.access, a.refresh = strings.ToLower(rand.Text()), strings.ToLower(rand.Text())
			reply(w, http.StatusOK, fmt.Sprintf(`{"token_type":"Bearer","expires_in":3600,"access_token":%q,"refresh_token":%q}`, a.access, a.refresh))
		})
	})
	routes.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		var known bool
		if a.change(func() { known = r.Header.Get("Authorization") == "Bearer "+a.access }); known {
			rich.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+a.url+`/about"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	return a
}

func (a *authority) change(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func visit(t *testing.T, link string) int {
	res, err := web.Get(link)
	check(t, err)
	res.Body.Close()
	return res.StatusCode
}

func TestAPersonSignsInOnce(t *testing.T) {
	f := newFixture(t)
	a := f.newAuthority()
	upstreams := map[string]mcp.Upstream{"rich": {URL: a.url + "/mcp", Account: new(signin.Account)}}
	signIn := func() {
		t.Helper()
		link := f.awaitState("rich", mcp.StateDown).SignIn
		if got := f.call("rich_chatter", "{}"); !strings.Contains(got, "waits for a person to sign in") || strings.Contains(got, "/authorize") {
			t.Errorf("the agent is told %s", got)
		}
		parsed, err := url.Parse(link)
		check(t, err)
		if status := visit(t, parsed.Query().Get("redirect_uri")+"?code=other&state=other"); status != http.StatusBadRequest {
			t.Errorf("another sign-in's answer got %d", status)
		}
		visit(t, link)
		f.awaitState("rich", mcp.StateOK)
		contains(t, f.call("rich_chatter", "{}"), "chattered")
	}
	f.SetUpstreams(upstreams)
	signIn()

	// The second refresh needs the token that the first one saved.
	for range 2 {
		a.change(func() { a.access = "expired" })
		contains(t, f.call("rich_chatter", "{}"), "chattered")
		f.SetUpstreams(nil)
		f.use(upstreams)
	}

	a.change(func() { a.access, a.refresh = "revoked", "revoked" })
	contains(t, f.call("rich_chatter", "{}"), "was not sent")
	signIn()
}

func TestClientCredentials(t *testing.T) {
	f := newFixture(t)
	a := f.newAuthority()
	withSecret := func(secret string) mcp.Upstream {
		return mcp.Upstream{URL: a.url + "/mcp", Account: &signin.Account{TokenURL: a.url + "/token", ClientID: "gate", ClientSecret: secret, Scope: "read write"}}
	}
	f.SetUpstreams(map[string]mcp.Upstream{"rich": withSecret("right"), "wrong": withSecret("wrong")})
	contains(t, f.call("rich_chatter", "{}"), "chattered")
	a.change(func() { a.access = "expired" })
	contains(t, f.call("rich_chatter", "{}"), "chattered")
	contains(t, f.awaitState("wrong", mcp.StateDown).Detail, "invalid_grant")
}
