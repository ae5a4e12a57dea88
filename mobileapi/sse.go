package mobileapi

import (
	"bufio"
	"net/http"
	"time"
)

// burstBytes is how much of a snapshot or a burst of events goes in one write.
const burstBytes = 32 << 10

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
	events := serverSentEvents{bufio.NewWriterSize(impatientWriter{x.w}, burstBytes)}
	_ = events.write(": connected\n\n")
	out.run(events)
	return nil, nil
}

// After a failure, every later write to the buffer fails too.
type serverSentEvents struct{ buffer *bufio.Writer }

func (e serverSentEvents) send(head, body, tail []byte) error {
	_ = e.write("data: ")
	for _, part := range [][]byte{head, body, tail} {
		_, _ = e.buffer.Write(part)
	}
	return e.write("\n\n")
}

func (e serverSentEvents) ping() error { return e.write(": ping\n\n") }

func (e serverSentEvents) flush() error { return e.buffer.Flush() }

func (e serverSentEvents) write(text string) error {
	_, err := e.buffer.WriteString(text)
	return err
}

// An impatientWriter sends at once, and fails if its client has stopped reading.
type impatientWriter struct{ w http.ResponseWriter }

func (i impatientWriter) Write(data []byte) (int, error) {
	control := http.NewResponseController(i.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // a writer without deadlines is in memory
	n, err := i.w.Write(data)
	if err == nil {
		err = control.Flush()
	}
	return n, err
}
