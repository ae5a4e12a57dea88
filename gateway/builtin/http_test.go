package builtin_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/builtin"
)

// A web is a made-up internet. Whatever is dialled leads to one server of the test's own.
type web struct {
	*fixture
	mu      sync.Mutex
	dialled []string
	flips   int
}

const ownPort = 4999

func newWeb(t *testing.T, agent, blocked, allowed string) *web {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case query.Has("to"):
			http.Redirect(w, r, query.Get("to"), http.StatusTemporaryRedirect)
		case query.Has("see"):
			http.Redirect(w, r, query.Get("see"), http.StatusSeeOther)
		case query.Has("say"):
			_, _ = io.WriteString(w, query.Get("say"))
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case r.URL.Path == "/hang":
			<-r.Context().Done()
		default:
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %s%s key=%s body=%s", r.Method, r.Host, r.URL.Path, r.Header.Get("X-Key"), body)
		}
	}))
	t.Cleanup(server.Close)
	w := new(web)
	hosts := func(list string) (hosts []builtin.Host) {
		for entry := range strings.FieldsSeq(list) {
			var host builtin.Host
			if err := host.UnmarshalText([]byte(entry)); err != nil {
				t.Fatal(err)
			}
			hosts = append(hosts, host)
		}
		return hosts
	}
	w.fixture = newFixture(t, agent, builtin.Network{
		Blocked: hosts(blocked), AllowedLocal: hosts(allowed), OwnPorts: []uint16{ownPort}, Resolve: w.resolve,
		Dial: func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.dialled = append(w.dialled, to.String())
			return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
		},
	})
	return w
}

func (w *web) resolve(_ context.Context, name string) (addresses []netip.Addr, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	found, ok := map[string]string{"inside.test": "10.1.2.3", "localhost": "127.0.0.1", "mixed.test": "10.1.2.3 203.0.113.2", "far.test": "198.51.100.7"}[name]
	if name == "flip.test" {
		w.flips++
		found, ok = "127.0.0.1", w.flips > 1
	}
	if !ok {
		found = "203.0.113.1"
	}
	for address := range strings.FieldsSeq(found) {
		addresses = append(addresses, netip.MustParseAddr(address))
	}
	return addresses, nil
}

func (w *web) get(url string) object {
	return w.call("http/get", object{"url": url, "headers": object{"X-Key": "k"}})
}

func (w *web) wantDialled(want ...string) {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.dialled, want) {
		w.Errorf("dialled %q, want %q", w.dialled, want)
	}
	w.dialled = nil
}

const anyRequest = `{allow: [http/*]}`

func TestOnlyAnAddressThatPassedIsDialled(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://proxy.test:3128")
	w := newWeb(t, anyRequest, "*.bad.test 198.51.100.* fc00:* 2001:db8:*", "")
	for host := range strings.FieldsSeq("inside.test localhost a.localhost printer.local 127.9.9.9 0.0.0.0 10.0.0.1 169.254.7.7 100.64.7.7 [::1] [::] [::ffff:10.0.0.1] [64:ff9b::a00:1] [fd00::7] [fe80::7%25lo]") {
		w.has(w.get("http://"+host+"/"), "error", "local or private")
	}
	for host := range strings.FieldsSeq("x.bad.test X.Bad.Test. far.test [2001:db8::7]") {
		w.has(w.get("http://"+host+"/"), "error", "blocked_hosts")
	}
	w.has(w.get("file:///x"), "error", "must start with http")
	w.has(w.get("http://site.test@other.test/"), "error", "misread")
	w.has(w.call("http/get", object{"url": "http://site.test", "headers": object{"host": "other.test"}}), "error", "Host header")
	w.wantDialled()
	w.has(w.get("http://mixed.test/a"), "body", "GET mixed.test/a key=k")
	w.wantDialled("203.0.113.2:80")
	w.has(w.get("http://flip.test/?to=/again"), "error", "local or private")
	w.wantDialled("203.0.113.1:80")
}

func TestAllowedLocalNeverReachesTheGate(t *testing.T) {
	w := newWeb(t, anyRequest, "localhost", "localhost 127.0.0.0/8 inside.test:81")
	w.has(w.get("http://localhost:8080/"), "body", "GET")
	w.has(w.get("http://inside.test:81/"), "body", "GET")
	w.has(w.get("http://inside.test:82/"), "error", "local or private")
	for host := range strings.FieldsSeq("localhost 127.0.0.2 0.0.0.0 [::ffff:127.0.0.1]") {
		w.has(w.get(fmt.Sprintf("http://%s:%d/", host, ownPort)), "error", "the gate itself")
	}
	w.wantDialled("127.0.0.1:8080", "10.1.2.3:81")
}

func TestEveryRedirectIsChecked(t *testing.T) {
	w := newWeb(t, `{allow: [http/*], http: {domain_allowlist: [site.test, inside.test, "*.cdn.test"]},
  rules: [{name: admin, when: 'args.url.endsWith("test/admin")', verdict: ask}]}`, "", "")
	w.has(w.get("http://site.test/?to=/b"), "body", "GET site.test/b key=k")
	w.has(w.get("http://site.test/?to=http://a.cdn.test/b"), "body", "GET a.cdn.test/b key= ")
	w.dialled = nil
	for host := range strings.FieldsSeq("other.test cdn.test notcdn.test site.test.other.test") {
		w.has(w.get("http://"+host), "error", "domain_allowlist")
	}
	w.has(w.get("http://site.test/?to=http://other.test/"), "error", "domain_allowlist")
	w.has(w.get("http://site.test/?to=http://inside.test/"), "error", "local or private")
	w.has(w.get("http://site.test/?to=/admin"), "note", "not followed")
	w.has(w.call("http/post", object{"url": "http://site.test/?to=http://a.cdn.test/", "body": "x"}), "note", "another site")
	w.wantDialled(slices.Repeat([]string{"203.0.113.1:80"}, 4)...)
	w.has(w.call("http/put", object{"url": "http://site.test/?to=/b", "body": "x"}), "body", "PUT site.test/b key= body=x")
	w.has(w.get("http://site.test/loop"), "note", "already 10")
}

func TestAResponseIsBoundedInSizeAndTime(t *testing.T) {
	w := newWeb(t, `{allow: [http/*], http: {max_response_bytes: 5}}`, "", "")
	for say, want := range map[string]object{
		"12345":     {"body": "12345", "truncated": false},
		"123€€":     {"body": "123", "truncated": true},
		"%ff%00%01": {"body": "/wAB", "encoding": "base64"},
	} {
		got := w.get("http://site.test/?say=" + say)
		for key, value := range want {
			if got[key] != value {
				t.Errorf("%s: got %v, want %v", say, got, want)
			}
		}
	}
	w.has(w.call("http/get", object{"url": "http://site.test/hang", "timeout_ms": 50}), "error", "within 50ms")
}

func TestAHostMustBeWrittenPlainly(t *testing.T) {
	for entry := range strings.FieldsSeq("http://a.test a.test/path a*.test 10.0.0.0/33 a.test:0 a.test:* * bücher.test") {
		if new(builtin.Host).UnmarshalText([]byte(entry)) == nil {
			t.Errorf("%s was accepted", entry)
		}
	}
}

func TestNobodyIsAskedAboutARequestThatCannotBeSent(t *testing.T) {
	w := newWeb(t, `{ask: [http/*], http: {domain_allowlist: [site.test, xn--bcher-kva.test]}}`, "", "")
	w.has(w.get("http://other.test/"), "error", "domain_allowlist")
	w.has(w.get("file:///x"), "error", "must start with http")
	hooked := w.callOf("http/get", object{"url": "http://other.test/"})
	hooked.Dir = w.project
	if _, err := w.gate.Ask(t.Context(), hooked); !errors.Is(err, gateway.ErrBlocked) {
		t.Errorf("through a hook: %v", err)
	}
	result := w.start("http/get", object{"url": "http://bücher.test/"})
	id := w.held().ID
	if err := w.decide(id, gateway.Decision{Approve: true, Args: []byte(`{"url":"http://other.test/"}`)}); !errors.Is(err, gateway.ErrBlocked) {
		t.Errorf("an edit: %v", err)
	}
	w.must(w.decide(id, gateway.Decision{Approve: true}))
	w.has(<-result, "body", "GET xn--bcher-kva.test/")
}

func TestAWriteThatWasAnsweredIsNotPassedOffAsUnsent(t *testing.T) {
	w := newWeb(t, anyRequest, "", "")
	w.has(w.call("http/post", object{"url": "http://site.test/?see=http://inside.test/"}), "error", "answered the POST with a redirect")
}
