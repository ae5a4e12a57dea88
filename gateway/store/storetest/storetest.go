// Package storetest checks that a store keeps the contract of [gateway.Store].
package storetest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
)

// Run tests a kind of store. create makes an empty one, and returns a way to open
// it as another process would.
func Run(t *testing.T, create func(*testing.T) (open func() gateway.Store)) {
	for name, test := range map[string]func(*testing.T, gateway.Store){
		"requests": requests, "history": history, "items": items, "log": log, "trim": trim,
	} {
		t.Run(name, func(t *testing.T) { test(t, create(t)()) })
	}
	for name, test := range map[string]func(*testing.T, func() gateway.Store){
		"shared queue": sharedQueue, "take over": takeOver, "race": race,
	} {
		t.Run(name, func(t *testing.T) { test(t, create(t)) })
	}
}

var noon = time.Date(2027, 1, 2, 12, 0, 0, 123456789, time.UTC)

func commit(t *testing.T, store gateway.Store, change gateway.Change, want error) {
	t.Helper()
	if _, err := store.Commit(t.Context(), change); !errors.Is(err, want) {
		t.Errorf("Commit = %v, want %v", err, want)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func requests(t *testing.T, store gateway.Store) {
	req := gateway.Request{
		ID: "a", Code: "CODE", Status: gateway.Pending, CreatedAt: noon, Version: 1,
		Call:    gateway.Call{Agent: "coder", Tool: "t", Args: []byte("{ \"n\" : 1.10,\n\"s\":\"\\u0041<\" }")},
		Verdict: gateway.Verdict{Action: gateway.Ask, Causes: []gateway.Cause{{Rule: "r", Scope: gateway.Scope{Kind: gateway.ScopeTool, Value: "t"}}}},
	}
	wantStored := func(open map[string]int) {
		t.Helper()
		stored, err := store.Request(t.Context(), req.ID)
		equal(t, []any{stored, err}, []any{req, nil})
		found, err := store.OpenRequests(t.Context())
		equal(t, []any{found, err}, []any{open, nil})
	}
	if _, err := store.Request(t.Context(), req.ID); !errors.Is(err, gateway.ErrNotFound) {
		t.Errorf("Request = %v", err)
	}
	commit(t, store, gateway.Change{Request: &req}, nil)
	commit(t, store, gateway.Change{Request: &req, Records: []gateway.Record{{Event: "lost"}}}, gateway.ErrConflict)
	wantStored(map[string]int{req.ID: req.Version})

	req.Version, req.Status, req.ResolvedAt = 2, gateway.Approved, noon
	req.Decision = gateway.Decision{Approve: true, Args: []byte(`{ "e": 1 }`), By: gateway.Approver{Name: "ada"}}
	commit(t, store, gateway.Change{Request: &req, Sync: true}, nil)
	commit(t, store, gateway.Change{Request: &req}, gateway.ErrConflict)
	wantStored(map[string]int{req.ID: req.Version})

	req.Version, req.Outcome, req.Call.Args, req.Decision.Args = 3, gateway.Running, []byte(`{"n":1.10}`), []byte(`{"e":1}`)
	commit(t, store, gateway.Change{Request: &req}, nil)
	wantStored(map[string]int{})
	for entry, err := range store.Log(t.Context(), gateway.LogQuery{}) {
		t.Errorf("a failed commit left %s (%v)", entry.Body, err)
	}
}

func history(t *testing.T, store gateway.Store) {
	for i, status := range []gateway.Status{gateway.Denied, gateway.TimedOut, gateway.Denied, gateway.Denied, gateway.Pending, gateway.Allowed} {
		commit(t, store, gateway.Change{Request: &gateway.Request{
			ID: fmt.Sprint(i), Status: status, Version: 1, ResolvedAt: noon.Add(time.Duration(i / 2)),
			Call: gateway.Call{Agent: fmt.Sprint("agent", i%2), Project: "\x00", Args: fmt.Appendf(nil, `{"É%d":"100%%"}`, i)},
		}}, nil)
	}
	for want, query := range map[string]gateway.HistoryQuery{
		"3210": {},
		"210":  {Before: noon.Add(1), BeforeID: "3"},
		"31":   {Agent: "agent1"},
		"320":  {Status: gateway.Denied},
		"3":    {Agent: "agent1", Status: gateway.Denied},
		"2":    {Text: "é2"},
		"":     {Text: "1%0"},
	} {
		var got strings.Builder
		for req, err := range store.History(t.Context(), query) {
			equal(t, err, nil)
			got.WriteString(req.ID)
		}
		equal(t, got.String(), want)
	}
}

func items(t *testing.T, store gateway.Store) {
	item := func(kind, value string) []gateway.Item {
		return []gateway.Item{{Kind: kind, Key: "k", Value: []byte(value)}}
	}
	commit(t, store, gateway.Change{Put: slices.Concat(item("a", "1"), item("b", "1"))}, nil)
	commit(t, store, gateway.Change{Remove: item("a", "1"), Put: item("a", "2")}, nil)
	commit(t, store, gateway.Change{Remove: slices.Concat(item("b", "1"), item("a", "1")), Put: item("a", "3")}, gateway.ErrConflict)
	commit(t, store, gateway.Change{Remove: item("b", "1")}, nil)
	commit(t, store, gateway.Change{Remove: item("b", "1")}, gateway.ErrConflict)
	commit(t, store, gateway.Change{Add: item("a", "4")}, gateway.ErrConflict)
	commit(t, store, gateway.Change{Add: item("c", "\x00\xff")}, nil)
	added, err := store.Item(t.Context(), "c", "k")
	equal(t, []any{added, err}, []any{item("c", "\x00\xff")[0], nil})
	_, err = store.Item(t.Context(), "b", "k")
	equal(t, err, gateway.ErrNotFound)
	for kind, want := range map[string][]gateway.Item{"a": item("a", "2"), "b": nil} {
		got, err := store.Items(t.Context(), kind)
		equal(t, []any{got, err}, []any{want, nil})
	}
}

func log(t *testing.T, store gateway.Store) {
	var writers sync.WaitGroup
	for i := range 10 {
		writers.Go(func() {
			records := slices.Repeat([]gateway.Record{{Time: noon, Event: "e", Reason: "\xff"}}, 1+i*10)
			commit(t, store, gateway.Change{Records: records, Sync: i == 3}, nil)
		})
	}
	writers.Wait()
	head, err := gateway.Verify(t.Context(), store)
	equal(t, []any{head.Seq, err}, []any{int64(460), nil})
	equal(t, []any{head.Time(), head.Event()}, []any{noon, "e"})
	seq, err := store.Commit(t.Context(), gateway.Change{Records: []gateway.Record{{Event: "last"}}})
	equal(t, []any{seq, err}, []any{int64(461), nil})

	for query, want := range map[gateway.LogQuery][]int64{
		{Before: 3}: {1, 2}, {After: 459}: {460, 461}, {After: 4, Before: 7, NewestFirst: true}: {6, 5}, {After: 999}: nil,
	} {
		var got []int64
		for entry, err := range store.Log(t.Context(), query) {
			equal(t, err, nil)
			got = append(got, entry.Seq)
		}
		equal(t, got, want)
	}
}
