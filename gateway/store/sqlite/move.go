package sqlite

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/airlock/airlock/gateway"
)

// KeepTail has this store commit records to a file beside the database, which is far
// cheaper, and move them in a moment later. Every process that reads the log or
// changes anything else first moves what is there, so none can tell the difference.
//
// Only one store on a database may keep the tail at a time. Call it before any other method.
func (s *Store) KeepTail() error {
	if _, err := s.commit(gateway.Change{}); err != nil { // what a crash has left
		return explained(err)
	}
	moved, err := s.lastMoved()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(s.tailPath, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	s.tail = &tail{file: file, number: moved, seq: s.head.Seq, move: time.AfterFunc(time.Hour, func() { _ = s.emptyTail() })} // the next commit reports a failure
	s.tail.move.Stop()
	return nil
}

// emptyTail leaves the records where they are if the database cannot take them, as on a full disk.
func (s *Store) emptyTail() error {
	frames, err := s.tailFrames()
	if len(frames) > 0 {
		_, err = s.commit(gateway.Change{})
	}
	if err == nil {
		return nil
	}
	if s.tail != nil {
		s.tail.stick()
	}
	return fmt.Errorf("the newest records are still in %s: %w", s.tailPath, explained(err))
}

func (s *Store) tailFrames() ([]byte, error) {
	if s.tail != nil {
		return s.tail.waiting(), nil
	}
	frames, err := os.ReadFile(s.tailPath)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return frames, err
}

// move appends the frames that no process has yet, and returns the new head. It needs a transaction.
func (s *Store) move(frames []byte) (gateway.Entry, error) {
	if len(frames) == 0 {
		return s.head, nil
	}
	moved, err := s.lastMoved()
	if err != nil {
		return s.head, err
	}
	entries, last := entriesAfter(s.head, frames, moved)
	if last == 0 {
		return s.head, nil
	}
	if _, err := s.exec("INSERT OR REPLACE INTO items VALUES ('tail', 'moved', ?)", int64(last)); err != nil {
		return s.head, err
	}
	return s.insert(s.head, entries)
}

func (s *Store) lastMoved() (number uint64, err error) {
	err = s.queryRow("SELECT coalesce(max(CAST(value AS INTEGER)), 0) FROM items WHERE kind = 'tail'", &number)
	return number, err
}
