package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/mobileapi"
)

const (
	crowdAgents    = gateway.MaxPending / gateway.MaxPendingPerAgent
	crowdStreams   = 100 // one in ten is a WebSocket
	crowdDecisions = 1000
	crowdLimit     = 400 << 20
	releaseLimit   = 10 * time.Millisecond
	crowdPatience  = 2 * time.Minute
	timeToFill     = 10 * time.Second
	// arrivals is how many calls may be on their way to being held.
	arrivals = 1000
)

// A wayIn is how a held call is made. Its path takes the agent, and its body the call's
// number and the milliseconds that it may wait.
type wayIn struct{ name, path, header, body, released string }

var (
	byMCP = wayIn{"MCP", "/agents/%s/mcp", "", `{"jsonrpc":"2.0","id":%[1]d,"method":"tools/call","params":{"name":"files_write","arguments":{"n":%[1]d,"path":"notes.txt","content":"hello"}}}`, "written"}
	// byStatelessMCP is from a client that can be asked for input.
	byStatelessMCP = wayIn{"stateless MCP", byMCP.path, "Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: files_write\r\n",
		strings.Replace(byMCP.body, `"name"`, `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}},"name"`, 1), byMCP.released}
	byREST = wayIn{"REST", "/agents/%s/tools/invoke", "", `{"tool":"files/write","args":{"n":%[1]d,"path":"notes.txt","content":"hello"}}`, byMCP.released}
	byHook = wayIn{"hook", "/hook?%s", "", `{"client":"claude-code","tool":"Bash","cwd":"/work","project":"/work","wait_ms":%[2]d,"input":{"n":%[1]d,"command":"npm publish --access public"}}`, `"allow"`}
)

// benchCrowd fills the queue with calls that each hold a connection, under the eyes of many approvers.
func benchCrowd(ctx context.Context, b *bench) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%w: it reads /proc", errSkipped)
	}
	return errors.Join(
		b.withCrowd(ctx, byMCP, (*crowd).measure),
		b.withCrowd(ctx, byStatelessMCP, (*crowd).measure),
		b.withCrowd(ctx, byREST, (*crowd).measure),
		b.withCrowd(ctx, byHook, (*crowd).timeOut),
	)
}

func (b *bench) withCrowd(ctx context.Context, way wayIn, measure func(c *crowd, b *bench, what string) error) error {
	config := []byte("agents:\n")
	for i := range crowdAgents {
		config = fmt.Appendf(config, "  agent%d: {token: \"${AGENT_TOKEN}agent%[1]d\", default: ask, expose_tools_api: true, exec: {default: ask}}\n", i)
	}
	gate, err := b.startFilesGate(ctx, string(config))
	if err != nil {
		return err
	}
	defer gate.stop()
	c := &crowd{gate: gate, way: way}
	defer func() { hangUp(c.callers) }()
	ctx, cancel := context.WithTimeout(ctx, crowdPatience)
	defer cancel()
	c.ctx, c.fail = context.WithCancelCause(ctx)
	if err := measure(c, b, "10,000 held "+way.name+" calls, 100 streams: "); err != nil {
		return fmt.Errorf("%s: %w", way.name, err)
	}
	return nil
}

type crowd struct {
	*gate
	way     wayIn
	ctx     context.Context
	fail    context.CancelCauseFunc
	callers []net.Conn
	// These count the events that all streams together have had.
	announced, resolved atomic.Int64
}

func (c *crowd) measure(b *bench, what string) error {
	began := time.Now()
	c.watch(crowdStreams / 2)
	if err := c.fill(crowdStreams/2, began.Add(crowdPatience)); err != nil {
		return err
	}
	b.time(what+"filling the queue, with half of them", time.Since(began), 0)

	began = time.Now()
	c.watch(crowdStreams / 2)
	if err := c.await(&c.announced, crowdStreams*gateway.MaxPending); err != nil {
		return err
	}
	b.time(what+"snapshots for the other half at once", time.Since(began), 0)

	began = time.Now()
	pending, err := c.approver.Pending(c.ctx)
	if err != nil {
		return err
	}
	b.time(what+"listing them", time.Since(began), 0)
	ids := make([]string, len(c.callers))
	for _, request := range pending {
		var args struct {
			N int `json:"n"`
		}
		if err := json.Unmarshal(request.Args, &args); err != nil {
			return err
		}
		ids[args.N] = request.ID
	}

	runtime.GC() // so that this program's own is not timed
	calm, err := c.release(ids[:crowdDecisions], c.callers)
	if err != nil {
		return err
	}
	b.time(what+"decision to the call's result: p50", percentile(calm, 50), 0)
	b.time(what+"decision to the call's result: p99", percentile(calm, 99), releaseLimit)

	const staying = crowdDecisions + 100
	began = time.Now()
	hangUp(c.callers[staying:])
	rushed, err := c.release(ids[crowdDecisions:staying], c.callers[crowdDecisions:])
	if err = errors.Join(err, c.await(&c.resolved, crowdStreams*gateway.MaxPending)); err != nil {
		return err
	}
	b.time(what+"the rest hang up at once, until all know", time.Since(began), 0)
	b.time(what+"a decision meanwhile: p50", percentile(rushed, 50), 0)
	peak, err := c.memory("VmHWM")
	b.size(what+"most memory through all that", peak, crowdLimit)
	return err
}

// timeOut gives every call the same deadline.
func (c *crowd) timeOut(b *bench, what string) error {
	deadline := time.Now().Add(timeToFill)
	c.watch(crowdStreams)
	if err := c.fill(crowdStreams, deadline); err != nil {
		return err
	}
	if err := c.await(&c.resolved, crowdStreams*gateway.MaxPending); err != nil {
		return err
	}
	b.time(what+"all time out at once, until all know", time.Since(deadline), 0)
	peak, err := c.memory("VmHWM")
	b.size(what+"most memory through that", peak, crowdLimit)
	return err
}

// fill returns once each of the streams has heard of every call.
func (c *crowd) fill(streams int, deadline time.Time) error {
	for i := range gateway.MaxPending {
		conn, err := net.Dial("tcp", strings.TrimPrefix(c.agentURL, "http://"))
		if err != nil {
			return err
		}
		c.callers = append(c.callers, conn)
		agent, body := fmt.Sprint("agent", i%crowdAgents), fmt.Sprintf(c.way.body, i, max(time.Until(deadline), time.Second).Milliseconds())
		_, err = fmt.Fprintf(conn, "POST "+c.way.path+" HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"+c.way.header+
			"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", agent, c.agentToken+agent, len(body), body)
		if err = errors.Join(err, c.await(&c.announced, (i-arrivals)*streams)); err != nil {
			return err
		}
	}
	return c.await(&c.announced, gateway.MaxPending*streams)
}

// release approves each request in turn, and times it until its caller has the result.
func (c *crowd) release(ids []string, callers []net.Conn) (took []time.Duration, err error) {
	for i, id := range ids {
		_ = callers[i].SetDeadline(time.Now().Add(time.Minute))
		began := time.Now()
		if _, err := c.approver.Decide(c.ctx, id, mobileapi.Decision{Decision: "approved"}); err != nil {
			return nil, err
		}
		response, err := http.ReadResponse(bufio.NewReader(callers[i]), nil)
		if err != nil {
			return nil, err
		}
		result, err := io.ReadAll(response.Body)
		took = append(took, time.Since(began))
		if err = errors.Join(err, response.Body.Close()); err != nil || !bytes.Contains(result, []byte(c.way.released)) {
			return nil, errors.Join(fmt.Errorf("the call was not released: %s", result), err)
		}
	}
	return took, nil
}

func hangUp(conns []net.Conn) {
	for _, conn := range conns {
		conn.Close()
	}
}

func (c *crowd) await(events *atomic.Int64, want int) error {
	for events.Load() < int64(want) {
		if err := context.Cause(c.ctx); err != nil {
			return fmt.Errorf("after %d events of %d: %w", events.Load(), want, err)
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// watch opens more streams. They only count events, to leave the processors to the gate.
func (c *crowd) watch(streams int) {
	for i := range streams {
		read := c.readEvents
		if i%10 == 0 {
			read = c.readSocket
		}
		go func() { c.fail(fmt.Errorf("a stream ended: %w", read())) }()
	}
}

func (c *crowd) readEvents() error {
	body, err := c.approver.Open(c.ctx, http.MethodGet, "/mobile/approvals/stream?extended=1", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := bufio.NewReaderSize(body, 64<<10); ; {
		line, err := lines.ReadSlice('\n')
		if err != nil {
			return err
		}
		c.count(bytes.TrimPrefix(line, []byte("data: ")))
	}
}

func (c *crowd) readSocket() error {
	conn, _, err := websocket.Dial(c.ctx, c.approver.URL+"/mobile/approvals/socket?extended=1&args=text", //nolint:bodyclose // conn has it
		&websocket.DialOptions{Subprotocols: []string{"airlock", "bearer." + c.approver.Token}})
	if err != nil {
		return err
	}
	defer context.AfterFunc(c.ctx, func() { _ = conn.CloseNow() })()
	for message := new(bytes.Buffer); ; message.Reset() {
		_, reader, err := conn.Reader(context.Background())
		if err == nil {
			_, err = message.ReadFrom(reader)
		}
		if err != nil {
			return err
		}
		c.count(message.Bytes())
	}
}

func (c *crowd) count(message []byte) {
	if bytes.HasPrefix(message, []byte(`{"type":"new"`)) {
		c.announced.Add(1)
	} else if bytes.HasPrefix(message, []byte(`{"type":"resolved"`)) {
		c.resolved.Add(1)
	}
}
