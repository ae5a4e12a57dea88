package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/storetest"
)

func TestMemoryStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) func() gateway.Store {
		store := gateway.NewMemoryStore()
		return func() gateway.Store { return store }
	})
}

func TestMemoryStoreKeepsAVerifiableTailOfTheLog(t *testing.T) {
	const records = 300
	store := gateway.NewMemoryStore()
	for range records {
		_, err := store.Commit(t.Context(), gateway.Change{Records: []gateway.Record{{Event: strings.Repeat("x", 64<<10)}}})
		wantError(t, err, nil)
	}
	read := func(q gateway.LogQuery) (entries []gateway.Entry) {
		for entry, err := range store.Log(t.Context(), q) {
			wantError(t, err, nil)
			entries = append(entries, entry)
		}
		return entries
	}
	kept := read(gateway.LogQuery{})
	if mib := len(kept) / 16; mib < 7 || mib > 16 {
		t.Errorf("it keeps %d MiB", mib)
	}
	if some := read(gateway.LogQuery{After: records - 3, Before: records}); len(some) != 2 || some[0].Seq != records-2 {
		t.Errorf("a range has %d entries", len(some))
	}
	if head, err := gateway.Verify(t.Context(), store); err != nil || head.Seq != records+1 { // one is the trim's
		t.Errorf("Verify = %d, %v", head.Seq, err)
	}
	kept[0].Body[100]++
	if _, err := gateway.Verify(t.Context(), store); err == nil {
		t.Error("a change to the oldest entry went unseen")
	}
}

func TestMemoryStoreForgetsOnlyTheOldestEndedRequests(t *testing.T) {
	store := gateway.NewMemoryStore()
	save := func(req gateway.Request) {
		req.Version = 1
		_, err := store.Commit(t.Context(), gateway.Change{Request: &req})
		wantError(t, err, nil)
	}
	save(gateway.Request{ID: "pending", Status: gateway.Pending})
	save(gateway.Request{ID: "running", Status: gateway.Approved, Outcome: gateway.Running})
	for i := range 10_001 {
		save(gateway.Request{ID: fmt.Sprint(i), Status: gateway.Denied})
	}
	for id, want := range map[string]error{"pending": nil, "running": nil, "0": gateway.ErrNotFound, "1": nil} {
		_, err := store.Request(t.Context(), id)
		wantError(t, err, want)
	}
}
