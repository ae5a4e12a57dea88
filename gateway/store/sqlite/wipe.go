package sqlite

import (
	"errors"
	"time"
)

// A wipe holds up other writes for several syncs, so it waits for a lull of wipeDelay
// in the requests that end, but no longer than longestWipeDelay.
const (
	wipeDelay        = 250 * time.Millisecond
	longestWipeDelay = 3 * time.Second
)

// wipeSoon arranges for dropped arguments to leave the files. secure_delete
// zeroes them in the database, but the write-ahead log keeps the old pages.
// The caller holds s.mu.
func (s *Store) wipeSoon() {
	if s.wipe != nil {
		if time.Since(s.wipeAsked) < longestWipeDelay-wipeDelay && s.wipe.Stop() {
			s.wipe.Reset(wipeDelay)
		}
		return
	}
	s.wipeAsked = time.Now()
	s.wipe = time.AfterFunc(wipeDelay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.wipe = nil
		if !s.closed && s.wipeNow() != nil {
			s.wipeSoon()
		}
	})
}

func (s *Store) wipeNow() error {
	// Pages that SQLite has rebalanced can keep stale copies of rows. Emptying a
	// table outright zeroes them.
	err := s.transaction(func() error {
		var inUse bool
		if err := s.queryRow("SELECT EXISTS (SELECT 1 FROM open_requests)", &inUse); err != nil || inUse {
			return err
		}
		return s.script("DELETE FROM open_requests")
	})
	if err != nil {
		return err
	}
	// Waiting for a reader here would hold up every call.
	if err := s.script("PRAGMA busy_timeout=0"); err != nil {
		return err
	}
	var busy, frames, moved int
	err = s.queryRow("PRAGMA wal_checkpoint(TRUNCATE)", &busy, &frames, &moved)
	if busy != 0 {
		err = errors.New("a reader is using the write-ahead log")
	}
	return errors.Join(err, s.script("PRAGMA "+busyTimeout))
}
