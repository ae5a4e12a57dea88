package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/airlock/airlock/mobileapi"
)

func run(t *testing.T, config Config, remote Remote) *Link {
	link := New(config, remote)
	var running sync.WaitGroup
	running.Go(func() { link.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return link
}

func await(t *testing.T, link *Link, holds func(State) bool) State {
	t.Helper()
	for limit := time.After(2 * time.Minute); ; {
		state, changed := link.State()
		if holds(state) {
			return state
		}
		select {
		case <-changed:
		case <-limit:
			t.Fatalf("the state stayed %+v", state)
		}
	}
}

func connected(state State) bool { return state.Connected }

// A wire is a network on which the test writes each stream's bytes, to make
// faults that a real gate cannot be asked for.
type wire chan *io.PipeWriter

func (w wire) RoundTrip(r *http.Request) (*http.Response, error) {
	body, stream := io.Pipe()
	context.AfterFunc(r.Context(), func() { stream.CloseWithError(r.Context().Err()) })
	select {
	case w <- stream:
	case <-r.Context().Done():
	}
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func (w wire) open(context.Context) (Gate, error) {
	return Gate{Client: &mobileapi.Client{URL: "http://gate", HTTP: &http.Client{Transport: w}}, Close: func() {}}, nil
}

// snapshot comes from a gate whose clock is years off, and gives each request a minute.
func snapshot(stream io.Writer, ids ...string) {
	for _, id := range ids {
		fmt.Fprintf(stream, `data: {"type":"new","request":{"id":%q,"expiresAt":"2030-01-01T00:01:00.000Z"}}`+"\n\n", id)
	}
	fmt.Fprint(stream, `data: {"type":"ready","now":"2030-01-01T00:00:00.000Z"}`+"\n\n")
}

func TestSilentStreamIsReplacedAndNothingStaleIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := make(wire)
		link := run(t, Config{OpenLocal: network.open}, Remote{})
		snapshot(<-network, "ends", "stays")
		if left := time.Until(await(t, link, connected).Pending[0].Deadline); left != time.Minute {
			t.Errorf("%v left, want a minute whatever the gate's clock says", left)
		}

		second := <-network
		if state, _ := link.State(); state.Connected || len(state.Pending) > 0 {
			t.Errorf("while reconnecting: %+v", state)
		}
		snapshot(second, "stays")
		if pending := await(t, link, connected).Pending; len(pending) != 1 || pending[0].ID != "stays" {
			t.Errorf("after reconnecting: %+v", pending)
		}
	})
}

func TestProblemIsShownUntilItIsFixed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := make(wire)
		var fixed atomic.Bool
		link := run(t, Config{OpenLocal: func(ctx context.Context) (Gate, error) {
			if !fixed.Load() {
				return Gate{}, errors.New("the port is taken")
			}
			return network.open(ctx)
		}}, Remote{})
		if _, _, err := link.Client(t.Context()); err == nil || err.Error() != "the port is taken" {
			t.Errorf("Client gave %v", err)
		}
		time.Sleep(time.Hour)
		fixed.Store(true)
		start := time.Now()
		snapshot(<-network)
		if state := await(t, link, connected); state.Problem != "" || time.Since(start) > lastRetry {
			t.Errorf("%+v after %v", state, time.Since(start))
		}
	})
}

func TestEmbeddedGateOutlivesItsStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := make(wire)
		var stops atomic.Int32
		run(t, Config{OpenLocal: func(ctx context.Context) (Gate, error) {
			gate, err := network.open(ctx)
			gate.Embedded, gate.Close = true, func() { stops.Add(1) }
			return gate, err
		}}, Remote{})
		first := <-network
		snapshot(first)
		first.Close()
		snapshot(<-network)
		if stops.Load() != 0 {
			t.Error("the gate was stopped")
		}
	})
}

func TestRelayKeepsCharactersWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := make(wire)
		link := run(t, Config{OpenLocal: network.open}, Remote{})
		snapshot(<-network)
		const sent = "data: 日本語 🔒\n\n: ping\n\ndata: é\n\n"
		go func() {
			stream := <-network
			for piece := range slices.Chunk([]byte(sent), 5) {
				_, _ = stream.Write(piece)
			}
			stream.Close()
		}()
		var got strings.Builder
		err := link.Relay(t.Context(), func(text string) {
			if got.WriteString(text); !utf8.ValidString(text) {
				t.Errorf("%q splits a character", text)
			}
		})
		if got.String() != sent || !errors.Is(err, io.EOF) {
			t.Errorf("relayed %q: %v", got.String(), err)
		}
	})
}
