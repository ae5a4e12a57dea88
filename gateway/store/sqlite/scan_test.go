package sqlite

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/gateway"
)

func commit(t *testing.T, store *Store, change gateway.Change) int64 {
	t.Helper()
	seq, err := store.Commit(t.Context(), change)
	must(t, err)
	return seq
}

func TestHintsLoseNoEntry(t *testing.T) {
	store, noon := openAt(t, newPath(t)), time.Date(2027, 1, 2, 12, 0, 0, 5, time.UTC)
	records := slices.Repeat([]gateway.Record{{Time: noon.Add(-time.Second), Event: "e"}}, milestone+2)
	wanted := gateway.Record{Time: noon, Event: "e", Reason: "Say \"ÉTÉ\"\nC:\\tmp 100% 日本"}
	records[0], records[milestone+1] = wanted, wanted
	commit(t, store, gateway.Change{Records: records})
	for _, q := range []gateway.LogQuery{
		{Since: noon.In(time.FixedZone("east", 3600))}, {Containing: "say", NewestFirst: true}, {Containing: `say "été"`},
		{Containing: "\nc:\\tmp"}, {Containing: "100% 日本"},
	} {
		var got []int64
		for entry, err := range store.Log(t.Context(), q) {
			must(t, err)
			got = append(got, entry.Seq)
		}
		if slices.Sort(got); !slices.Equal(got, []int64{1, milestone, milestone + 2}) {
			t.Errorf("%+v gives %d entries", q, len(got))
		}
	}
}

func TestSearchGoesOnPastAMilestone(t *testing.T) {
	store := openAt(t, newPath(t))
	for i, tool := range []string{"needle", "hay", "needle"} {
		commit(t, store, gateway.Change{Request: &gateway.Request{
			ID: fmt.Sprint(i), Version: 1, Status: gateway.Denied, ResolvedAt: time.Unix(0, milestone*int64(i+1)), Call: gateway.Call{Tool: tool},
		}})
	}
	var got []string
	for req, err := range store.History(t.Context(), gateway.HistoryQuery{Text: "NEEDLE"}) {
		must(t, err)
		got = append(got, req.ID)
	}
	if !slices.Equal(got, []string{"2", "0"}) {
		t.Errorf("found %v", got)
	}
}

func TestSlowReaderDoesNotHoldTheWriteAheadLog(t *testing.T) {
	store := openAt(t, newPath(t))
	appendRecords(t, store, 100)
	for _, err := range store.Log(t.Context(), gateway.LogQuery{}) {
		must(t, err)
		appendRecords(t, store, 1)
		must(t, store.wipeNow())
		break
	}
}

func TestReadersPauseOnlyForALongLogThatGrows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, began := newPath(t), time.Now()
		must(t, os.WriteFile(path, nil, 0o600))
		sizes := []int64{1, 2, longWAL + 1, longWAL + 2, longWAL + 2, longWAL + 3, longWAL, 0}
		fetch := func(int) ([]int64, bool, error) {
			size := sizes[0]
			sizes = sizes[1:]
			return []int64{size}, len(sizes) > 0, nil
		}
		for size, err := range readPages(path, fetch) {
			must(t, err)
			must(t, os.Truncate(path, size))
		}
		if paused := time.Since(began); paused != 2*readerPause {
			t.Errorf("it paused for %s", paused)
		}
	})
}

func TestWriteAheadLogShrinksAgain(t *testing.T) {
	store := openAt(t, newPath(t))
	commit(t, store, gateway.Change{Put: []gateway.Item{{Kind: "big", Value: make([]byte, longWAL+1<<20)}}})
	appendRecords(t, store, 1)
	if log, err := os.Stat(store.walPath); err != nil || log.Size() > longWAL {
		t.Errorf("it has %d bytes: %v", log.Size(), err)
	}
}

func TestTrimmedFileStopsGrowing(t *testing.T) {
	path, sizes := newPath(t), []int64{}
	store, text := openAt(t, path), strings.Repeat("x", 500)
	for round, previous := 0, int64(0); round < 12; round++ {
		var last int64
		for i := range 100 {
			req := gateway.Request{ID: fmt.Sprint(i, "-", round), Version: 1, Status: gateway.Denied, ResolvedAt: time.Now(), Decision: gateway.Decision{Reason: text}}
			last = commit(t, store, gateway.Change{Request: &req, Records: []gateway.Record{{Event: "denied", ID: req.ID, Reason: text}}})
		}
		must(t, gateway.Trim(t.Context(), store, previous))
		must(t, store.wipeNow())
		info, err := os.Stat(path)
		must(t, err)
		previous, sizes = last, append(sizes, info.Size())
	}
	if sizes[11] > sizes[3]*11/10 {
		t.Errorf("the file's sizes are %v", sizes)
	}
}
