package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/airlock/airlock/gateway"
)

const (
	// maxUnansweredBytes bounds one stream's messages, which outlast the requests that brought them.
	maxUnansweredBytes = 2 * gateway.MaxCallBytes
	// A message of smallMessageBytes is taken anyway, since it may cancel a large one.
	smallMessageBytes = 64 << 10
)

// legacyStreams holds a *legacyStream for each client of the SSE transport, by clientKey.
type legacyStreams struct{ sync.Map }

type legacyStream struct {
	*reply
	open       context.Context
	session    atomic.Value // the string that initialize gave out
	unanswered atomic.Int64 // bytes
}

// ServeSSE is the stream of the transport of 2024-11-05. It has the client post to
// "messages", beside its own path, where [Gateway.ServeSSEMessage] must be. The caller
// has made the same checks as for [Gateway.Serve]. The client's calls end with the stream.
func (g *Gateway) ServeSSE(w http.ResponseWriter, r *http.Request, agent string) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	key, stream := clientKey{agent, rand.Text()}, &legacyStream{reply: newReply(w, nil, nil, false), open: ctx}
	g.streams.Store(key, stream)
	defer g.streams.Delete(key)
	defer g.endSession(key)
	query := url.Values{"sessionId": {key.client}}
	if session := sessionOf(r, nil); session != "" {
		query.Set("session", session)
	}
	g.serveNotices(ctx, stream.reply, key, "event: endpoint\ndata: "+path.Dir(r.URL.EscapedPath())+"/messages?"+query.Encode()+"\n\n")
}

// ServeSSEMessage takes a message from a client of [Gateway.ServeSSE], and answers it on that stream.
func (g *Gateway) ServeSSEMessage(w http.ResponseWriter, r *http.Request, agent string) {
	key := clientKey{agent, r.URL.Query().Get("sessionId")}
	found, ok := g.streams.Load(key)
	stream, _ := found.(*legacyStream)
	if ok {
		stream.write("") // waits for a client that has stopped reading, whose answers would otherwise pile up
	}
	if !ok || stream.open.Err() != nil {
		refuse(w, http.StatusNotFound, nil, jsonrpc.CodeInvalidRequest, "this agent has no such stream open")
		return
	}
	body, ok := readPost(w, r)
	if !ok {
		return
	}
	size := int64(len(body))
	if stream.unanswered.Add(size) > maxUnansweredBytes && size > smallMessageBytes {
		stream.unanswered.Add(-size)
		refuse(w, http.StatusTooManyRequests, nil, jsonrpc.CodeInvalidRequest,
			fmt.Sprintf("the unanswered messages of one stream may take %d MiB; try again later", maxUnansweredBytes>>20))
		return
	}
	session, _ := stream.session.Load().(string)
	r = r.Clone(stream.open)
	r.Header.Set("Accept", "application/json, text/event-stream")
	r.Header.Set(relayHeader, key.client)
	r.Header.Set(clientHeader, session)
	if message, _ := parseLenient(body); statedRevision(message) != "" {
		stateInHeaders(r.Header, message)
	}
	go func() {
		defer stream.unanswered.Add(-size)
		answer := &legacyAnswer{stream: stream, header: http.Header{}}
		g.serveMessage(answer, r, agent, body)
		if session := answer.header.Get(clientHeader); session != "" {
			stream.session.Store(session)
		}
		if answer.unsent.Len() > 0 {
			stream.send(asResponse(answer.unsent.Bytes(), body))
		}
	}()
	w.WriteHeader(http.StatusAccepted)
}

// asResponse wraps the plain text with which the SDK refuses some requests.
func asResponse(answer, request []byte) []byte {
	if answer = bytes.TrimSpace(answer); kind(answer) == '{' {
		return answer
	}
	message, _ := parseLenient(request)
	return errorResponse(message.find("id").value, fault(jsonrpc.CodeInvalidRequest, string(answer)))
}

// A legacyAnswer passes on to the client's stream what would have been one POST's response.
type legacyAnswer struct {
	stream *legacyStream
	header http.Header
	unsent bytes.Buffer
}

func (a *legacyAnswer) Header() http.Header { return a.header }

func (a *legacyAnswer) WriteHeader(int) {}

func (a *legacyAnswer) Write(data []byte) (int, error) { return a.unsent.Write(data) }

func (a *legacyAnswer) Flush() {
	if isStream(a.header) {
		a.stream.write(a.unsent.String())
		a.unsent.Reset()
	}
}
