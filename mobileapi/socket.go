package mobileapi

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
)

const (
	socketProtocol = "airlock"
	// A page cannot set a WebSocket's headers, so it offers its token as a second protocol.
	secretProtocol = "bearer."
)

func socketSecret(r *http.Request) string {
	for protocol := range strings.SplitSeq(r.Header.Get("Sec-WebSocket-Protocol"), ",") {
		if secret, ok := strings.CutPrefix(strings.TrimSpace(protocol), secretProtocol); ok {
			return secret
		}
	}
	return ""
}

// socket sends the stream over a WebSocket, and takes decisions on it.
func (s *Server) socket(x *exchange) (any, error) {
	if !strings.EqualFold(x.Header.Get("Upgrade"), "websocket") {
		return nil, invalid("this route is a WebSocket")
	}
	out, err := s.openStream(x)
	if err != nil {
		return nil, err
	}
	defer out.close()
	// The listener has checked the origin, against a list that the library does not have.
	conn, err := websocket.Accept(x.w, x.Request, &websocket.AcceptOptions{Subprotocols: []string{socketProtocol}, InsecureSkipVerify: true})
	if err != nil {
		return nil, nil //nolint:nilerr // Accept has answered
	}
	conn.SetReadLimit(editBody)
	link := socketLink{out.ctx, conn}
	reading := make(chan struct{})
	go func() {
		defer close(reading)
		defer out.cancel()
		s.takeDecisions(x, link)
	}()
	out.run(link)
	_ = conn.CloseNow()
	<-reading
	return nil, nil
}

func (s *Server) takeDecisions(x *exchange, link socketLink) {
	for {
		_, data, err := link.conn.Read(link.ctx)
		if err != nil || link.ctx.Err() != nil {
			return
		}
		var command Command
		var result Result
		if err = decodeStrictly(data, &command); err == nil && command.Type != "decision" {
			err = invalid(`type must be "decision"`)
		}
		if err == nil {
			result, err = s.apply(x, command.ID, command.Body)
		}
		reply := Reply{Type: "reply", Ref: command.Ref, ID: command.ID, Status: http.StatusOK, Result: &result}
		if err != nil {
			failure := failureOf(err)
			reply.Status, reply.Result, reply.Error = failure.Status, nil, failure
		}
		if sendJSON(link, reply) != nil {
			return
		}
	}
}

type socketLink struct {
	ctx  context.Context
	conn *websocket.Conn
}

func (l socketLink) send(head, body, tail []byte) error {
	// A context that can end would cost more than the message. The reader's closes the connection.
	ctx := context.Background()
	defer time.AfterFunc(writeTimeout, func() { _ = l.conn.CloseNow() }).Stop()
	// Each part would be a frame, which costs more than copying a small message.
	if len(body) <= burstBytes {
		return l.conn.Write(ctx, websocket.MessageText, slices.Concat(head, body, tail))
	}
	message, err := l.conn.Writer(ctx, websocket.MessageText)
	if err != nil {
		return err
	}
	for _, part := range [][]byte{head, body, tail} {
		if _, err := message.Write(part); err != nil {
			return err
		}
	}
	return message.Close()
}

// ping does not wait for the answer, which a client sends only when it next reads.
func (l socketLink) ping() error {
	go func() {
		ctx, cancel := context.WithTimeout(l.ctx, PingInterval)
		defer cancel()
		if l.conn.Ping(ctx) != nil {
			_ = l.conn.CloseNow()
		}
	}()
	return nil
}

func (socketLink) flush() error { return nil }
