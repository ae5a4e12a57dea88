package agent

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
)

// A Sink keeps an agent's events. It must be safe for concurrent use. After a
// crash it may get an event a second time.
type Sink interface {
	Record(context.Context, Event) error
}

// A MemorySink keeps events in memory. The zero value is ready to use.
type MemorySink struct {
	mu     sync.Mutex // guards events
	events []Event
}

// Record implements [Sink].
func (s *MemorySink) Record(_ context.Context, event Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, event)
	return nil
}

// Events returns the events so far, oldest first.
func (s *MemorySink) Events() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.events)
}

// JSONLines returns a sink that writes each event as a line, in one Write, so
// that processes can share a file opened with [os.O_APPEND].
func JSONLines(w io.Writer) Sink { return &lineSink{w: w} }

type lineSink struct {
	mu   sync.Mutex // guards the rest
	w    io.Writer
	torn bool // a write stopped within a line
}

func (s *lineSink) Record(_ context.Context, event Event) error {
	encoded, err := json.Marshal(event, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	line := gateway.VisibleJSON(string(encoded)) + "\n"
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.torn {
		line = "\n" + line
	}
	n, err := io.WriteString(s.w, line)
	if n > 0 {
		s.torn = line[n-1] != '\n'
	}
	return err
}
