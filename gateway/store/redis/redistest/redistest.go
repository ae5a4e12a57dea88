// Package redistest runs a real redis-server for a test.
package redistest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// A Server is a redis-server on loopback, with the settings that the store needs.
type Server struct {
	// URL is what the store opens.
	URL string

	t       testing.TB
	address *net.TCPAddr
	dir     string
	process *exec.Cmd
}

// Start starts a server, which stops when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	s := &Server{URL: "redis://" + free.Addr().String(), t: t, address: free.Addr().(*net.TCPAddr), dir: t.TempDir()}
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// Kill ends the server without warning.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
		s.process = nil
	}
}

// Restart starts the server again, with its data, and waits until it answers.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	process := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", strconv.Itoa(s.address.Port),
		"--dir", s.dir, "--save", "", "--appendonly", "yes", "--appendfsync", "always")
	if err := process.Start(); err != nil {
		s.t.Fatalf("%v (make test installs it)", err)
	}
	s.process = process
	for deadline := time.Now().Add(time.Minute); !s.answers(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("redis-server did not start")
		}
	}
}

// Snapshot is the path of the file that the SAVE command writes.
func (s *Server) Snapshot() string { return filepath.Join(s.dir, "dump.rdb") }

// Restore starts the server again, with only the data of a snapshot.
func (s *Server) Restore(snapshot []byte) {
	s.t.Helper()
	s.Kill()
	s.dir = s.t.TempDir()
	s.t.Cleanup(s.Kill) // before that folder goes
	// With appendonly on Redis ignores dump.rdb, but this file may begin with a snapshot.
	if err := os.WriteFile(filepath.Join(s.dir, "appendonly.aof"), snapshot, 0o600); err != nil {
		s.t.Fatal(err)
	}
	s.Restart()
}

func (s *Server) answers() bool {
	conn, err := net.DialTCP("tcp", nil, s.address)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	_, _ = conn.Write([]byte("PING\r\n"))
	reply := make([]byte, 5)
	_, _ = conn.Read(reply)
	return string(reply) == "+PONG"
}
