package sqlite

import (
	"context"
	"errors"
	"iter"
	"os"
	"time"

	"github.com/airlock/airlock/gateway/store/internal/pages"
)

const (
	// longWAL is twice the size at which SQLite tries to start the write-ahead log over.
	longWAL = 8 << 20
	// readerPause is longer than it takes other readers to end their pages.
	readerPause = 50 * time.Millisecond
)

// Sync makes all commits so far survive a power cut. Later ones do not wait for it.
func (s *Store) Sync(context.Context) error {
	// A commit leaves the write-ahead log only through a checkpoint, which syncs.
	// SQLite holds no lock on this file that closing it could drop.
	log, err := os.OpenFile(s.walPath, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
}

// readPages is [pages.Read], with a pause whenever the write-ahead log is long and
// growing. It can start over only at a moment when no process is reading it.
func readPages[T any](walPath string, fetch func(size int) ([]T, bool, error)) iter.Seq2[T, error] {
	var seen int64
	return pages.Read(func(size int) ([]T, bool, error) {
		if log, err := os.Stat(walPath); err == nil {
			if seen > longWAL && log.Size() > seen {
				time.Sleep(readerPause)
			}
			seen = log.Size()
		}
		return fetch(size)
	})
}
