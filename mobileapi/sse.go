package mobileapi

import (
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
)

func (s *Server) stream(x *exchange) (any, error) {
	out, err := s.openStream(x)
	if err != nil {
		return nil, err
	}
	defer out.close()
	header := x.w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-cache, no-transform")
	header.Set("Connection", "keep-alive")
	header.Set("X-Accel-Buffering", "no")
	if events := (serverSentEvents{x.w}); events.write(": connected\n\n") == nil {
		out.run(events)
	}
	return nil, nil
}

type serverSentEvents struct{ w http.ResponseWriter }

func (e serverSentEvents) send(message any) error {
	if err := e.write("data: "); err != nil {
		return err
	}
	if err := json.MarshalWrite(e.w, message, encoding); err != nil {
		return err
	}
	return e.write("\n\n")
}

func (e serverSentEvents) ping() error { return e.write(": ping\n\n") }

func (e serverSentEvents) flush() error { return http.NewResponseController(e.w).Flush() }

func (e serverSentEvents) write(text string) error {
	_ = http.NewResponseController(e.w).SetWriteDeadline(time.Now().Add(writeTimeout)) // a writer without deadlines is in memory
	_, err := io.WriteString(e.w, text)
	return err
}
