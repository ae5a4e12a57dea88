package quickhttp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway/detach"
)

const postNothing = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n"

// detaching starts a server whose handler has returned by the time it reports on waiting.
func detaching(t *testing.T, rest func(http.ResponseWriter, *http.Request)) (server *Server, address string, waiting chan bool) {
	waiting = make(chan bool, 1)
	server, address = start(t, func(w http.ResponseWriter, r *http.Request) {
		returned := false
		defer func() { returned = true }()
		_, _ = io.WriteString(w, "held, ")
		w.(http.Flusher).Flush()
		detach.Finish(w, func() {
			waiting <- returned
			rest(w, r)
		})
	})
	return server, address, waiting
}

func TestADetachedResponseOutlastsItsHandlerAndDelaysShutdown(t *testing.T) {
	approved := make(chan struct{})
	server, address, waiting := detaching(t, func(w http.ResponseWriter, r *http.Request) {
		if <-approved; r.Context().Err() == nil {
			_, _ = io.WriteString(w, "approved")
		}
	})
	c := dial(t, address, postNothing)
	if !<-waiting {
		t.Error("the handler had not returned")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Shutdown = %v", err)
	}
	close(approved)
	c.expect(t, "200 held, approved")
	if err := server.Shutdown(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestADetachedRequestEndsWithItsClient(t *testing.T) {
	ended := make(chan struct{})
	_, address, waiting := detaching(t, func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		close(ended)
	})
	c := dial(t, address, postNothing)
	<-waiting
	c.Close()
	select {
	case <-ended:
	case <-time.After(patience):
		t.Error("its context lives on")
	}
}

func TestADetachedPanicCutsTheResponseShort(t *testing.T) {
	_, address, _ := detaching(t, func(http.ResponseWriter, *http.Request) { panic("broken") })
	dial(t, address, postNothing).expect(t, "cut short")
}

func TestADetachedResponseMayStillChooseItsStatus(t *testing.T) {
	_, address := start(t, func(w http.ResponseWriter, r *http.Request) {
		detach.Finish(w, func() {
			time.Sleep(2 * watchDelay)
			w.Header().Set("X-Said", "a person")
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, " denied it ", r.Context().Err())
		})
	})
	dial(t, address, postNothing).expect(t, "403 a person denied it <nil>")
}
