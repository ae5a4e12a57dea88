package mcp

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A transport is the SDK's share of a link: an [sdk.Transport] and its one [sdk.Connection].
type transport struct {
	link     *link
	incoming chan jsonrpc.Message
	closed   context.Context
	close    context.CancelFunc
}

func newTransport(l *link) *transport {
	t := &transport{link: l, incoming: make(chan jsonrpc.Message)}
	t.closed, t.close = context.WithCancel(l.working)
	return t
}

// deliver reports whether data was a message.
func (t *transport) deliver(data []byte) bool {
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return false
	}
	select {
	case t.incoming <- message:
	case <-t.closed.Done():
	}
	return true
}

func (t *transport) Connect(context.Context) (sdk.Connection, error) { return t, nil }

func (t *transport) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-t.incoming:
		return message, nil
	case <-t.closed.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write fails only the one message while the link lasts. The SDK would take any error for the end.
func (t *transport) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	parsed, _ := parseLenient(data)
	p := parcel{data: data, method: parsed.text("method"), revision: statedRevision(parsed)}
	if p.method != "" {
		p.id = parsed.find("id").value
	}
	if err = t.link.wire.send(ctx, p); err == nil || !t.link.alive() {
		return err
	}
	if p.id != nil {
		t.deliver(errorResponse(p.id, fault(jsonrpc.CodeInternalError, err.Error())))
	}
	return nil
}

func (t *transport) Close() error {
	t.close()
	return nil
}

func (t *transport) SessionID() string { return "" }
