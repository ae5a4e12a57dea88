package sqlite

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/storetest"
)

func keeperAt(t *testing.T, path string) *Store {
	store := openAt(t, path)
	must(t, store.KeepTail())
	return store
}

// logged returns the ids in a log that verifies.
func logged(t *testing.T, store *Store) (ids []string) {
	t.Helper()
	_, err := gateway.Verify(t.Context(), store)
	must(t, err)
	for entry, err := range store.Log(t.Context(), gateway.LogQuery{}) {
		must(t, err)
		record, err := entry.Record()
		must(t, err)
		ids = append(ids, record.ID)
	}
	return ids
}

func TestContractWithATail(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() gateway.Store {
		path, open := newPath(t), keeperAt
		return func() gateway.Store {
			defer func() { open = openAt }()
			return open(t, path)
		}
	})
}

func TestEachRecordOfTheTailIsMovedOnceAndInOrder(t *testing.T) {
	const commits = 3000
	path := newPath(t)
	keeper, done := keeperAt(t, path), make(chan struct{})
	var others sync.WaitGroup
	for _, store := range []*Store{keeper, openAt(t, path), openAt(t, path)} {
		others.Go(func() {
			for {
				select {
				case <-done:
					return
				case <-time.After(time.Millisecond):
					if err := store.emptyTail(); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	appendRecords(t, keeper, commits)
	close(done)
	others.Wait()
	ids := logged(t, openAt(t, path))
	for i, id := range ids {
		if id != fmt.Sprint(i) {
			t.Fatalf("entry %d is record %s", i+1, id)
		}
	}
	if len(ids) != commits {
		t.Errorf("%d entries", len(ids))
	}
}

// crashedTail is what a gate leaves after committing a, and then b and c. Later versions must read it.
const crashedTail = "\xed\x25\xf7\xfd\x00\x00\x00\x3b\x00\x00\x00\x00\x00\x00\x00\x01" +
	`{"time":"2027-01-08T12:00:00Z","event":"allowed","id":"a"}` + "\n" +
	"\x83\x7a\x4c\x55\x00\x00\x00\x76\x00\x00\x00\x00\x00\x00\x00\x02" +
	`{"time":"2027-01-08T12:00:00Z","event":"allowed","id":"b"}` + "\n" +
	`{"time":"2027-01-08T12:00:00Z","event":"allowed","id":"c"}` + "\n"

func TestACrashLosesNoWholeCommit(t *testing.T) {
	path := newPath(t)
	second := strings.Index(crashedTail, `"a"}`) + len("\"a\"}\n")
	for _, length := range []int{0, 3, second - 1, second, second + frameHead, len(crashedTail) - 1, len(crashedTail)} {
		var want []string
		if length >= second {
			want = append(want, "a")
		}
		if length == len(crashedTail) {
			want = append(want, "b", "c")
		}
		path := fmt.Sprint(path, length)
		must(t, os.WriteFile(path+"-tail", []byte(crashedTail[:length]), 0o600))
		if got := logged(t, openAt(t, path)); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("a reader of %d bytes got %v", length, got)
		}
		next := keeperAt(t, path)
		appendRecords(t, next, 1)
		if got := logged(t, next); fmt.Sprint(got) != fmt.Sprint(append(want, "0")) {
			t.Errorf("the next gate after %d bytes got %v", length, got)
		}
	}
}

func TestFramesEndAtDamageOrAGap(t *testing.T) {
	frame := func(number uint64) []byte {
		frame, err := appendFrame(nil, number, []gateway.Record{{Event: "e"}})
		must(t, err)
		return frame
	}
	for name, second := range map[string][]byte{"a gap": frame(9), "damage": bytes.Replace(frame(8), []byte(`"e"`), []byte(`"f"`), 1)} {
		if entries, last := entriesAfter(gateway.Entry{}, append(frame(7), second...), 0); len(entries) != 1 || last != 7 {
			t.Errorf("after %s: %d entries, to frame %d", name, len(entries), last)
		}
	}
}

func TestATailThatCannotBeMovedTakesNoMore(t *testing.T) {
	store := keeperAt(t, newPath(t))
	store.mu.Lock()
	must(t, store.script("PRAGMA query_only=ON"))
	store.mu.Unlock()
	appendRecords(t, store, 1)
	if _, err := gateway.Verify(t.Context(), store); !strings.Contains(fmt.Sprint(err), "newest records are still in") {
		t.Errorf("a log without its last record gave %v", err)
	}
	if _, err := store.Commit(t.Context(), gateway.Change{Records: []gateway.Record{{Event: "e", ID: "refused"}}}); err == nil {
		t.Error("it was committed")
	}
	store.mu.Lock()
	must(t, store.script("PRAGMA query_only=OFF"))
	store.mu.Unlock()
	appendRecords(t, store, 2)
	if got := logged(t, store); fmt.Sprint(got) != "[0 0 1]" {
		t.Errorf("the log has %v", got)
	}
	if left, err := os.ReadFile(store.tailPath); len(left) > 0 || err != nil {
		t.Errorf("%d bytes are left: %v", len(left), err)
	}
}
