package home

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
)

const gateLock = "gate.lock"

// A Gate describes the process that has a home, as gate.json does.
type Gate struct {
	PID     int    `json:"pid"`
	Program string `json:"program"`
	// ConfigPath is absolute.
	ConfigPath string `json:"configPath"`
	// SharesStore reports that it keeps its state in Redis, and not in the home.
	SharesStore bool `json:"sharesStore"`
	// The URLs are empty until the gate listens, and for a listener that is off.
	AgentURL      string `json:"agentUrl"`
	DashboardURL  string `json:"dashboardUrl"`
	ManagementURL string `json:"managementUrl"`
}

// A BusyError says that another gate has the home.
type BusyError struct {
	Dir  string
	Gate Gate // zero if it has only just started
}

func (e *BusyError) Error() string {
	if e.Gate.PID == 0 {
		return "another gate is starting in " + e.Dir
	}
	return fmt.Sprintf("another gate already has %s: %s (process %d), with the config %s; stop it, or set another AIRLOCK_HOME",
		e.Dir, e.Gate.Program, e.Gate.PID, e.Gate.ConfigPath)
}

// A Lock is the right to run the home's gate. It ends with its process.
type Lock struct {
	home  Home
	file  *flock.Flock
	gate  Gate
	extra []string // folders made for sockets
}

// Lock takes the home for a gate with the given config, or returns a [*BusyError].
func (h Home) Lock(configPath string) (*Lock, error) {
	if err := h.Create(); err != nil {
		return nil, err
	}
	lock := &Lock{home: h, file: flock.New(h.path(gateLock))}
	if locked, err := lock.file.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		holder, _ := h.describeGate()
		return nil, &BusyError{Dir: h.Dir, Gate: holder}
	}
	lock.gate = Gate{PID: os.Getpid(), Program: filepath.Base(os.Args[0]), ConfigPath: configPath}
	if err := lock.Announce(func(*Gate) {}); err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	return lock, nil
}

// Announce writes the gate down, after describe has added to it.
func (l *Lock) Announce(describe func(*Gate)) error {
	describe(&l.gate)
	data, err := json.Marshal(l.gate)
	if err != nil {
		return err
	}
	path := l.home.path("gate.json")
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Release gives the home up.
func (l *Lock) Release() error {
	for _, dir := range l.extra {
		os.RemoveAll(dir)
	}
	os.Remove(l.home.path("gate.json"))
	return l.file.Unlock()
}

func (h Home) describeGate() (gate Gate, err error) {
	data, err := os.ReadFile(h.path("gate.json"))
	if err != nil {
		return gate, err
	}
	return gate, json.Unmarshal(data, &gate)
}

// Running returns the home's gate, if one is listening.
func (h Home) Running() (Gate, bool) {
	// Trying the lock instead could turn away a gate that is starting.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	conn, err := h.dial(ctx, AgentSocket)
	if err != nil {
		return Gate{}, false
	}
	conn.Close()
	gate, err := h.describeGate()
	return gate, err == nil && gate.AgentURL != ""
}
