package mcp_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
)

// stdio is a client's end of a running relay.
type stdio struct {
	io.WriteCloser
	out   *io.PipeReader
	lines *bufio.Reader
}

func startRelay(t *testing.T, relay mcp.Relay) *stdio {
	in, toRelay := io.Pipe()
	fromRelay, out := io.Pipe()
	go func() { out.CloseWithError(relay.Run(t.Context(), in, out)) }()
	t.Cleanup(func() { fromRelay.Close(); toRelay.Close() })
	return &stdio{toRelay, fromRelay, bufio.NewReader(fromRelay)}
}

func (f *fixture) relay() mcp.Relay { return mcp.Relay{URL: f.url, Transport: web.Transport} }

func (s *stdio) send(line string) { fmt.Fprintln(s, line) }

func (s *stdio) next() string {
	line, _ := s.lines.ReadString('\n')
	return line
}

func (s *stdio) ask(line string) string {
	go s.send(line)
	return s.next()
}

func numbered(id int, call string) string {
	return strings.Replace(call, `"id":1`, fmt.Sprint(`"id":`, id), 1)
}

func TestTheRelayServesAnSDKClient(t *testing.T) {
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			f := newFixture(t)
			f.awaitState("up", mcp.StateOK)
			pipes, changed := startRelay(t, f.relay()), make(chan struct{}, 1024)
			session := connect(t, &sdk.IOTransport{Reader: pipes.out, Writer: pipes}, revision, &sdk.ClientOptions{
				ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { changed <- struct{}{} },
			})
			mcptest.Eventually(t, "an announcement", func() bool {
				_, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "up_grow"})
				check(t, err)
				return len(changed) > 0 && listed(t, session)["up_grown"] != nil
			})
		})
	}
}

func TestTheRelayRunsCallsSideBySideAndWithdrawsThem(t *testing.T) {
	f := newFixture(t)
	client := startRelay(t, f.relay())
	contains(t, client.ask(withMeta(callOf("up_write", `{"n":1}`), `{"progressToken":7}`)), `"progressToken":7`)
	client.send(numbered(2, callOf("up_write", `{"n":2}`)))
	f.pending(2)
	contains(t, client.ask(numbered(3, callOf("up_echo", "{}"))+"\r"), `"id":3`, "echo {}")

	client.send(cancelFirst)
	f.decide(approve)
	contains(t, client.next(), `"id":2`, `write {\"n\":2}`)

	client.send(numbered(4, callOf("up_write", "{}")))
	f.pending(1)
	client.send(numbered(5, callOf("up_echo", "{}")))
	client.Close()
	contains(t, client.next()+client.next(), `"id":5,"result":{"content"`, "closed its input")
	if rest, err := io.ReadAll(client.lines); len(rest) > 0 || err != nil {
		t.Errorf("the relay ended with %q, %v", rest, err)
	}
	f.pending(0)
	f.ranTimes(3)
}

func TestTheRelayAnswersBadInputAndGoesOn(t *testing.T) {
	f := newFixture(t)
	client := startRelay(t, f.relay())
	contains(t, client.ask("\nnot json"), `"id":null`, "-32700")
	contains(t, client.ask(`{"jsonrpc":"2.0","id":8,"method":"no/such"}`), `"id":8`, `"error"`)
	contains(t, client.ask(callOf("up_echo", `{"a":1,"a":2}`)), `"id":1`, "duplicate")
	contains(t, client.ask(callOf("up_echo", `{"a":"`+strings.Repeat("x", gateway.MaxCallBytes)+`"}`)), `"id":1`, "16 MiB")
	contains(t, client.ask(strings.Repeat("x", 5*gateway.MaxCallBytes)), "16 MiB")
	contains(t, client.ask(callOf("up_echo", "{}")), "echo {}")
	f.ranTimes(1)
}

func TestTheRelayExplainsARefusedToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "unknown: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	}))
	client := startRelay(t, mcp.Relay{URL: server.URL, Token: "t", Transport: &http.Transport{DisableKeepAlives: true}})
	contains(t, client.ask(callOf("up_echo", "{}")), `"isError":true`, "401 Unauthorized: unknown: Bearer t")
	server.Close()
	contains(t, client.ask(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`), `"error"`, "cannot reach the gate")
}

func TestALocalRelayNamesItsProject(t *testing.T) {
	f := newFixture(t)
	dir, err := os.MkdirTemp("", "mcp é%") // short, for the socket
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	check(t, err)
	server := &http.Server{Handler: f}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	home, err := os.UserHomeDir()
	check(t, err)
	check(t, os.Symlink(home, filepath.Join(dir, "home")))

	relay := f.relay()
	relay.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", listener.Addr().String())
	}}
	for claim, want := range map[string]string{dir + "/": dir, "/": "", home: "", filepath.Dir(home): "", dir + "/home": "", ".": ""} {
		relay.Project = claim
		startRelay(t, relay).send(callOf("up_write", "{}"))
		if got := f.decide(gateway.Decision{}).Call.Project; got != want {
			t.Errorf("launched in %q, the project is %q", claim, got)
		}
	}
}
