package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// firstRequestID keeps the ids of relayed requests clear of the SDK's, which count from one.
const firstRequestID = 1 << 30

// noticeBacklog is how far a slow client may fall behind before it misses some progress or logs.
const noticeBacklog = 256

// A request is what the gateway sends upstream.
type request struct {
	method string
	// params holds `"key":value,` for each member but the arguments and _meta.
	params []byte
	args   []byte // nil if there are none
	meta   object // the client's
	// subject is the tool, prompt or resource, and header the mirrored arguments.
	subject string
	header  http.Header
	caller  *caller // nil for the gateway's own
}

// A waiter is a request that has been sent.
type waiter struct {
	id     int64
	ctx    context.Context
	caller *caller
	wake   chan struct{}

	mu      sync.Mutex // guards the rest
	notices []object
	outcome *outcome
}

// notify drops a notification that has no request.
func (w *waiter) notify(message object) {
	if w != nil && w.caller != nil {
		w.update(func() {
			if len(w.notices) < noticeBacklog {
				w.notices = append(w.notices, message)
			}
		})
	}
}

func (w *waiter) conclude(a answer, err error) {
	w.update(func() {
		if w.outcome == nil {
			w.outcome = &outcome{a, err}
		}
	})
}

func (w *waiter) update(change func()) {
	w.mu.Lock()
	change()
	w.mu.Unlock()
	nudge(w.wake)
}

// nudge needs a channel with room for one.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// take relays the notifications so far, and returns the outcome, or nil if there is none yet.
func (w *waiter) take(provider string) *outcome {
	w.mu.Lock()
	notices, outcome := w.notices, w.outcome
	w.notices = nil
	w.mu.Unlock()
	for _, notice := range notices {
		w.caller.notify(provider, notice)
	}
	return outcome
}

const inDoubt = "The call was not repeated, and may or may not have taken effect"

// request sends a request once and waits for its answer.
func (l *link) request(ctx context.Context, req request) (answer, error) {
	if l.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, l.timeout, fmt.Errorf("upstream %q did not answer within %s. %s", l.name, l.timeout, inDoubt))
		defer cancel()
	}
	w := &waiter{ctx: ctx, caller: req.caller, wake: make(chan struct{}, 1)}
	l.mu.Lock()
	l.lastID++
	w.id = l.lastID
	l.waiting[w.id] = w
	l.mu.Unlock()
	a, err := l.exchange(ctx, w, req)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
		l.cancel(w)
	}
	l.mu.Lock()
	if delete(l.waiting, w.id); w.caller != nil {
		l.served[w.caller.agent] = time.Now()
	}
	l.mu.Unlock()
	return a, err
}

func (l *link) exchange(ctx context.Context, w *waiter, req request) (answer, error) {
	if err := l.wire.send(ctx, l.parcelOf(w, req)); errors.Is(err, errNotSent) || errors.Is(err, errSessionGone) {
		return answer{}, fmt.Errorf("the call was not sent to upstream %q: %w", l.name, err)
	} else if err != nil {
		return answer{}, l.unanswered(err)
	}
	for ended := false; !ended; {
		select {
		case <-w.wake:
		case <-l.ended:
			ended = true
		case <-ctx.Done():
			return answer{}, ctx.Err()
		}
		if out := w.take(l.name); out != nil {
			return out.answer, out.err
		}
	}
	return answer{}, fmt.Errorf("upstream %q stopped during the call (%s). %s", l.name, l.output.redact(l.failure.Error()), inDoubt)
}

func (l *link) unanswered(why error) error {
	return fmt.Errorf("upstream %q did not answer (%s). %s", l.name, l.output.redact(why.Error()), inDoubt)
}

func (l *link) cancel(w *waiter) {
	if w.caller != nil {
		l.mu.Lock()
		maps.DeleteFunc(l.strays, func(_ owner, left time.Time) bool { return time.Since(left) > strayWindow })
		l.strays[w.caller.owner] = time.Now()
		l.mu.Unlock()
	}
	message := fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{"requestId":%d}}`, methodCancelled, w.id)
	go func() { _ = l.wire.send(l.working, parcel{data: message, method: methodCancelled}) }()
}

const metaLogLevel = sdk.MetaKeyLogLevel //nolint:staticcheck // deprecated, but clients send it

// ownMeta are the _meta keys that describe one hop, and so are not passed on.
var ownMeta = []string{"progressToken", sdk.MetaKeyProtocolVersion, sdk.MetaKeyClientInfo, sdk.MetaKeyClientCapabilities, metaLogLevel}

// parcelOf uses the id as the progress token too, since two clients may choose the same one.
func (l *link) parcelOf(w *waiter, req request) parcel {
	p := parcel{method: req.method, id: strconv.AppendInt(nil, w.id, 10), from: w}
	meta := req.meta.appendMembers(nil, ownMeta...)
	if isID(req.meta.find("progressToken").value) {
		meta = append(append(append(meta, `"progressToken":`...), p.id...), ',')
	}
	if l.stateless() {
		p.revision, p.header = l.revision, withSubject(req.header, req.subject)
		meta = fmt.Appendf(meta, `%q:%q,%q:%s,`, sdk.MetaKeyProtocolVersion, l.revision, sdk.MetaKeyClientCapabilities, req.caller.declared())
		if req.caller != nil && req.caller.logLevel != "" {
			meta = append(appendString(fmt.Appendf(meta, "%q:", metaLogLevel), req.caller.logLevel), ',')
		}
	}

	out := appendEnvelope(make([]byte, 0, len(req.params)+len(req.args)+len(meta)+128), p.id)
	out = append(append(appendString(append(out, `"method":`...), req.method), `,"params":{`...), req.params...)
	if req.args != nil {
		out = append(append(append(out, `"arguments":`...), req.args...), ',')
	}
	if len(meta) > 0 {
		out = closeObject(append(append(out, `"_meta":{`...), meta...))
	}
	p.data = append(closeObject(out), '}')
	return p
}

// wantLogs has an upstream with a session send all its logs from now on. They are sifted for each client.
func (l *link) wantLogs(ctx context.Context) {
	if !l.stateless() && l.offers.Logging != nil && !l.logsWanted.Swap(true) { //nolint:staticcheck // deprecated, but in use
		ctx, cancel := context.WithTimeout(ctx, listPatience)
		defer cancel()
		_, _ = l.request(ctx, request{method: methodSetLevel, params: []byte(`"level":"debug",`)}) // a call works without
	}
}
