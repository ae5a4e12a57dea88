package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// firstCallID keeps the ids of relayed calls clear of the SDK's, which count from one.
const firstCallID = 1 << 30

// progressBacklog is how far a slow client may fall behind before it misses some progress.
const progressBacklog = 256

// A link is the connection to one run of an upstream. Relayed calls and their
// answers pass through it as bytes. All other messages are the SDK's.
type link struct {
	name     string
	revision string // set before the link is shared
	process  *process
	output   *tail
	turn     chan struct{} // full while someone writes
	rest     *transport

	ending  sync.Once
	broken  chan struct{} // closed when no more may be sent
	ended   chan struct{} // closed when the process has gone, and failure says why
	failure error

	mu      sync.Mutex // guards the rest
	lastID  int64
	waiting map[int64]*waiter
}

type waiter struct {
	answer   chan answer
	progress chan object // nil if none is wanted
}

func startLink(name string, upstream Upstream, output *tail) (*link, error) {
	output.reset()
	process, err := startProcess(upstream, output)
	if err != nil {
		return nil, err
	}
	l := &link{
		name: name, process: process, output: output,
		turn:   make(chan struct{}, 1),
		broken: make(chan struct{}), ended: make(chan struct{}),
		lastID: firstCallID, waiting: map[int64]*waiter{},
	}
	l.rest = newTransport(l.send)
	go func() {
		l.end(l.read())
		process.stdout.Close()
		<-process.exited
		if l.failure == nil {
			l.failure = process.exit
		}
		close(l.ended)
	}()
	return l, nil
}

// end stops the upstream, without waiting. The first reason stands; nil leaves it to the exit status.
func (l *link) end(why error) {
	l.ending.Do(func() {
		l.failure = why
		close(l.broken)
		l.rest.Close()
		l.process.stop()
	})
}

func (l *link) alive() bool {
	select {
	case <-l.broken:
		return false
	default:
		return true
	}
}

func (l *link) read() error {
	lines := newLineReader(l.process.stdout)
	for {
		line, err := readLine(lines)
		if errors.Is(err, errLongLine) {
			return err
		}
		// A careless server prints text among its messages, even on the same line.
		if start := bytes.IndexByte(line, '{'); start < 0 || !l.dispatch(line[start:]) {
			_, _ = l.output.Write(line)
		}
		if err != nil {
			return nil //nolint:nilerr // the exit status says more
		}
	}
}

// dispatch reports whether line was a message. It never waits for a client.
func (l *link) dispatch(line []byte) bool {
	message, err := parseLenient(line)
	switch message.text("method") {
	case "":
		if waiting := l.waiter(message.find("id").value); waiting != nil {
			select {
			case waiting.answer <- l.answerIn(message, err):
			default:
			}
			return true
		}
	case "notifications/progress":
		params := message.find("params").members
		if waiting := l.waiter(params.find("progressToken").value); waiting != nil {
			select {
			case waiting.progress <- params:
			default:
			}
		}
		return true
	}
	return l.rest.deliver(line)
}

func (l *link) answerIn(message object, err error) answer {
	if err == nil {
		for _, name := range []string{"error", "result"} {
			if m := message.find(name); m.members != nil {
				return answer(m)
			}
		}
		err = errors.New("no result")
	}
	return failure(fmt.Errorf("upstream %q got the call, but its answer cannot be read: %w", l.name, err))
}

func (l *link) waiter(id []byte) *waiter {
	number, _ := strconv.ParseInt(string(id), 10, 64)
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.waiting[number]
}

// callTool sends a call once and waits for its answer. It sends args as they are,
// with whatever else the client's params held.
func (l *link) callTool(ctx context.Context, name string, args []byte, params object, onProgress func(object)) (answer, error) {
	waiting := &waiter{answer: make(chan answer, 1)}
	if onProgress != nil {
		waiting.progress = make(chan object, progressBacklog)
	}
	l.mu.Lock()
	l.lastID++
	id := l.lastID
	l.waiting[id] = waiting
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.waiting, id)
	}()

	if err := l.send(ctx, l.callMessage(id, name, args, params, onProgress != nil)); err != nil {
		return answer{}, fmt.Errorf("the call was not sent to upstream %q: %w", l.name, err)
	}
	for {
		select {
		case params := <-waiting.progress:
			onProgress(params)
		case result := <-waiting.answer:
			for len(waiting.progress) > 0 {
				onProgress(<-waiting.progress)
			}
			return result, nil
		case <-l.ended:
			if len(waiting.answer) == 0 {
				return answer{}, fmt.Errorf("upstream %q stopped during the call (%w). The call was not repeated, and may or may not have taken effect", l.name, l.failure)
			}
		case <-ctx.Done():
			go l.cancel(id)
			return answer{}, ctx.Err()
		}
	}
}

func (l *link) cancel(id int64) {
	_ = l.send(context.Background(), fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
}

// ownMeta are the _meta keys that describe one hop, and so are not passed on.
var ownMeta = []string{
	"progressToken", sdk.MetaKeyProtocolVersion, sdk.MetaKeyClientInfo, sdk.MetaKeyClientCapabilities,
	sdk.MetaKeyLogLevel, //nolint:staticcheck // deprecated, but clients send it
}

// callMessage uses id as the progress token too, since two clients may choose the same one.
func (l *link) callMessage(id int64, name string, args []byte, params object, progress bool) []byte {
	out := append(make([]byte, 0, len(args)+256), `{"jsonrpc":"2.0","id":`...)
	out = append(strconv.AppendInt(out, id, 10), `,"method":"tools/call","params":{"name":`...)
	out = append(append(append(appendString(out, name), `,"arguments":`...), args...), ',')
	out = params.appendMembers(out, "name", "arguments", "_meta")

	meta := params.find("_meta").members.appendMembers(nil, ownMeta...)
	if progress {
		meta = fmt.Appendf(meta, `"progressToken":%d,`, id)
	}
	if l.revision >= statelessRevision {
		meta = fmt.Appendf(meta, `%q:%q,%q:{},`, sdk.MetaKeyProtocolVersion, l.revision, sdk.MetaKeyClientCapabilities)
	}
	if len(meta) > 0 {
		out = closeObject(append(append(out, `"_meta":{`...), meta...))
	}
	return append(closeObject(out), '}')
}

var errLinkBroken = errors.New("it has stopped")

// send takes over message, and writes it as one line.
func (l *link) send(ctx context.Context, message []byte) error {
	line := append(oneLine(message), '\n')
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-l.turn }()
	if _, err := l.process.stdin.Write(line); err != nil {
		l.end(nil)
		return errLinkBroken
	}
	return nil
}
