package gateway

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// StartKind is that of the item that holds [LogStart]. It moves with each step of
// a trim, so the chain can be checked in between.
const StartKind = "log-start"

// A step of a trim is one commit, which calls may have to wait for.
const (
	stepBytes    = 128 << 10
	stepRequests = 16
)

// LogStart returns the head of the entries that have been trimmed, or zero.
func LogStart(ctx context.Context, store Store) (start Head, err error) {
	item, err := store.Item(ctx, StartKind, StartKind)
	if errors.Is(err, ErrNotFound) {
		return start, nil
	}
	if err == nil && start.UnmarshalText(item.Value) != nil {
		err = broken("its start is damaged")
	}
	return start, err
}

func startItem(start Head) Item {
	return Item{Kind: StartKind, Key: StartKind, Value: []byte(start.String())}
}

func trimRecord(through int64) Record {
	number := strconv.FormatInt(through, 10)
	return Record{Time: now(), Event: RecordTrimmed, ID: number, Reason: "the entries up to " + number + " are no longer kept"}
}

// trimsThrough is zero for an entry that records no trim.
func (e Entry) trimsThrough() int64 {
	if e.Event() != RecordTrimmed {
		return 0
	}
	through, _ := strconv.ParseInt(e.ID(), 10, 64)
	return through
}

// Trim records in the log that the entries up to a number go, and then deletes
// them, with the requests that ended in them. [Expired] gives that number. Gates
// can use the store meanwhile, and a trim that is cut off leaves the log whole.
func Trim(ctx context.Context, store Store, through int64) error {
	start, err := LogStart(ctx, store)
	if err != nil || start.Seq >= through {
		return err
	}
	seq, err := store.Commit(ctx, Change{Records: []Record{trimRecord(through)}})
	for through = min(through, seq-1); err == nil && start.Seq < through; {
		start, err = trimStep(ctx, store, start, through)
	}
	if errors.Is(err, ErrConflict) {
		return nil // another gate is at it
	}
	return err
}

// trimStep returns the new start.
func trimStep(ctx context.Context, store Store, start Head, through int64) (Head, error) {
	var change Change
	next, size := start, 0
	for entry, err := range store.Log(ctx, LogQuery{After: start.Seq, Before: through + 1}) {
		if err != nil {
			return start, err
		}
		if req, err := requestEndedIn(ctx, store, entry); err == nil {
			change.Forget = append(change.Forget, req)
		} else if !errors.Is(err, ErrNotFound) {
			return start, err
		}
		if next, size = entry.Head(), size+len(entry.Body); size >= stepBytes || len(change.Forget) == stepRequests {
			break
		}
	}
	if next == start {
		return start, fmt.Errorf("the entries up to %d have gone: %w", through, ErrConflict)
	}
	change.DropThrough, change.Add = next.Seq, []Item{startItem(next)}
	if start.Seq > 0 {
		change.Remove, change.Put, change.Add = []Item{startItem(start)}, change.Add, nil
	}
	_, err := store.Commit(ctx, change)
	return next, errors.Join(err, ctx.Err())
}

// requestEndedIn returns [ErrNotFound] for an entry that ends no stored request.
func requestEndedIn(ctx context.Context, store Store, entry Entry) (Request, error) {
	switch entry.Event() {
	case RecordFinished, string(Denied), string(TimedOut), string(Cancelled):
	default:
		return Request{}, ErrNotFound
	}
	req, err := store.Request(ctx, entry.ID())
	// An idempotency key that is used again gives a later request the same id.
	const clockSkew = time.Hour
	if err == nil && (!req.ended() || req.CreatedAt.Sub(entry.Time()) > clockSkew) {
		err = ErrNotFound
	}
	return req, err
}
