package home

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// serveAgents stands where a gate would, and counts its connections.
func serveAgents(t *testing.T, h Home, handler http.HandlerFunc) (server *http.Server, connections *atomic.Int32) {
	lock := &Lock{home: h}
	listener, err := lock.Listen(AgentSocket)
	if err != nil {
		t.Fatal(err)
	}
	connections = new(atomic.Int32)
	server = &http.Server{Handler: handler, ConnState: func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return server, connections
}

func say(ctx context.Context, transport http.RoundTripper, text string) (string, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/", strings.NewReader(text))
	res, err := transport.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	return fmt.Sprint(res.StatusCode, " ", string(body)), err
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

func TestACallReachesTheGateThatHasReplacedTheLast(t *testing.T) {
	h := Home{Dir: t.TempDir()}
	transport := h.AgentTransport()
	for _, text := range []string{"first", "second", strings.Repeat("large", 1<<20)} {
		server, connections := serveAgents(t, h, echo)
		for range 20 {
			if got, err := say(t.Context(), transport, text); got != "200 "+text || err != nil {
				t.Fatalf("got %.40q, %v", got, err)
			}
		}
		if connections.Load() > 10 {
			t.Errorf("20 calls took %d connections", connections.Load())
		}
		server.Close()
	}
	if _, err := say(t.Context(), transport, "none"); !strings.Contains(fmt.Sprint(err), "dial unix") {
		t.Errorf("with no gate: %v", err)
	}
}

func TestACallThatTheGateGotIsNeverSentAgain(t *testing.T) {
	h := Home{Dir: t.TempDir()}
	var calls atomic.Int32
	serveAgents(t, h, func(w http.ResponseWriter, r *http.Request) {
		if echo(w, r); calls.Add(1) > 1 {
			panic(http.ErrAbortHandler)
		}
	})
	transport := h.AgentTransport()
	if _, err := say(t.Context(), transport, "warm"); err != nil {
		t.Fatal(err)
	}
	if _, err := say(t.Context(), transport, "pay"); err == nil || calls.Load() != 2 {
		t.Errorf("%d calls, and the error %v", calls.Load(), err)
	}
}

func TestAnEarlyRefusalIsRead(t *testing.T) {
	h := Home{Dir: t.TempDir()}
	serveAgents(t, h, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "too large", http.StatusRequestEntityTooLarge)
	})
	if got, err := say(t.Context(), h.AgentTransport(), strings.Repeat("x", 8<<20)); got != "413 too large\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEndingTheContextHangsUp(t *testing.T) {
	for _, streaming := range []bool{false, true} {
		h := Home{Dir: t.TempDir()}
		ctx, cancel := context.WithCancelCause(t.Context())
		gaveUp, left := errors.New("gave up"), make(chan struct{})
		serveAgents(t, h, func(w http.ResponseWriter, r *http.Request) {
			if echo(w, r); streaming {
				_ = http.NewResponseController(w).Flush()
			}
			cancel(gaveUp)
			<-r.Context().Done()
			close(left)
		})
		if _, err := say(ctx, h.AgentTransport(), "wait"); !errors.Is(err, gaveUp) {
			t.Errorf("streaming %t: %v", streaming, err)
		}
		<-left
	}
}
