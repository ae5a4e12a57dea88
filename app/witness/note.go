package witness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/airlock/airlock/app/atomicfile"
	"github.com/airlock/airlock/gateway"
)

// A Note is what the file holds. It is zero if there is no file.
type Note struct {
	Head gateway.Head `json:"head,omitzero"`
	At   time.Time    `json:"at,omitzero"`
	// Trimmed is the last entry that this gate has let go, or is about to.
	Trimmed int64 `json:"trimmed,omitzero"`
	// Accepted is where checks begin, if a person accepted a break in the chain.
	Accepted gateway.Head `json:"accepted,omitzero"`
	// Problem is what a gate found wrong with the log.
	Problem string `json:"problem,omitzero"`
}

func problemOf(broken error) string {
	return strings.TrimPrefix(broken.Error(), gateway.ErrBroken.Error()+": ")
}

func (w Witness) read() (note Note, err error) {
	data, err := os.ReadFile(w.Path)
	if errors.Is(err, os.ErrNotExist) {
		return note, nil
	}
	if err == nil && json.Unmarshal(data, &note) != nil {
		return Note{}, fmt.Errorf("%w: its head file, %s, is damaged", gateway.ErrBroken, w.Path)
	}
	return note, err
}

func (w Witness) write(note Note) error {
	data, err := json.Marshal(note)
	if err != nil {
		return err
	}
	if err := atomicfile.Replace(w.Path, bytes.NewReader(append(data, '\n')), nil); err != nil {
		return err
	}
	// After a power cut, an older file would not know of a trim.
	folder, err := os.Open(filepath.Dir(w.Path))
	if err != nil {
		return err
	}
	_ = folder.Sync() // Windows cannot sync a folder
	return folder.Close()
}

func (w Witness) locked(ctx context.Context, change func() error) error {
	lock := flock.New(filepath.Join(filepath.Dir(w.Path), "audit.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return change()
}
