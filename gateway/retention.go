package gateway

import (
	"context"
	"time"
)

// A clock can be wrong, so the log must bear it out. The time to keep is cut into
// periods, and an entry stays until records from enough different ones follow it.
// A jump of the clock adds only one, which leaves at least half of the history.
const (
	retentionPeriods = 8
	periodsToFollow  = 7
)

// Expired returns the number of the last entry that is older than keep, or zero
// if it is not yet worth a [Trim]. Call it now and then: on an idle log it adds
// the [RecordClock] entries by which time is seen to pass.
func Expired(ctx context.Context, store Store, keep time.Duration) (through int64, err error) {
	present, period := now(), keep/retentionPeriods
	newest, err := LastEntry(ctx, store)
	if err != nil || newest.Seq == 0 {
		return 0, err
	}
	if !newest.Time().Truncate(period).Equal(present.Truncate(period)) {
		if _, err := store.Commit(ctx, Change{Records: []Record{{Time: present, Event: RecordClock}}}); err != nil {
			return 0, err
		}
	}
	overdue := min(keep/24, 24*time.Hour) // so that trims are few
	if first, err := lastOfOld(ctx, store, LogQuery{}, present.Add(-keep-overdue), true); first == 0 || err != nil {
		return 0, err
	}
	periods := map[time.Time]bool{}
	for entry, err := range store.Log(ctx, LogQuery{NewestFirst: true}) {
		if err != nil {
			return 0, err
		}
		if periods[entry.Time().Truncate(period)] = true; len(periods) == periodsToFollow {
			return lastOfOld(ctx, store, LogQuery{Before: entry.Seq}, present.Add(-keep), false)
		}
	}
	return 0, nil
}

// lastOfOld finds where the entries from before cutoff end. It looks past those
// dated in the future, which would otherwise stop all trimming until then.
func lastOfOld(ctx context.Context, store Store, span LogQuery, cutoff time.Time, firstWillDo bool) (seq int64, err error) {
	future := now().Add(time.Hour)
	for entry, err := range store.Log(ctx, span) {
		switch at := entry.Time(); {
		case err != nil:
			return 0, err
		case at.After(future):
		case !at.Before(cutoff):
			return seq, nil
		case firstWillDo:
			return entry.Seq, nil
		default:
			seq = entry.Seq
		}
	}
	return seq, nil
}
