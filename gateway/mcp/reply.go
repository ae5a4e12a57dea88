package mcp

import (
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// heartbeat is how often a client hears that its call is still alive.
const heartbeat = 10 * time.Second

// A reply answers one request. It is plain JSON unless there is something to
// say before the result, and a stream of events from then on.
type reply struct {
	id, token []byte // token is nil if the client wants no progress
	stateless bool

	mu        sync.Mutex          // guards the rest
	w         http.ResponseWriter // nil once answered
	timer     *time.Timer
	streaming bool
	held      bool
	// notices counts the progress sent while held. The upstream's own is raised by
	// as much, since progress must only ever increase.
	notices float64
}

func newReply(w http.ResponseWriter, id, token []byte, stateless bool) *reply {
	r := &reply{w: w, id: id, stateless: stateless}
	if isID(token) {
		r.token = token
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer = time.AfterFunc(heartbeat, r.beat)
	return r
}

// hold tells the client, now and at each heartbeat, that its call waits for a person.
func (r *reply) hold(string) {
	r.setHeld(true)
	r.beat()
}

func (r *reply) release() { r.setHeld(false) }

func (r *reply) setHeld(held bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = held
}

func (r *reply) beat() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.w == nil {
		return
	}
	r.timer.Reset(heartbeat)
	if !r.held || r.token == nil {
		r.stream(keepAlive)
		return
	}
	out := strconv.AppendFloat(append(r.startProgress(), `"progress":`...), r.notices, 'f', -1, 64)
	r.notices++
	r.event(append(out, `,"message":"Waiting for a person to approve this call in Airlock"}}`...))
}

func (r *reply) startProgress() []byte {
	out := []byte(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":`)
	return append(append(out, r.token...), ',')
}

// progress relays an upstream's.
func (r *reply) progress(params object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.token == nil {
		return
	}
	out := params.appendMembers(r.startProgress(), "progressToken", "progress", "total")
	for _, name := range []string{"progress", "total"} {
		if value := params.find(name).value; kind(value) == '0' {
			out = append(r.appendRaised(append(appendString(out, name), ':'), value), ',')
		}
	}
	r.event(append(closeObject(out), '}'))
}

// send takes over a message that comes before the response.
func (r *reply) send(message []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.event(message)
}

// write adds whole events to the stream, as they are.
func (r *reply) write(events string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.w != nil {
		r.stream(events)
	}
}

func (r *reply) appendRaised(out, number []byte) []byte {
	value, err := strconv.ParseFloat(string(number), 64)
	if r.notices == 0 || err != nil {
		return append(out, number...)
	}
	return strconv.AppendFloat(out, math.Max(value, 0)+r.notices, 'f', -1, 64)
}

// codeNoResource is what the revisions with sessions say of an unknown resource.
const codeNoResource = -32002

func (r *reply) answer(a answer) {
	status := http.StatusOK
	if r.stateless && !a.isResult() {
		switch a.refusal().Code {
		case jsonrpc.CodeMethodNotFound:
			status = http.StatusNotFound
		case codeNoResource:
			a = a.with("code", strconv.AppendInt(nil, jsonrpc.CodeInvalidParams, 10))
			fallthrough
		case jsonrpc.CodeInvalidParams, sdk.CodeHeaderMismatch, sdk.CodeMissingRequiredClientCapabilities:
			status = http.StatusBadRequest
		}
	}
	r.finish(status, a.response(r.id, r.stateless))
}

// drop ends a cancelled call. A client takes a response to one for a fault.
func (r *reply) drop() { r.finish(http.StatusOK, nil) }

// abandon keeps the heartbeat from outliving a handler that panicked.
func (r *reply) abandon() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.w = nil
}

func (r *reply) finish(status int, response []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer.Stop()
	switch {
	case response == nil:
		r.stream(": cancelled\n\n")
	case r.streaming:
		r.event(response)
	default:
		writeJSON(r.w, status, response)
	}
	r.w = nil
}

// event drops a message that comes after the response.
func (r *reply) event(message []byte) {
	if r.w != nil {
		r.streaming = true
		writeEvent(r.w, message)
	}
}

func (r *reply) stream(text string) {
	r.streaming = true
	writeStream(r.w, []byte(text))
}

var jsonType = []string{"application/json"}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	if w.Header()["Content-Type"] = jsonType; len(body) > 1<<10 { // a server counts a short one itself
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
