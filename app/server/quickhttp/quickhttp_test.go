package quickhttp

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

const patience = 20 * time.Second

func init() { _ = flag.Set("rapid.seed", "1") }

func start(t *testing.T, handler http.HandlerFunc) (server *Server, address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return startOn(t, listener, handler), listener.Addr().String()
}

func startOn(t *testing.T, listener net.Listener, handler http.HandlerFunc) *Server {
	server := New(handler, slog.New(slog.DiscardHandler))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return server
}

type client struct {
	*net.TCPConn
	in *bufio.Reader
}

func dial(t rapid.TB, address, text string) client {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	_ = conn.SetDeadline(time.Now().Add(patience))
	c := client{conn.(*net.TCPConn), bufio.NewReader(conn)}
	c.send(text)
	return c
}

func (c client) send(text string) { _, _ = io.WriteString(c, text) }

// answer returns the status and body of the next response, or why there is none.
func (c client) answer() string {
	res, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return "no response"
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return "cut short"
	}
	return fmt.Sprintf("%d %s%s", res.StatusCode, res.Header.Get("X-Said"), body)
}

func (c client) expect(t rapid.TB, want string) {
	t.Helper()
	if got := c.answer(); got != want {
		t.Fatalf("got %.300q, want %.300q", got, want)
	}
}

func post(target, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: gate\r\nContent-Length: %d\r\n\r\n%s", target, len(body), body)
}

func await(t *testing.T, what string, happened <-chan struct{}) {
	t.Helper()
	select {
	case <-happened:
	case <-time.After(patience):
		t.Fatal("it never happened that " + what)
	}
}

func describe(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	w.Header().Set("X-Said", r.Header.Get("X-One"))
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, "%s %s %q %q %q %q %d ", r.Method, r.Host, r.URL.Path, r.URL.RawQuery, r.Header["X-One"], r.Header["Authorization"], r.ContentLength)
	if r.URL.Query().Has("flush") {
		_ = http.NewResponseController(w).Flush()
	}
	fmt.Fprintf(w, "%s %v", body, err)
}

func TestAHandlerSeesWhatItWouldUnderNetHTTP(t *testing.T) {
	_, ours := start(t, describe)
	standard := httptest.NewServer(http.HandlerFunc(describe))
	defer standard.Close()
	rapid.Check(t, func(t *rapid.T) {
		one := func(label string, of ...string) string { return rapid.SampledFrom(of).Draw(t, label) }
		version := one("version", "1.1", "1.1", "1.0")
		request := fmt.Sprintf("%s %s%s HTTP/%s\r\nHost: gate:1\r\n", one("method", "POST", "GET", "DELETE"),
			one("path", "/", "/agents/a%2Fb/mcp", "//x/../y", "/é", "http://other/z"), one("query", "", "?flush", "?a=%20&b"), version)
		for range rapid.IntRange(0, 4).Draw(t, "headers") {
			request += one("name", "x-one", "X-ONE", "authorization") + ":" + rapid.StringMatching(`[ -~]{0,20}`).Draw(t, "value") + "\r\n"
		}
		body := strings.Repeat("ab\r\n", rapid.SampledFrom([]int{0, 1, 2047, 2048, 2049, 100_000}).Draw(t, "size"))
		switch {
		case body == "" && rapid.Bool().Draw(t, "no length"):
			request += "\r\n"
		case body != "" && version == "1.1" && rapid.Bool().Draw(t, "chunked"):
			request += fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n%x\r\n%s\r\n0\r\n\r\n", len(body)-1, body[1:])
		default:
			request += fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body)
		}
		theirs, mine := dial(t, standard.Listener.Addr().String(), request), dial(t, ours, request)
		defer theirs.Close()
		defer mine.Close()
		mine.expect(t, theirs.answer())
	})
}

func TestARequestThatCanBeReadTwoWaysReachesNoHandler(t *testing.T) {
	_, address := start(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("served %v", r.Header) })
	for head, status := range map[string]string{
		"POST / HTTP/1.1\r\nHost: a\r\nHost: b\r\n":                                "400",
		"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\nContent-Length: 2\r\n": "400",
		"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: -1\r\n":                     "400",
		"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: gzip\r\n":                "400",
		"POST / HTTP/1.1\r\n":               "400",
		"POST /%zz HTTP/1.1\r\nHost: a\r\n": "400",
		"POST / HTTP/1.1\r\nHost: a\r\nX-Long: " + strings.Repeat("x", 1<<20) + "\r\n": "431",
	} {
		c := dial(t, address, head+"\r\nxx")
		if got := c.answer(); !strings.HasPrefix(got, status) {
			t.Errorf("%.80q: got %q, want %s", head, got, status)
		}
		c.Close()
	}
}

func TestABodyThatIsCutShortIsAnError(t *testing.T) {
	_, address := start(t, func(w http.ResponseWriter, r *http.Request) {
		_, err := io.ReadAll(r.Body)
		fmt.Fprint(w, err)
	})
	whole := post("/", strings.Repeat("x", 20_000))
	c := dial(t, address, whole[:len(whole)-1])
	defer c.Close()
	_ = c.CloseWrite()
	c.expect(t, "200 unexpected EOF")
}

func TestAnUnreadBodyIsNotTakenForARequest(t *testing.T) {
	_, address := start(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) })
	c := dial(t, address, post("/first", strings.Repeat(post("/inner", ""), 1000)))
	defer c.Close()
	c.expect(t, "200 /first")
	// Too much to skip, so the connection ends, but only once the client has its answer.
	c.send(post("/large", strings.Repeat(post("/inner", ""), 100_000)))
	c.expect(t, "200 /large")
	c.expect(t, "no response")
}

func TestAContextEndsWhenItsClientLeaves(t *testing.T) {
	for name, request := range map[string]string{
		"with a body": post("/", "{}"),
		"streaming":   post("/?flush", "{}"),
		"body unread": post("/unread", "{}"),
		"with none":   "GET / HTTP/1.1\r\nHost: gate\r\n\r\n",
		"chunked":     "POST / HTTP/1.1\r\nHost: gate\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			began, ended := make(chan struct{}), make(chan struct{})
			_, address := start(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/unread" {
					w.(http.Flusher).Flush()
				} else {
					describe(w, r)
				}
				close(began)
				<-r.Context().Done()
				close(ended)
			})
			c := dial(t, address, request)
			await(t, "the handler began", began)
			c.send("more") // must not blind the watch
			select {
			case <-ended:
				t.Fatal("the context ended while the client waited")
			case <-time.After(10 * watchDelay):
			}
			c.Close()
			await(t, "the context ended", ended)
		})
	}
}

func TestAConnectionOutlastsASlowRequest(t *testing.T) {
	_, address := start(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		delay, _ := time.ParseDuration(string(body))
		time.Sleep(delay)
		fmt.Fprint(w, delay, r.Context().Err())
	})
	c := dial(t, address, "")
	defer c.Close()
	for i := range 40 {
		delay := time.Duration(i%8) * watchDelay / 4
		c.send(post("/", delay.String()))
		c.expect(t, fmt.Sprint("200 ", delay, nil))
	}
}

func TestAPanicEndsOnlyItsConnection(t *testing.T) {
	_, address := start(t, func(w http.ResponseWriter, r *http.Request) {
		if describe(w, r); r.URL.Path == "/panic" {
			panic("boom")
		}
	})
	for target, want := range map[string]string{"/panic": "no response", "/panic?flush": "cut short"} {
		c := dial(t, address, post(target, ""))
		c.expect(t, want)
		c.Close()
	}
	c := dial(t, address, post("/", ""))
	defer c.Close()
	c.expect(t, `201 POST gate "/" "" [] [] 0  <nil>`)
}

func TestShutdownLetsARequestFinishAndCloseDoesNot(t *testing.T) {
	began, finish, ended := make(chan struct{}), make(chan struct{}), make(chan struct{})
	server, address := start(t, func(w http.ResponseWriter, r *http.Request) {
		began <- struct{}{}
		if r.URL.Path == "/stuck" {
			<-r.Context().Done()
			close(ended)
		}
		<-finish
		fmt.Fprint(w, "done")
	})
	idle, slow, stuck := dial(t, address, ""), dial(t, address, post("/", "")), dial(t, address, post("/stuck", ""))
	await(t, "one began", began)
	await(t, "both began", began)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal("Shutdown did not wait:", err)
	}
	idle.expect(t, "no response")
	close(finish)
	slow.expect(t, "200 done")
	server.Close()
	await(t, "the stuck request was cancelled", ended)
	stuck.expect(t, "no response")
	if err := server.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// pipes accepts what it is sent: a connection, or an error.
type pipes chan any

func (p pipes) Addr() net.Addr { return nil }
func (p pipes) Close() error   { return nil }
func (p pipes) Accept() (net.Conn, error) {
	next := <-p
	if conn, ok := next.(net.Conn); ok {
		return conn, nil
	}
	return nil, next.(error)
}

func TestAStalledClientIsDroppedAndAWaitingOneIsNot(t *testing.T) {
	large := post("/", strings.Repeat("x", 20_000))
	for name, test := range map[string]struct {
		request string
		limit   time.Duration
	}{
		"silent":      {"", headerTimeout + stallTimeout}, // a pipe has no room for the 408
		"in its body": {large[:len(large)-1], stallTimeout},
		"not reading": {post("/?flush", "{}"), stallTimeout},
		"waiting":     {post("/", "{}"), time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				listener := make(pipes)
				server := startOn(t, listener, func(w http.ResponseWriter, r *http.Request) {
					if _, err := io.ReadAll(r.Body); err != nil {
						panic(http.ErrAbortHandler)
					}
					describe(w, r)
					select {
					case <-r.Context().Done():
					case <-time.After(time.Hour):
					}
					panic(http.ErrAbortHandler)
				})
				ours, theirs := net.Pipe()
				listener <- syscall.EMFILE // it must go on accepting
				listener <- ours
				began := time.Now()
				listener <- net.ErrClosed
				if test.request != "" {
					_, _ = io.WriteString(theirs, test.request)
				}
				server.serving.Wait()
				if took := time.Since(began); took != test.limit {
					t.Errorf("it lasted %s, want %s", took, test.limit)
				}
			})
		})
	}
}
