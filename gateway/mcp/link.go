package mcp

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// strayWindow is how long a request that has ended may still be the cause of what an upstream says.
const strayWindow = time.Minute

// A link is one connection to an upstream. Relayed requests, and all that they
// cause, pass through it as bytes. The handshake and subscriptions are the SDK's.
type link struct {
	name    string
	timeout time.Duration
	wire    wire
	output  *tail
	rest    *transport
	// onGap is called when notifications may have been missed.
	onGap func()

	// These are set before the link is shared.
	session  *sdk.ClientSession
	revision string
	offers   sdk.ServerCapabilities

	logsWanted atomic.Bool

	ending   sync.Once
	working  context.Context // ends when no more may be sent
	breakOff context.CancelFunc
	ended    chan struct{} // closed when the wire has gone, and failure says why
	failure  error

	mu      sync.Mutex // guards the rest
	lastID  int64
	waiting map[int64]*waiter
	strays  map[owner]time.Time           // who cancelled a request, and when
	served  map[string]time.Time          // when each agent's latest request ended
	asking  map[string]context.CancelFunc // the upstream's own requests, by idKey
}

func (p *provider) startLink() (*link, error) {
	p.output.reset()
	l := &link{
		name: p.name, timeout: p.upstream.Timeout, output: p.output, onGap: p.listAgain, ended: make(chan struct{}),
		lastID: firstRequestID, waiting: map[int64]*waiter{}, strays: map[owner]time.Time{},
		served: map[string]time.Time{}, asking: map[string]context.CancelFunc{},
	}
	l.working, l.breakOff = context.WithCancel(context.Background())
	l.rest = newTransport(l)
	var err error
	switch endpoint := (endpoint{link: l, url: p.upstream.URL, headers: p.upstream.Headers, tokens: p.tokens}); {
	case p.upstream.URL == "":
		l.wire, err = startPipe(l, p.upstream)
	case p.upstream.SSE:
		l.wire = newSSEWire(endpoint)
	default:
		l.wire = &httpWire{endpoint: endpoint}
	}
	if err != nil {
		l.breakOff()
		return nil, err
	}
	go func() {
		if why := l.wire.serve(); l.failure == nil {
			l.failure = why
		}
		close(l.ended)
	}()
	return l, nil
}

// end breaks the link, without waiting. The first reason stands; nil leaves it to the wire.
func (l *link) end(why error) {
	l.ending.Do(func() {
		l.failure = why
		l.breakOff()
	})
}

func (l *link) alive() bool { return l.working.Err() == nil }

func (l *link) stateless() bool { return l.revision >= statelessRevision }

// An arrival is what a wire gave to dispatch.
type arrival int

const (
	junk arrival = iota
	aResponse
	aMethod
)

// dispatch never waits for a client. cause is the request on whose stream the data
// came, if the wire knows.
func (l *link) dispatch(data []byte, cause *waiter) arrival {
	message, err := parseLenient(data)
	id, params := message.find("id").value, message.find("params").members
	switch method := message.text("method"); method {
	case "":
		if waiting := l.waiter(id); waiting != nil {
			waiting.conclude(l.answerIn(message, err))
		} else if !l.rest.deliver(data) {
			return junk
		}
		return aResponse
	case methodProgress:
		l.waiter(params.find("progressToken").value).notify(message)
	case methodLog:
		l.reader(cause).notify(message)
	case methodCancelled:
		l.stopAsking(params.find("requestId").value)
	default:
		if isID(id) && inputCapability(method) != "" {
			l.ask(l.culprit(cause), id, method, message.find("params").value)
		} else if !l.rest.deliver(data) {
			return junk
		}
	}
	return aMethod
}

func (l *link) answerIn(message object, err error) (answer, error) {
	if err == nil {
		for _, name := range []string{"error", "result"} {
			if m := message.find(name); m.members != nil {
				return answer(m), nil
			}
		}
		err = errors.New("no result")
	}
	return answer{}, fmt.Errorf("upstream %q got the call, but its answer cannot be read: %w", l.name, err)
}

func (l *link) waiter(id []byte) *waiter {
	number, _ := strconv.ParseInt(string(id), 10, 64)
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.waiting[number]
}

// culprit returns the request that made the upstream speak up, or nil. Only
// Streamable HTTP says which that is. Otherwise it is the latest, provided that all
// that could be the cause have one owner.
func (l *link) culprit(known *waiter) *waiter {
	if known != nil {
		return known
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var latest *waiter
	for _, w := range l.waiting {
		switch {
		case w.caller == nil:
		case latest != nil && w.caller.owner != latest.caller.owner:
			return nil
		case latest == nil || w.id > latest.id:
			latest = w
		}
	}
	for other, left := range l.strays {
		if latest != nil && other != latest.caller.owner && time.Since(left) < strayWindow {
			return nil
		}
	}
	return latest
}

// reader is culprit for a log, which may also lag behind another agent's finished call.
func (l *link) reader(known *waiter) *waiter {
	w := l.culprit(known)
	if w == nil || known != nil {
		return w
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for agent, ended := range l.served {
		if agent != w.caller.agent && time.Since(ended) < strayWindow {
			return nil
		}
	}
	return w
}

var errNoCulprit = errors.New("the gate cannot tell which agent's call this belongs to")

// ask puts an upstream's request to the client whose call caused it, and sends the answer back.
func (l *link) ask(cause *waiter, id []byte, method string, params []byte) {
	respond := func(a answer) { _ = l.wire.send(l.working, parcel{data: a.response(id, false)}) } // a failure ends the link
	if cause == nil || cause.caller == nil {
		go respond(refusal(jsonrpc.CodeInvalidRequest, errNoCulprit))
		return
	}
	ctx, cancel := context.WithCancel(cause.ctx)
	l.mu.Lock()
	l.asking[idKey(id)] = cancel
	l.mu.Unlock()
	go func() {
		defer l.stopAsking(id)
		answers, err := cause.caller.ask(ctx, l.name, map[string]inputRequest{"input": {Method: method, Params: params}})
		if err == nil && answers["input"] == nil {
			err = errors.New("the client gave no answer")
		}
		if err != nil {
			respond(refusal(jsonrpc.CodeInvalidRequest, err))
		} else {
			respond(newAnswer("result", answers["input"]))
		}
	}()
}

func (l *link) stopAsking(id []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if cancel := l.asking[idKey(id)]; cancel != nil {
		cancel()
		delete(l.asking, idKey(id))
	}
}
