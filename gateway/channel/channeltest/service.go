package channeltest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
)

// A Post is a message that a stand-in accepted.
type Post struct {
	// Text is all that people see, an attachment included.
	Text string
	// Buttons are the values of its buttons.
	Buttons []string
}

// A Service is what the stand-ins share.
type Service struct {
	*httptest.Server

	mu      sync.Mutex // guards the rest, and the fields of the stand-in around it
	posts   []Post
	faults  []string
	failure func(http.ResponseWriter, *http.Request)
	last    time.Time // of the last call that counts against the rate limit
}

func (s *Service) start(handler http.Handler) {
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		failure := s.failure
		s.mu.Unlock()
		if failure != nil {
			failure(w, r)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
}

// Close stops the service, whatever is connected to it.
func (s *Service) Close() {
	s.CloseClientConnections()
	s.Server.Close()
}

// Fail makes failure answer every call. Nil ends the outage.
func (s *Service) Fail(failure func(http.ResponseWriter, *http.Request)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = failure
}

// BadGateway is an outage whose error page repeats the address, as a proxy's does.
func BadGateway(w http.ResponseWriter, r *http.Request) {
	http.Error(w, "could not forward "+r.URL.Path, http.StatusBadGateway)
}

// Posts returns the messages as they stand, oldest first.
func (s *Service) Posts() []Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posts)
}

// Transcript returns the text of all the messages.
func (s *Service) Transcript() string {
	var text strings.Builder
	for _, post := range s.Posts() {
		text.WriteString(post.Text + "\n")
	}
	return text.String()
}

// Faults returns an error if any call broke one of the service's limits.
func (s *Service) Faults() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.faults == nil {
		return nil
	}
	return fmt.Errorf("the service's limits were broken: %q", s.faults)
}

// tooSoon needs s.mu held.
func (s *Service) tooSoon(interval time.Duration) bool {
	if time.Since(s.last) < interval {
		return true
	}
	s.last = time.Now()
	return false
}

func characters(text string) int { return len(utf16.Encode([]rune(text))) }
