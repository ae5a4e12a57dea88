// Package sqlite is the gate's embedded store: one SQLite file, which several
// processes may have open.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/airlock/airlock/gateway"
)

const busyTimeout = "busy_timeout=5000"

// A Store is a [gateway.Store] in a SQLite file.
type Store struct {
	db                *sql.DB // reads use any connection
	walPath, tailPath string
	tail              *tail // nil unless this store keeps it

	mu         sync.Mutex // guards the rest
	writer     *sql.Conn
	statements map[string]*sql.Stmt // prepared on writer
	head       gateway.Entry        // the last entry that this store has seen
	wipe       *time.Timer          // set while the files may hold dropped arguments
	wipeAsked  time.Time
	closed     bool
}

// Open opens the database at path, creating it, private to the user, if need be.
// It leaves a damaged file, or one from a newer version, as it is.
func Open(ctx context.Context, path string) (*Store, error) {
	s, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, explained(err))
	}
	return s, nil
}

func open(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite gives its other files the mode of this one. An existing file must not
	// be opened here: closing it would drop this process's SQLite locks.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	source := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"_pragma": {busyTimeout}}.Encode(),
	}
	if err := inspect(ctx, path, source); err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	db.SetConnMaxIdleTime(time.Minute)
	s := &Store{db: db, walPath: path + "-wal", tailPath: path + "-tail", statements: map[string]*sql.Stmt{}}
	if s.writer, err = db.Conn(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(err, s.writer.Close(), db.Close())
	}
	return s, nil
}

// Close closes the database. The last process to do so folds the write-ahead log into it.
func (s *Store) Close() error {
	if s.tail != nil {
		_ = s.emptyTail() // or whoever opens the database next will
		s.tail.file.Close()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	if s.wipe != nil {
		s.wipe.Stop()
		_ = s.wipeNow()
	}
	for _, statement := range s.statements {
		statement.Close()
	}
	return errors.Join(s.writer.Close(), s.db.Close())
}

// statement returns query, prepared once on the writing connection.
func (s *Store) statement(query string) (*sql.Stmt, error) {
	if statement := s.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := s.writer.PrepareContext(context.Background(), query)
	if err == nil {
		s.statements[query] = statement
	}
	return statement, err
}

// exec runs query on the writing connection and returns the number of rows changed.
func (s *Store) exec(query string, args ...any) (int64, error) {
	statement, err := s.statement(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// script runs SQL that must not be prepared ahead: a pragma acts when it is compiled.
func (s *Store) script(text string) error {
	_, err := s.writer.ExecContext(context.Background(), text)
	return err
}

func (s *Store) queryRow(query string, into ...any) error {
	return s.writer.QueryRowContext(context.Background(), query).Scan(into...)
}

func (s *Store) transaction(body func() error) error {
	if _, err := s.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	err := body()
	if err == nil {
		_, err = s.exec("COMMIT")
	}
	if err != nil {
		_ = s.script("ROLLBACK") // fails if SQLite has already rolled back
	}
	return err
}
