package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	sqlite3 "modernc.org/sqlite/lib"
)

// maxInspectedBytes keeps start-up quick. In a larger database, damage shows when it is read.
const maxInspectedBytes = 32 << 20

var (
	errDamaged = errors.New("the database is damaged; restore it from a backup, or move it and its -wal and -tail files away to start afresh")
	errForeign = errors.New("this is another program's database")
	errNewer   = errors.New("a newer Airlock wrote this database; upgrade Airlock")
)

// explained says what to do about an error that means damage.
func explained(err error) error {
	if !errors.Is(err, errDamaged) && (hasCode(err, sqlite3.SQLITE_NOTADB) || hasCode(err, sqlite3.SQLITE_CORRUPT)) {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return err
}

// inspect refuses a database that must not be written to. It opens it read-only,
// since merely closing a connection that can write folds the log into the file.
func inspect(ctx context.Context, path string, source url.URL) error {
	// In this order, because a new database is written before its log.
	log, logErr := os.Stat(path + "-wal")
	file, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case file.Size() == 0 && logErr == nil && log.Size() > 0:
		return fmt.Errorf("%w: it is empty, but its log is not", errDamaged) // SQLite would delete the log
	case file.Size() == 0:
		return nil
	}
	source.RawQuery += "&mode=ro"
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err = versionOf(ctx, db); err == nil && file.Size() <= maxInspectedBytes {
		var finding string
		if err = explained(db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&finding)); err == nil && finding != "ok" {
			err = fmt.Errorf("%w: %q", errDamaged, finding)
		}
	}
	if errors.Is(err, errDamaged) || errors.Is(err, errForeign) || errors.Is(err, errNewer) {
		return err
	}
	return nil // a writer may get past it, as by finishing a recovery
}
