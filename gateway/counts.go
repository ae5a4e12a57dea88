package gateway

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// Counts say what a gate has done since it started, and what it holds now.
type Counts struct {
	// Records counts the audit records that this gate wrote, by their Event.
	Records map[string]uint64
	// Outcomes counts the records of [RecordFinished].
	Outcomes map[Outcome]uint64
	// Head is the number of the audit log's last entry, as of this gate's last write.
	Head int64
	// FailedWrites counts the commits that the store could not take.
	FailedWrites uint64

	// Decisions counts the decisions taken here, and Waited adds up how long their requests were pending.
	Decisions uint64
	Waited    time.Duration
	// DecidedWithin counts those that took no longer than each of a fixed set of times, shortest first.
	DecidedWithin []Bucket

	Pending int
	// OpenBytes is what counts against [MaxPendingBytes].
	OpenBytes int
}

// A Bucket is one step of a cumulative histogram.
type Bucket struct {
	Limit time.Duration
	Count uint64
}

// Counts returns the current counts. It does not read the store.
func (g *Gate) Counts() Counts {
	counts := g.journal.tally.copy()
	g.queue.mu.Lock()
	defer g.queue.mu.Unlock()
	counts.Pending, counts.OpenBytes = g.queue.pending, g.queue.bytes
	return counts
}

type tally struct {
	mu     sync.Mutex // guards counts
	counts Counts
}

func newTally(head int64) *tally {
	t := &tally{counts: Counts{Records: map[string]uint64{}, Outcomes: map[Outcome]uint64{}, Head: head}}
	for _, seconds := range []time.Duration{1, 2, 5, 10, 30, 60, 120, 300, 900, 3600} {
		t.counts.DecidedWithin = append(t.counts.DecidedWithin, Bucket{Limit: seconds * time.Second})
	}
	return t
}

func (t *tally) copy() Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.counts
	c.Records, c.Outcomes, c.DecidedWithin = maps.Clone(c.Records), maps.Clone(c.Outcomes), slices.Clone(c.DecidedWithin)
	return c
}

// commit counts what came of one [Store.Commit].
func (t *tally) commit(records []Record, head int64, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		if !errors.Is(err, ErrConflict) {
			t.counts.FailedWrites++
		}
		return
	}
	t.counts.Head = head
	for i := range records {
		t.counts.Records[records[i].Event]++
		if records[i].Event == RecordFinished {
			t.counts.Outcomes[records[i].Outcome]++
		}
	}
}

func (t *tally) decision(req *Request) {
	waited := max(req.ResolvedAt.Sub(req.CreatedAt), 0) // the clock may have been set back
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.Decisions++
	t.counts.Waited += waited
	for i, bucket := range t.counts.DecidedWithin {
		if waited <= bucket.Limit {
			t.counts.DecidedWithin[i].Count++
		}
	}
}
