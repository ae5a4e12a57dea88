// Package host is what the app asks of the OS beside its window, tray and
// notifications: one instance, launch at login, the login shell's PATH, and no sleep.
package host

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/fsnotify/fsnotify"
	"github.com/gofrs/flock"
)

const knockFile = "knock"

// ErrRunning means that another instance has the folder.
var ErrRunning = errors.New("the app is already running")

// An Instance is the one app that runs for a folder.
type Instance struct {
	// Knocks receives when a later instance calls [Knock].
	Knocks <-chan struct{}

	lock    *flock.Flock
	watcher *fsnotify.Watcher
}

// Claim makes this process the instance for dir, or returns [ErrRunning].
func Claim(dir string) (*Instance, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	knocks := make(chan struct{}, 1)
	instance := &Instance{Knocks: knocks, lock: flock.New(filepath.Join(dir, "lock")), watcher: watcher}
	locked := false
	if err = watcher.Add(dir); err == nil {
		locked, err = instance.lock.TryLock()
	}
	if !locked {
		instance.Release()
		return nil, cmp.Or(err, ErrRunning)
	}
	go instance.watch(knocks)
	return instance, nil
}

func (i *Instance) watch(knocks chan<- struct{}) {
	for {
		select {
		case <-i.watcher.Errors: //nolint:errcheck // at worst a knock is lost, but the watcher stalls unless this is read
		case event, ok := <-i.watcher.Events:
			if !ok {
				return
			}
			if filepath.Base(event.Name) == knockFile && event.Has(fsnotify.Create|fsnotify.Write) {
				select {
				case knocks <- struct{}{}:
				default:
				}
			}
		}
	}
}

// Release lets another instance start.
func (i *Instance) Release() {
	i.watcher.Close()
	i.lock.Close()
}

// Knock asks the instance that has dir to show itself.
func Knock(dir string) error {
	return os.WriteFile(filepath.Join(dir, knockFile), []byte("\n"), 0o600)
}
