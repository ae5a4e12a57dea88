package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// applicationID marks the file as Airlock's: "Airl".
const applicationID = 0x4169726c

// migrations[n] takes the schema from version n to n+1. A released one never changes.
var migrations = []string{`
CREATE TABLE audit (
	seq  INTEGER PRIMARY KEY,
	body TEXT NOT NULL,
	hash BLOB NOT NULL
);

CREATE TABLE requests (
	id      TEXT PRIMARY KEY,
	version INTEGER NOT NULL,
	data    TEXT -- null while the request is open
);

-- All that a search of resolved requests reads, in the order in which it reads it.
CREATE TABLE history (
	resolved_at INTEGER NOT NULL, -- Unix nanoseconds
	id          TEXT NOT NULL,
	agent       TEXT NOT NULL,
	status      TEXT NOT NULL,
	search      TEXT NOT NULL,
	PRIMARY KEY (resolved_at, id)
) WITHOUT ROWID;
CREATE INDEX history_by_agent ON history (agent, resolved_at, id);
CREATE INDEX history_by_status ON history (status, resolved_at, id);
CREATE INDEX history_by_both ON history (agent, status, resolved_at, id);

-- True arguments stay in a table of their own, so that no lasting page ever held them.
CREATE TABLE open_requests (
	id   TEXT PRIMARY KEY,
	data TEXT NOT NULL,
	args BLOB,
	edit BLOB
);

CREATE TABLE items (
	kind  TEXT NOT NULL,
	key   TEXT NOT NULL,
	value BLOB,
	PRIMARY KEY (kind, key)
);
`}

func (s *Store) prepare() error {
	version, err := versionOf(context.Background(), s.writer)
	if err != nil {
		return err
	}
	if err := s.enterWAL(); err != nil {
		return err
	}
	// fullfsync makes macOS really reach the disk.
	if err := s.script(fmt.Sprint("PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; PRAGMA fullfsync=ON; PRAGMA journal_size_limit=", longWAL)); err != nil {
		return err
	}
	if version < len(migrations) {
		if err := s.transaction(s.migrate); err != nil {
			return err
		}
	}
	return s.readHead()
}

// enterWAL retries because SQLite does not wait for this lock, which another
// process may hold while it opens the same new file.
func (s *Store) enterWAL() (err error) {
	for range 250 {
		if err = s.script("PRAGMA journal_mode=WAL"); !hasCode(err, sqlite3.SQLITE_BUSY) {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return err
}

// A rowReader is a database or one of its connections.
type rowReader interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func versionOf(ctx context.Context, db rowReader) (int, error) {
	var id, version, tables int
	err := db.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &tables)
	switch {
	case err != nil:
		return 0, explained(err)
	case id != applicationID && tables > 0:
		return 0, errForeign
	case version > len(migrations):
		return 0, fmt.Errorf("%w (its schema is %d, and this one knows %d)", errNewer, version, len(migrations))
	}
	return version, nil
}

func (s *Store) migrate() error {
	version, err := versionOf(context.Background(), s.writer) // again, now that no other process can change it
	if err != nil {
		return err
	}
	for _, migration := range migrations[version:] {
		if err := s.script(migration); err != nil {
			return err
		}
	}
	return s.script(fmt.Sprintf("PRAGMA application_id=%d; PRAGMA user_version=%d", applicationID, len(migrations)))
}

func hasCode(err error, code int) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == code
}
