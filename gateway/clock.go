package gateway

import "time"

// now has no monotonic reading, so deadlines still pass while a laptop sleeps. Only tests replace it.
var now = func() time.Time { return time.Now().UTC().Round(0) }

// isOver reports whether what lasts from start to end has run out. A zero end never comes.
// A clock set back can at most double what it lasts: any further back, and it is over.
func isOver(start, end time.Time) bool {
	return !end.IsZero() && now().Sub(start).Abs() >= end.Sub(start)
}
