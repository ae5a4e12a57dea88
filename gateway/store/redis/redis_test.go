package redis

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/redis/redistest"
	"github.com/airlock/airlock/gateway/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, server *redistest.Server) *Store {
	store, err := Open(t.Context(), server.URL)
	must(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() gateway.Store {
		server := redistest.Start(t)
		return func() gateway.Store { return open(t, server) }
	})
}

func TestWatchNamesOthersChanges(t *testing.T) {
	server := redistest.Start(t)
	mine, theirs := open(t, server), open(t, server)
	nudges := make(chan gateway.Nudge, 8)
	go mine.Watch(t.Context(), func(nudge gateway.Nudge) { nudges <- nudge })
	<-nudges // subscribed
	for i, store := range []*Store{mine, theirs} {
		_, err := store.Commit(t.Context(), gateway.Change{Request: &gateway.Request{ID: []string{"mine", "theirs"}[i], Version: 1, Status: gateway.Pending}})
		must(t, err)
	}
	if nudge := <-nudges; nudge != (gateway.Nudge{Kind: gateway.RequestKind, Key: "theirs"}) {
		t.Errorf("nudge = %+v", nudge)
	}
}

func TestCallsFailClosedWhileRedisIsDown(t *testing.T) {
	server := redistest.Start(t)
	store := open(t, server)
	gate, err := gateway.New(t.Context(), gateway.Config{Store: store, Settings: gateway.Settings{
		Policy: gateway.Rules(gateway.Rule{Name: "reads", Match: gateway.Tools("read"), Action: gateway.Allow}),
	}})
	must(t, err)
	defer gate.Close()
	held, err := gate.Propose(t.Context(), gateway.Call{Agent: "a", Tool: "write"})
	must(t, err)
	approve := gateway.Decision{Approve: true, By: gateway.Approver{Name: "ada"}}

	server.Kill()
	if _, err := gate.Ask(t.Context(), gateway.Call{Agent: "a", Tool: "read"}); err == nil {
		t.Error("a call was released unrecorded")
	}
	if _, err := gate.Decide(t.Context(), held.ID, approve); err == nil {
		t.Error("a decision was taken unrecorded")
	}

	server.Restart()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, err = gate.Decide(ctx, held.ID, approve); err != nil && ctx.Err() == nil; _, err = gate.Decide(ctx, held.ID, approve) {
		time.Sleep(50 * time.Millisecond)
	}
	_, err = gate.Claim(ctx, "a", held.ID)
	must(t, err)
	_, err = gateway.Verify(ctx, store)
	must(t, err)
}

func TestOpenAndPersistenceSayWhatIsWrong(t *testing.T) {
	server := redistest.Start(t)
	store := open(t, server)
	must(t, store.CheckPersistence(t.Context()))
	must(t, store.client.ConfigSet(t.Context(), "appendfsync", "everysec").Err())
	if err := store.CheckPersistence(t.Context()); err == nil || !strings.Contains(err.Error(), "set it to always") {
		t.Errorf("CheckPersistence = %v", err)
	}
	must(t, store.client.HSet(t.Context(), metaKey, "schema", 99).Err())
	for url, want := range map[string]string{server.URL: "newer Airlock", "redis://:sesame@bad host": "must look like"} {
		if _, err := Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("Open = %v, want %q", err, want)
		}
	}
}

func TestForgottenRequestLeavesNoKey(t *testing.T) {
	store := open(t, redistest.Start(t))
	req := gateway.Request{ID: "a", Version: 1, Status: gateway.Denied, ResolvedAt: time.Now(), Call: gateway.Call{Agent: "coder"}}
	for _, change := range []gateway.Change{{Request: &req}, {Forget: []gateway.Request{req}}} {
		_, err := store.Commit(t.Context(), change)
		must(t, err)
	}
	if keys := store.client.Keys(t.Context(), "*").Val(); len(keys) != 1 || keys[0] != metaKey {
		t.Errorf("Redis has %q", keys)
	}
}
