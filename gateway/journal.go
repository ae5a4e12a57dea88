package gateway

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"
)

// outcomeDelay is how long an outcome waits for a commit to join.
const outcomeDelay = 50 * time.Millisecond

// A journal is the gate's only way to write. Calls that arrive together share a
// commit, and whoever has the turn writes for all, so a lone call is handed to
// no other goroutine.
type journal struct {
	store   Store
	tally   *tally
	turn    chan struct{} // full while someone writes; guards lease and writing
	lease   leaseKeeper
	writing []Record // reused by each commit

	mu       sync.Mutex // guards the rest
	next     *batch
	spare    []Record // a written batch's, for the next
	outcomes []Record
	flush    *time.Timer
}

type batch struct {
	records []Record
	done    chan struct{}
	err     error
}

func newJournal(store Store, lease leaseKeeper) *journal {
	j := &journal{
		store: store,
		tally: newTally(lease.head),
		turn:  make(chan struct{}, 1),
		lease: lease,
	}
	j.flush = time.AfterFunc(outcomeDelay, func() { _ = j.commit(Change{}) })
	j.flush.Stop()
	return j
}

// append returns once the record is committed.
func (j *journal) append(record Record) error {
	j.mu.Lock()
	if j.takeIdleTurn() {
		j.mu.Unlock()
		defer func() { <-j.turn }()
		return j.write(Change{}, record)
	}
	if j.next == nil {
		j.next = &batch{records: j.spare, done: make(chan struct{})}
		j.spare = nil
	}
	mine := j.next
	mine.records = append(mine.records, record)
	j.mu.Unlock()

	select {
	case <-mine.done:
	case j.turn <- struct{}{}:
		// A commit never blocks its thread, so on few cores nobody would get to join it.
		if j.busy(mine) {
			runtime.Gosched()
		}
		j.mu.Lock()
		unwritten := j.next == mine
		if unwritten {
			j.next = nil
		}
		j.mu.Unlock()
		if unwritten {
			mine.err = j.write(Change{}, mine.records...)
			close(mine.done)
			clear(mine.records)
			j.mu.Lock()
			j.spare = mine.records[:0]
			j.mu.Unlock()
		}
		<-j.turn
	}
	return mine.err
}

// takeIdleTurn takes the turn if no other call is under way, so that a lone one
// needs no batch. The caller holds j.mu.
func (j *journal) takeIdleTurn() bool {
	select {
	case j.turn <- struct{}{}:
		if j.next == nil && !j.othersUnderWay() {
			return true
		}
		<-j.turn
	default:
	}
	return false
}

// othersUnderWay needs the turn and j.mu.
func (j *journal) othersUnderWay() bool {
	return len(j.lease.running) > len(j.outcomes) || len(j.outcomes) > 1
}

// busy reports whether mine is still open and other calls are under way. The caller has the turn.
func (j *journal) busy(mine *batch) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.next == mine && j.othersUnderWay()
}

// appendOutcome returns at once. If the record is lost, the lease marks the call unknown.
func (j *journal) appendOutcome(record Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.outcomes) == 0 {
		j.flush.Reset(outcomeDelay)
	}
	j.outcomes = append(j.outcomes, record)
}

// commit writes a change in a transaction of its own. The empty change writes
// the waiting outcomes, and renews the lease if that is due.
func (j *journal) commit(change Change) error {
	j.turn <- struct{}{}
	defer func() { <-j.turn }()
	return j.write(change)
}

func (j *journal) write(change Change, records ...Record) error {
	j.mu.Lock()
	j.writing = append(append(append(j.writing[:0], j.outcomes...), change.Records...), records...)
	outcomes := j.writing[:len(j.outcomes)]
	j.outcomes = j.outcomes[:0]
	j.mu.Unlock()
	defer clear(j.writing)

	change.Records = j.writing
	renewed := j.lease.renew(&change)
	if len(change.Records) == 0 && change.OnlyRecords() {
		return nil
	}
	// A commit serves many callers, so none of their contexts may cut it short.
	head, err := j.store.Commit(context.Background(), change)
	j.tally.commit(change.Records, head, err)
	if err != nil {
		j.mu.Lock()
		j.outcomes = slices.Concat(outcomes, j.outcomes)
		if len(outcomes) > 0 && errors.Is(err, ErrConflict) {
			j.flush.Reset(outcomeDelay)
		}
		j.mu.Unlock()
		return err
	}
	j.lease.committed(change.Records, head, renewed)
	return nil
}
