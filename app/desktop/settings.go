package desktop

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/app/atomicfile"
	"github.com/airlock/airlock/app/desktop/link"
)

type preferences struct {
	DoNotDisturb bool        `json:"doNotDisturb"`
	Remote       link.Remote `json:"remote,omitzero"`
	// LaunchAtLogin is kept by the OS.
	LaunchAtLogin bool `json:"-"`
}

// settings are the preferences and their file.
type settings struct {
	path string

	mu      sync.Mutex // guards the rest
	current preferences
	changed chan struct{} // closed when current is replaced
}

func loadSettings(path string) (*settings, error) {
	s := &settings{path: path, changed: make(chan struct{})}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &s.current)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read %s (delete it to start afresh): %w", path, err)
	}
	return s, nil
}

// get returns the preferences, and a channel that closes when they change.
func (s *settings) get() (preferences, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current, s.changed
}

// update changes nothing unless the change could be saved.
func (s *settings) update(change func(*preferences)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.current
	change(&next)
	data, err := json.Marshal(next)
	if err == nil {
		err = atomicfile.Replace(s.path, bytes.NewReader(data), nil)
	}
	if err != nil {
		return fmt.Errorf("save the settings: %w", err)
	}
	s.current = next
	close(s.changed)
	s.changed = make(chan struct{})
	return nil
}
