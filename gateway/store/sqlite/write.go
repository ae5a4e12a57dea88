package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/internal/packed"
)

const (
	rowsPerInsert = 32
	entryRow      = ",(?,CAST(? AS TEXT),?)"
)

// insertEntries is cut short for fewer rows. OR ROLLBACK spares SQLite a journal of the statement.
var insertEntries = "INSERT OR ROLLBACK INTO audit VALUES " + strings.Repeat(entryRow, rowsPerInsert)[1:]

var errClosed = errors.New("the store is closed")

// Commit implements [gateway.Store].
func (s *Store) Commit(_ context.Context, change gateway.Change) (int64, error) {
	if change.OnlyRecords() && !change.Sync && len(change.Records) > 0 {
		if seq, done := s.appendQuickly(change.Records); done {
			return seq, nil
		}
	}
	seq, err := s.commit(change)
	return seq, explained(err)
}

// appendQuickly leaves whatever goes wrong for [Store.commit] to mend or report.
func (s *Store) appendQuickly(records []gateway.Record) (seq int64, done bool) {
	if s.tail != nil {
		return s.tail.add(records)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || len(records) > rowsPerInsert {
		return 0, false
	}
	// One statement is its own transaction. If another process has appended since, the numbers clash.
	head, err := s.append(s.head, records)
	if err == nil {
		s.head = head
	}
	return head.Seq, err == nil
}

func (s *Store) commit(change gateway.Change) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return 0, errClosed
	}
	if change.Sync {
		if err := s.script("PRAGMA synchronous=FULL"); err != nil {
			return 0, err
		}
		defer func() { _ = s.script("PRAGMA synchronous=NORMAL") }() // at worst it stays slow
	}
	var head gateway.Entry
	var frames []byte
	err := s.transaction(func() (err error) {
		if err := s.apply(change); err != nil {
			return err
		}
		if err := s.readHead(); err != nil {
			return err
		}
		if frames, err = s.tailFrames(); err != nil {
			return err
		}
		if head, err = s.move(frames); err != nil {
			return err
		}
		head, err = s.append(head, change.Records)
		return err
	})
	if err != nil {
		return s.head.Seq, err
	}
	if s.head = head; s.tail != nil {
		s.tail.moved(frames, head.Seq)
	}
	return head.Seq, nil
}

// readHead never moves back, so entries deleted under a running gate leave a gap that shows.
func (s *Store) readHead() error {
	statement, err := s.statement("SELECT seq, hash FROM audit WHERE seq > ? ORDER BY seq DESC LIMIT 1")
	if err != nil {
		return err
	}
	if err := statement.QueryRow(s.head.Seq).Scan(&s.head.Seq, &s.head.Hash); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return nil
}

// append writes records after head, and returns the new one.
func (s *Store) append(head gateway.Entry, records []gateway.Record) (gateway.Entry, error) {
	entries, err := gateway.Chain(head, records)
	if err != nil {
		return head, err
	}
	return s.insert(head, entries)
}

func (s *Store) insert(head gateway.Entry, entries []gateway.Entry) (gateway.Entry, error) {
	for rows := range slices.Chunk(entries, rowsPerInsert) {
		args := make([]any, 0, 3*len(rows))
		for _, head = range rows {
			args = append(args, head.Seq, head.Body, head.Hash)
		}
		if _, err := s.exec(insertEntries[:len(insertEntries)-len(entryRow)*(rowsPerInsert-len(rows))], args...); err != nil {
			return head, err
		}
	}
	return head, nil
}

func (s *Store) apply(change gateway.Change) error {
	if change.Wipe {
		s.wipeSoon()
	}
	if change.Request != nil {
		if err := s.saveRequest(*change.Request); err != nil {
			return err
		}
	}
	for _, item := range change.Remove {
		if err := s.changeOne("DELETE FROM items WHERE kind = ? AND key = ? AND CAST(value AS BLOB) IS ?", item.Kind, item.Key, item.Value); err != nil {
			return err
		}
	}
	for _, item := range change.Add {
		if err := s.changeOne("INSERT OR IGNORE INTO items VALUES (?,?,?)", item.Kind, item.Key, item.Value); err != nil {
			return err
		}
	}
	for _, item := range change.Put {
		if _, err := s.exec("INSERT OR REPLACE INTO items VALUES (?,?,?)", item.Kind, item.Key, item.Value); err != nil {
			return err
		}
	}
	return s.trim(change)
}

func (s *Store) changeOne(query string, args ...any) error {
	changed, err := s.exec(query, args...)
	if err == nil && changed != 1 {
		return gateway.ErrConflict
	}
	return err
}

func (s *Store) saveRequest(req gateway.Request) error {
	p, err := packed.Pack(req)
	if err != nil {
		return err
	}
	query := "INSERT OR IGNORE INTO requests VALUES (?1, ?2, ?3)"
	if req.Version > 1 {
		query = "UPDATE requests SET version = ?2, data = ?3 WHERE id = ?1 AND version = ?2 - 1"
	}
	if err := s.changeOne(query, req.ID, req.Version, sql.Null[string]{V: string(p.Data), Valid: !req.Open()}); err != nil {
		return err
	}
	if req.InHistory() {
		if _, err := s.exec("INSERT INTO history VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET search = ?5 WHERE search != ?5",
			req.ResolvedAt.UnixNano(), req.ID, req.Call.Agent, string(req.Status), req.SearchText()); err != nil {
			return err
		}
	}
	if req.Open() {
		_, err := s.exec("INSERT OR REPLACE INTO open_requests VALUES (?,?,?,?)", req.ID, string(p.Data), p.Args, p.Edit)
		return err
	}
	dropped, err := s.exec("DELETE FROM open_requests WHERE id = ?", req.ID)
	if dropped > 0 {
		s.wipeSoon()
	}
	return err
}
