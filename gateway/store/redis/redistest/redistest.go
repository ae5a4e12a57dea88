// Package redistest runs a real redis-server for a test.
package redistest

import (
	"net"
	"os/exec"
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
