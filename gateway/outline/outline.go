// Package outline notes where in the audit log each agent's automatic verdicts are.
// It does the job of an index, but is written afterwards, so it costs a call nothing.
package outline

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
)

// Kind is that of the store's items that hold the outline. They can be deleted at any time.
const Kind = "log-outline"

const (
	blockEntries   = 128
	chapterBlocks  = 64
	chapterEntries = chapterBlocks * blockEntries
)

// A chapter is one item, and outlines the chapterEntries entries that follow After.
type chapter struct {
	After int64 `json:"after"`
	// Blocks has, by event and agent, a bit for each block with such an entry.
	Blocks map[string]map[string]uint64 `json:"blocks"`
}

func chapterOf(seq int64) chapter {
	return chapter{
		After:  (seq - 1) / chapterEntries * chapterEntries,
		Blocks: map[string]map[string]uint64{gateway.RecordAllowed: {}, gateway.RecordBlocked: {}},
	}
}

// Update outlines the chapters that the log has completed, and drops those that it has lost to a trim.
func Update(ctx context.Context, store gateway.Store) error {
	items, err := store.Items(ctx, Kind)
	start, noStart := gateway.LogStart(ctx, store)
	last, noLast := gateway.LastEntry(ctx, store)
	if err := errors.Join(err, noStart, noLast); err != nil {
		return err
	}
	span := gateway.LogQuery{After: start.Seq, Before: chapterOf(last.Seq+1).After + 1}
	var trimmed []gateway.Item
	for _, item := range items {
		after, _ := strconv.ParseInt(item.Key, 10, 64)
		if span.After = max(span.After, after+chapterEntries); after+chapterEntries <= start.Seq {
			trimmed = append(trimmed, item)
		}
	}
	if trimmed != nil {
		if _, err := store.Commit(ctx, gateway.Change{Remove: trimmed}); err != nil && !errors.Is(err, gateway.ErrConflict) {
			return err
		}
	}
	return write(ctx, store, span)
}

func write(ctx context.Context, store gateway.Store, span gateway.LogQuery) error {
	c := chapterOf(span.After + 1)
	for entry, err := range store.Log(ctx, span) {
		if err != nil {
			return err
		}
		if entry.Seq < 1 {
			continue
		}
		if entry.Seq > c.After+chapterEntries {
			c = chapterOf(entry.Seq)
		}
		if byAgent := c.Blocks[entry.Event()]; byAgent != nil {
			byAgent[entry.Agent()] |= 1 << ((entry.Seq - 1 - c.After) / blockEntries)
		}
		if entry.Seq == c.After+chapterEntries {
			value, _ := json.Marshal(c) // without one, the chapter is read whole
			if _, err := store.Commit(ctx, gateway.Change{Put: []gateway.Item{{Kind: Kind, Key: strconv.FormatInt(c.After, 10), Value: value}}}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Verdicts yields the entries that q selects, newest first, but skips blocks that are
// known to have none of the events for the agent. An empty agent is any.
func Verdicts(ctx context.Context, store gateway.Store, q gateway.LogQuery, agent string, events []string) iter.Seq2[gateway.Entry, error] {
	return func(yield func(gateway.Entry, error) bool) {
		items, err := store.Items(ctx, Kind)
		if err != nil {
			yield(gateway.Entry{}, err)
			return
		}
		q.NewestFirst, q.Before = true, cmp.Or(q.Before, math.MaxInt64)
		floor := q.After
		readDownTo := func(after int64) bool {
			if q.After = max(after, floor); q.After+1 >= q.Before {
				return true
			}
			for entry, err := range store.Log(ctx, q) {
				if !yield(entry, err) || err != nil {
					return false
				}
			}
			return true
		}
		for after := range emptyBlocks(items, agent, events) {
			if !readDownTo(after + blockEntries) {
				return
			}
			q.Before = min(q.Before, after+1)
		}
		readDownTo(floor)
	}
}

// emptyBlocks yields the entry before each block that has no match, newest first.
func emptyBlocks(items []gateway.Item, agent string, events []string) iter.Seq[int64] {
	slices.SortFunc(items, func(a, b gateway.Item) int {
		return cmp.Or(cmp.Compare(len(b.Key), len(a.Key)), cmp.Compare(b.Key, a.Key))
	})
	return func(yield func(int64) bool) {
		for _, item := range items {
			var c chapter
			if json.Unmarshal(item.Value, &c) != nil {
				continue
			}
			matching := c.matching(agent, events)
			for block := int64(chapterBlocks - 1); block >= 0; block-- {
				if matching>>block&1 == 0 && !yield(c.After+block*blockEntries) {
					return
				}
			}
		}
	}
}

func (c chapter) matching(agent string, events []string) (blocks uint64) {
	for _, event := range events {
		for name, some := range c.Blocks[event] {
			if agent == "" || agent == name {
				blocks |= some
			}
		}
	}
	return blocks
}
