package mobileapi

import (
	"crypto/rand"
	"slices"
	"time"

	"github.com/airlock/airlock/gateway/token"
)

const maxActivity = 200

// Announce tells approvers of something other than a request. It returns the activity
// with its id and time set.
func (s *Server) Announce(activity Activity) Activity {
	activity.ID, activity.CreatedAt = rand.Text(), Time{time.Now()}
	if s.config.Phone.Announce != nil {
		s.config.Phone.Announce(activity)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.activity = append(s.activity[max(len(s.activity)+1-maxActivity, 0):], activity)
	s.broadcast(Message{Type: "activity", Event: &activity})
	return activity
}

// Changed tells approvers that a topic of [Message] is worth fetching again.
func (s *Server) Changed(topic string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.broadcast(Message{Type: "changed", Topic: topic})
}

// broadcast needs s.mu held.
func (s *Server) broadcast(message Message) {
	for stream := range s.streams {
		select {
		case stream.notices <- message:
		default:
			stream.cancel()
		}
	}
}

func (s *Server) endStreamsOf(t token.Token) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for stream := range s.streams {
		if stream.tokenHash == t.Hash {
			stream.cancel()
		}
	}
}

func (s *Server) activities(*exchange) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	events := slices.Clone(s.activity)
	slices.Reverse(events)
	return Activities{Events: events}, nil
}
