package mcp

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A transport is the SDK's share of a link: an [sdk.Transport] and its one [sdk.Connection].
type transport struct {
	send     func(context.Context, []byte) error
	incoming chan jsonrpc.Message
	closed   context.Context
	close    context.CancelFunc
}

func newTransport(send func(context.Context, []byte) error) *transport {
	t := &transport{send: send, incoming: make(chan jsonrpc.Message)}
	t.closed, t.close = context.WithCancel(context.Background())
	return t
}

// deliver reports whether line was a message.
func (t *transport) deliver(line []byte) bool {
	message, err := jsonrpc.DecodeMessage(line)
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

func (t *transport) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return t.send(ctx, data)
}

func (t *transport) Close() error {
	t.close()
	return nil
}

func (t *transport) SessionID() string { return "" }
