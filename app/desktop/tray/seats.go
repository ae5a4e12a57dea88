package tray

import (
	"slices"
	"time"

	"github.com/airlock/airlock/app/desktop/link"
)

const (
	seatCount = 8
	// vacancy is how long a line stays hidden between two requests, so that an
	// open submenu closes instead of turning into the next request's.
	vacancy = 2 * time.Second
)

// A Planner makes one tray's views. It remembers which line each request has.
type Planner struct {
	seats [seatCount]struct {
		id    string
		freed time.Time
	}
}

// seat returns the request on each line, or nil. A request keeps its line until it ends.
func (p *Planner) seat(pending []*link.Request, now time.Time) []*link.Request {
	seated := make([]*link.Request, seatCount)
	last := -1
	for i := range p.seats {
		seat := &p.seats[i]
		if found := slices.IndexFunc(pending, func(request *link.Request) bool { return request.ID == seat.id }); found >= 0 {
			seated[i], last = pending[found], i
		} else if seat.id != "" {
			seat.id, seat.freed = "", now
		}
	}
	// Newcomers go below the others while there is room there.
	for step := range seatCount {
		i := (last + 1 + step) % seatCount
		if seated[i] != nil || now.Sub(p.seats[i].freed) < vacancy {
			continue
		}
		next := slices.IndexFunc(pending, func(request *link.Request) bool { return !slices.Contains(seated, request) })
		if next < 0 {
			break
		}
		seated[i], p.seats[i].id = pending[next], pending[next].ID
	}
	return seated
}
