package sqlite

import (
	"context"
	"errors"
	"os"
)

// Sync makes all commits so far survive a power cut. Later ones do not wait for it.
func (s *Store) Sync(ctx context.Context) error {
	var path string
	if err := s.db.QueryRowContext(ctx, "SELECT file FROM pragma_database_list WHERE name = 'main'").Scan(&path); err != nil {
		return err
	}
	// A commit leaves the write-ahead log only through a checkpoint, which syncs.
	// SQLite holds no lock on this file that closing it could drop.
	log, err := os.OpenFile(path+"-wal", os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
}
