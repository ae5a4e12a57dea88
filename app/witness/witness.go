// Package witness keeps the head of the audit log in a file outside the store,
// which shows up a log that has been cut short or made again.
package witness

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/outline"
)

// What the audit log says of itself.
const (
	recordBroken   = "log_broken"
	recordAccepted = "log_accepted"
)

// soonestTrim is the least time after which a gate trims what was once the newest entry.
const soonestTrim = 12 * time.Hour

// A Store can make its commits durable.
type Store interface {
	gateway.Store
	Sync(context.Context) error
}

// A Witness is one store's head file. Several processes may use it at once. Its
// errors wrap [gateway.ErrBroken] when the log is at fault.
type Witness struct {
	Store Store
	Path  string
	// Shared says that other gates, with files of their own, may trim the log.
	Shared bool
}

// A Report is what [Witness.Verify] has checked.
type Report struct {
	Note
	// Start is the last entry trimmed, and Last the last that is sound.
	Start, Last gateway.Head
}

// Verify checks the whole log against the file and the given heads, and changes nothing.
func (w Witness) Verify(ctx context.Context, heads ...gateway.Head) (Report, error) {
	report, err := w.checkStart(ctx)
	if err != nil {
		return report, err
	}
	last, err := gateway.VerifyAfter(ctx, w.Store, report.Accepted, append(heads, report.Head)...)
	if report.Last = last.Head(); err != nil {
		return report, err
	}
	for _, head := range heads {
		if head.Seq < max(report.Start.Seq, report.Accepted.Seq) {
			return report, fmt.Errorf("the log can be checked only from entry %d on, so the head at entry %d proves nothing; give a later one",
				max(report.Start.Seq, report.Accepted.Seq), head.Seq)
		}
	}
	return report, nil
}

// checkStart reads the file, and checks that nothing has gone from the log's start unforeseen.
func (w Witness) checkStart(ctx context.Context) (r Report, err error) {
	// In this order, a trim that is under way cannot seem to have gone too far.
	var first gateway.Entry
	for first, err = range w.Store.Log(ctx, gateway.LogQuery{}) {
		break
	}
	if err == nil {
		r.Start, err = gateway.LogStart(ctx, w.Store)
	}
	note, unread := w.read()
	switch r.Note = note; {
	case err != nil || unread != nil:
		return r, errors.Join(err, unread)
	case r.Problem != "":
		return r, fmt.Errorf("%w: %s", gateway.ErrBroken, r.Problem)
	case first.Seq > r.Start.Seq+1 && r.Accepted.Seq <= r.Start.Seq:
		return r, fmt.Errorf("%w: entry %d is missing", gateway.ErrBroken, r.Start.Seq+1)
	case r.Head.Seq == 0:
	case !w.Shared && r.Start.Seq > r.Trimmed, r.Start.Seq > r.Head.Seq && time.Since(r.At) < soonestTrim:
		return r, fmt.Errorf("%w: the entries up to %d have gone, and this gate did not trim them", gateway.ErrBroken, r.Start.Seq)
	}
	return r, nil
}

// Record checks what the log has gained, and moves the file's head to its end. A
// broken log is noted in the file instead, and stays so until [Witness.Accept].
func (w Witness) Record(ctx context.Context) (head gateway.Head, err error) {
	err = w.locked(ctx, func() error {
		head, err = w.advance(ctx, 0)
		return w.noteBreak(ctx, err)
	})
	return head, err
}

func (w Witness) advance(ctx context.Context, trimming int64) (gateway.Head, error) {
	r, err := w.checkStart(ctx)
	if err != nil {
		return r.Head, err
	}
	last, err := gateway.VerifyAfter(ctx, w.Store, r.Head)
	if err != nil || last.Head() == r.Head && trimming == 0 {
		return r.Head, err
	}
	r.Head, r.Trimmed = last.Head(), max(r.Trimmed, r.Start.Seq, trimming)
	return r.Head, w.vouch(ctx, r.Note)
}

// vouch never writes down a head that a power cut could take from the store.
func (w Witness) vouch(ctx context.Context, note Note) error {
	if err := w.Store.Sync(ctx); err != nil {
		return fmt.Errorf("sync the store: %w", err)
	}
	note.At = time.Now().UTC()
	return w.write(note)
}

// noteBreak returns found. If that is a break not seen before, it puts it in the file and the log.
func (w Witness) noteBreak(ctx context.Context, found error) error {
	note, err := w.read()
	if !errors.Is(found, gateway.ErrBroken) || err != nil || note.Problem != "" {
		return found
	}
	note.Problem = problemOf(found)
	return errors.Join(found, w.write(note), w.commit(ctx, gateway.Record{Event: recordBroken, Reason: note.Problem}))
}

// Trim deletes what is older than keep, unless the log is broken: the evidence would go too.
func (w Witness) Trim(ctx context.Context, keep time.Duration) error {
	through, err := gateway.Expired(ctx, w.Store, keep)
	if through == 0 || err != nil {
		return err
	}
	_, unsound := w.Verify(ctx)
	err = w.locked(ctx, func() error {
		if unsound == nil {
			_, unsound = w.advance(ctx, through)
		}
		return w.noteBreak(ctx, unsound)
	})
	if err != nil {
		return err
	}
	return gateway.Trim(ctx, w.Store, through)
}

// Accept takes a broken log as it now is, and records in it who did so and what was
// wrong. It returns that problem, and does nothing if there is none.
func (w Witness) Accept(ctx context.Context, by gateway.Approver) (problem string, err error) {
	err = w.locked(ctx, func() error {
		r, err := w.Verify(ctx)
		if !errors.Is(err, gateway.ErrBroken) {
			return err
		}
		problem = problemOf(err)
		reason := problem
		if r.Head.Seq > 0 {
			reason += "; the head was " + r.Head.String()
		}
		if err := w.commit(ctx, gateway.Record{Event: recordAccepted, By: by, Reason: reason}); err != nil {
			return err
		}
		return w.startOver(ctx)
	})
	return problem, err
}

func (w Witness) startOver(ctx context.Context) error {
	if err := w.forget(ctx, outline.Kind); err != nil { // it may be of entries that have gone
		return err
	}
	last, err := gateway.LastEntry(ctx, w.Store)
	if err != nil {
		return err
	}
	// A backup is whole in itself, and all of it can still be checked.
	if _, err = gateway.Verify(ctx, w.Store); err == nil {
		start, err := gateway.LogStart(ctx, w.Store)
		if err != nil {
			return err
		}
		return w.vouch(ctx, Note{Head: last.Head(), Trimmed: start.Seq})
	}
	if !errors.Is(err, gateway.ErrBroken) {
		return err
	}
	if err := w.forget(ctx, gateway.StartKind); err != nil { // it may be what is wrong
		return err
	}
	return w.vouch(ctx, Note{Head: last.Head(), Accepted: last.Head()})
}

func (w Witness) forget(ctx context.Context, kind string) error {
	items, err := w.Store.Items(ctx, kind)
	if err == nil {
		_, err = w.Store.Commit(ctx, gateway.Change{Remove: items})
	}
	return err
}

func (w Witness) commit(ctx context.Context, record gateway.Record) error {
	record.Time = time.Now().UTC()
	_, err := w.Store.Commit(ctx, gateway.Change{Records: []gateway.Record{record}})
	return err
}
