package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/gateway"
)

var (
	ada     = gateway.Approver{Name: "ada", Via: "test"}
	approve = gateway.Decision{Approve: true, By: ada}
	write   = gateway.Call{Agent: "coder", Tool: "fs/write", Project: "/p", Args: []byte(`{"path": "a", "n": 12345678901234567890}`)}
	read    = gateway.Call{Agent: "coder", Tool: "fs/read"}
	quiet   = slog.New(slog.DiscardHandler)
)

// policy allows fs/read, denies whatever mentions "forbidden", and asks otherwise.
func policy(call gateway.Call) gateway.Verdict {
	switch {
	case strings.Contains(string(call.Args), "forbidden"):
		return gateway.Verdict{Rule: "no-forbidden", Reason: "it is forbidden"}
	case call.Tool == "fs/read":
		return gateway.Verdict{Action: gateway.Allow, Rule: "reads"}
	}
	return asks(gateway.Cause{Rule: "default", Scope: gateway.Scope{Kind: gateway.ScopeTool, Value: call.Tool}})
}

func asks(causes ...gateway.Cause) gateway.Verdict {
	return gateway.Verdict{Action: gateway.Ask, Rule: causes[0].Rule, Causes: causes}
}

// A disk is a store that can fail, and that notes which commits were synced.
type disk struct {
	gateway.Store
	full   atomic.Bool
	synced sync.Map
	wiped  atomic.Bool
	// mute loses the reply to the next commit that records this event.
	mute string
	// meanwhile runs once, before the next commit or read of the log.
	meanwhile atomic.Pointer[func()]
}

func (d *disk) interpose(do func()) { d.meanwhile.Store(&do) }

func (d *disk) letOthersIn() {
	if do := d.meanwhile.Swap(nil); do != nil {
		(*do)()
	}
}

func (d *disk) Log(ctx context.Context, q gateway.LogQuery) iter.Seq2[gateway.Entry, error] {
	d.letOthersIn()
	return d.Store.Log(ctx, q)
}

func (d *disk) Commit(ctx context.Context, change gateway.Change) (int64, error) {
	d.letOthersIn()
	if d.full.Load() {
		return 0, errors.New("disk full")
	}
	if change.Wipe {
		d.wiped.Store(true)
	}
	for _, record := range change.Records {
		d.synced.Store(record.Event, change.Sync)
		if d.mute != "" && record.Event == d.mute {
			d.mute = ""
			_, err := d.Store.Commit(ctx, change)
			return 0, errors.Join(err, errors.New("connection reset"))
		}
	}
	return d.Store.Commit(ctx, change)
}

type fixture struct {
	*gateway.Gate
	t    *testing.T
	disk *disk
}

// withGate runs test on fake time.
func withGate(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, disk: &disk{Store: gateway.NewMemoryStore()}}
		f.start("one")
		test(t, f)
	})
}

func (f *fixture) start(name string) {
	gate, err := gateway.New(f.t.Context(), gateway.Config{
		Settings: gateway.Settings{Policy: policy}, Store: f.disk, Name: name, Logger: quiet,
	})
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { gate.Close() })
	f.Gate = gate
}

// crash stops the gate without letting it write anything more, and starts another.
func (f *fixture) crash(nextName string) {
	f.disk.full.Store(true)
	f.Close()
	synctest.Wait()
	f.disk = &disk{Store: f.disk.Store}
	f.start(nextName)
}

// another starts a second gate on the store, with a disk of its own.
func (f *fixture) another() *fixture {
	other := &fixture{t: f.t, disk: &disk{Store: f.disk.Store}}
	other.start("another")
	return other
}

func (f *fixture) propose(call gateway.Call, opts ...gateway.Option) string {
	f.t.Helper()
	proposal, err := f.Propose(f.t.Context(), call, opts...)
	wantError(f.t, err, nil)
	return proposal.ID
}

func (f *fixture) claim(id string) (*gateway.ApprovedCommand, error) {
	return f.Claim(f.t.Context(), write.Agent, id)
}

type waiter struct {
	id      string
	done    chan struct{}
	command *gateway.ApprovedCommand
	err     error
}

func (f *fixture) ask(ctx context.Context, call gateway.Call) *waiter {
	w, gate := &waiter{done: make(chan struct{})}, f.Gate
	go func() {
		defer close(w.done)
		w.command, w.err = gate.Ask(ctx, call, gateway.OnHold(func(id string) { w.id = id }))
	}()
	synctest.Wait()
	return w
}

func (f *fixture) hold(call gateway.Call) *waiter {
	f.t.Helper()
	w := f.ask(f.t.Context(), call)
	if w.id == "" {
		f.t.Fatalf("the call was not held: %v", w.err)
	}
	return w
}

func (w *waiter) wait() error { <-w.done; return w.err }

func (f *fixture) decide(id string, decision gateway.Decision) gateway.Result {
	f.t.Helper()
	result, err := f.Decide(f.t.Context(), id, decision)
	if err != nil {
		f.t.Fatal(err)
	}
	return result
}

// run returns the arguments that the executor got.
func (f *fixture) run(w *waiter) (args string) {
	f.t.Helper()
	wantError(f.t, w.wait(), nil)
	wantError(f.t, w.command.Run(f.t.Context(), func(_ context.Context, call gateway.Call) error {
		args = string(call.Args)
		return nil
	}), nil)
	return args
}

func (f *fixture) stored(id string) gateway.Request {
	req, err := f.disk.Request(f.t.Context(), id)
	wantError(f.t, err, nil)
	return req
}

func (f *fixture) records() (records []gateway.Record) {
	for entry, err := range f.disk.Log(f.t.Context(), gateway.LogQuery{}) {
		wantError(f.t, err, nil)
		record, err := entry.Record()
		wantError(f.t, err, nil)
		records = append(records, record)
	}
	return records
}

func (f *fixture) wantLog(want ...string) {
	f.t.Helper()
	var got []string
	for _, record := range f.records() {
		got = append(got, strings.TrimSpace(record.Event+" "+string(record.Outcome)))
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("log = %q, want %q", got, want)
	}
}

func wantError(t *testing.T, err, want error, mentions ...string) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error = %v, want %v", err, want)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("error %q does not mention %q", err, text)
		}
	}
}

func mustNotRun(t *testing.T) func(context.Context, gateway.Call) error {
	return func(context.Context, gateway.Call) error { t.Error("the call ran"); return nil }
}

func TestAllowedCallIsRecordedBeforeItRuns(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		w := f.ask(t.Context(), read)
		f.wantLog("allowed")
		if args := f.run(w); args != "{}" {
			t.Errorf("args = %s", args)
		}
		time.Sleep(time.Second)
		f.wantLog("allowed", "finished success")
		if record := f.records()[0]; record.Rule != "reads" || len(record.Digest) != 64 {
			t.Errorf("record = %+v", record)
		}
	})
}

func TestApprovedCallRunsOnceByteForByte(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		call := write
		call.Args = slices.Clone(write.Args)
		w := f.hold(call)
		copy(call.Args, "the caller reuses its buffer")
		f.decide(w.id, approve)
		wantError(t, w.wait(), nil)
		copy(w.command.Call().Args, "and scribbles on the copy")
		duplicate := *w.command
		if args := f.run(w); args != string(write.Args) {
			t.Errorf("args = %s", args)
		}
		wantError(t, duplicate.Run(t.Context(), mustNotRun(t)), gateway.ErrSpent)
		wantError(t, new(gateway.ApprovedCommand).Run(t.Context(), mustNotRun(t)), gateway.ErrInvalid)
		f.wantLog("held", "approved", "spent", "finished success")
		for _, event := range []string{"approved", "spent"} {
			if synced, _ := f.disk.synced.Load(event); synced != true {
				t.Errorf("%s was not synced", event)
			}
		}
	})
}

func TestEditIsJudgedAgain(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		w := f.hold(write)
		for args, want := range map[string]error{
			`{"path":"forbidden"}`: gateway.ErrBlocked, `{"a":1,"A":2}`: gateway.ErrInvalid, `null`: gateway.ErrInvalid, ``: gateway.ErrInvalid,
		} {
			_, err := f.Decide(t.Context(), w.id, gateway.Decision{Approve: true, Args: []byte(args), By: ada})
			wantError(t, err, want)
		}
		f.decide(w.id, gateway.Decision{Approve: true, Args: []byte(`{"path":"b"}`), By: ada})
		if args := f.run(w); args != `{"path":"b"}` || !w.command.Edited() {
			t.Errorf("args = %s, edited = %v", args, w.command.Edited())
		}
	})
}

func TestRefusalsSayWhy(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		wantError(t, f.ask(t.Context(), gateway.Call{Agent: "a", Tool: "t", Args: []byte(`{"forbidden":1}`)}).wait(), gateway.ErrBlocked, "it is forbidden", "no-forbidden")

		denied := f.hold(write)
		f.decide(denied.id, gateway.Decision{Reason: "use PASSWORD=hunter2 instead", By: ada})
		wantError(t, denied.wait(), gateway.ErrDenied, "hunter2")
		if reason := f.stored(denied.id).Decision.Reason; strings.Contains(reason, "hunter2") {
			t.Errorf("the history keeps %q", reason)
		}

		ignored := f.hold(write)
		wantError(t, ignored.wait(), gateway.ErrExpired, "5m0s")
		_, err := f.Decide(t.Context(), ignored.id, approve)
		wantError(t, err, gateway.ErrResolved, "timeout")
		f.wantLog("blocked", "held", "denied", "held", "timeout")
	})
}

func TestRequestEndsWithItsCaller(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		left := f.ask(ctx, write)
		cancel()
		wantError(t, left.wait(), gateway.ErrCancelled)

		ctx, cancel = context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		hurried := f.ask(ctx, write)
		if wait := time.Until(f.Pending()[0].ExpiresAt); wait != time.Minute {
			t.Errorf("the countdown shows %s", wait)
		}
		wantError(t, hurried.wait(), gateway.ErrExpired)

		late := f.hold(write)
		f.decide(late.id, approve)
		wantError(t, late.wait(), nil)
		wantError(t, late.command.Run(ctx, mustNotRun(t)), gateway.ErrCancelled)
		f.wantLog("held", "cancelled", "held", "timeout", "held", "approved", "spent", "finished not_run")
	})
}

func TestFirstOfManyDecisionsStands(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		w := f.hold(write)
		var wins atomic.Int32
		var racers sync.WaitGroup
		for i := range 50 {
			racers.Go(func() {
				result, err := f.Decide(t.Context(), w.id, gateway.Decision{Approve: true, By: gateway.Approver{Name: fmt.Sprint("approver", i)}})
				if err == nil {
					wins.Add(1)
				} else if !errors.Is(err, gateway.ErrResolved) || !strings.Contains(err.Error(), result.Request.Decision.By.Name) {
					t.Errorf("a late approver got %v", err)
				}
			})
		}
		racers.Wait()
		f.run(w)
		if wins.Load() != 1 {
			t.Errorf("%d decisions won", wins.Load())
		}
		f.wantLog("held", "approved", "spent", "finished success")
	})
}

func TestPolicyIsCheckedAgainBeforeRunning(t *testing.T) {
	for name, later := range map[string]gateway.Policy{
		"deny":      func(gateway.Call) gateway.Verdict { return gateway.Verdict{} },
		"panic":     func(gateway.Call) gateway.Verdict { panic("oops") },
		"nonsense":  func(gateway.Call) gateway.Verdict { return gateway.Verdict{Action: 7} },
		"new cause": func(gateway.Call) gateway.Verdict { return asks(gateway.Cause{Rule: "secrets"}) },
	} {
		t.Run(name, func(t *testing.T) {
			withGate(t, func(t *testing.T, f *fixture) {
				held, allowed := f.hold(write), f.ask(t.Context(), read)
				f.Configure(gateway.Settings{Policy: later})
				f.decide(held.id, approve)
				wantError(t, held.wait(), gateway.ErrBlocked)
				time.Sleep(2 * time.Second)
				wantError(t, allowed.command.Run(t.Context(), mustNotRun(t)), gateway.ErrBlocked)
			})
		})
	}
}

func TestFullDiskReleasesNothing(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		w := f.hold(write)
		f.disk.full.Store(true)
		for _, call := range []gateway.Call{read, write} {
			if got := f.ask(t.Context(), call); got.wait() == nil || got.command != nil {
				t.Errorf("%s was released unrecorded", call.Tool)
			}
		}
		if _, err := f.Decide(t.Context(), w.id, approve); err == nil || len(f.Pending()) != 1 {
			t.Errorf("Decide = %v with %d pending", err, len(f.Pending()))
		}
		wantError(t, w.wait(), gateway.ErrExpired)
		f.disk.full.Store(false)
		f.run(f.ask(t.Context(), read))
	})
}

func TestRestoredRequestRunsOnceForAnIdenticalCall(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		first := f.hold(write)
		before := f.Pending()[0]
		time.Sleep(time.Minute)
		f.crash("one")
		wantError(t, first.wait(), gateway.ErrClosed)
		if after := f.Pending(); len(after) != 1 || after[0].ID != before.ID || after[0].Code != before.Code || !after[0].ExpiresAt.Equal(before.ExpiresAt) {
			t.Fatalf("pending = %+v", after)
		}
		f.decide(first.id, approve)
		f.wantLog("held", "approved")

		for _, change := range []func(*gateway.Call){
			func(c *gateway.Call) { c.Agent = "other" },
			func(c *gateway.Call) { c.Session = "other" },
			func(c *gateway.Call) { c.Dir = "/other" },
			func(c *gateway.Call) { c.Args = []byte(`{"path":"a","n":12345678901234567891}`) },
		} {
			other := write
			change(&other)
			f.hold(other)
		}
		retry := write
		retry.Args = []byte(`{"n":12345678901234567890,"path":"\u0061"}`)
		if args := f.run(f.ask(t.Context(), retry)); args != string(write.Args) {
			t.Errorf("ran %s, not what was approved", args)
		}
		if again := f.hold(write); again.id == first.id {
			t.Error("the approval was used twice")
		}
	})
}

func TestIdenticalLiveCallsAreTwoRequests(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		first, second := f.hold(write), f.hold(write)
		f.decide(second.id, approve)
		f.run(second)
		_, err := f.Claim(t.Context(), "coder", first.id)
		wantError(t, err, gateway.ErrSpent)
		wantError(t, first.wait(), gateway.ErrExpired)
	})
}

func TestClaimByID(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		approved, denied, lapsing := f.hold(write), f.hold(write), f.hold(write)
		f.crash("one")
		f.decide(approved.id, approve)
		f.decide(lapsing.id, approve)
		f.decide(denied.id, gateway.Decision{Reason: "not now", By: ada})
		claim := func(agent, id string) error { _, err := f.Claim(t.Context(), agent, id); return err }
		wantError(t, claim("other", approved.id), gateway.ErrNotFound)
		wantError(t, claim("coder", approved.id), nil)
		wantError(t, claim("coder", approved.id), gateway.ErrSpent)
		wantError(t, claim("coder", denied.id), gateway.ErrDenied, "not now")
		time.Sleep(31 * time.Minute)
		wantError(t, claim("coder", lapsing.id), gateway.ErrCancelled, "lapsed")
	})
}

func TestCallsOfADeadGateBecomeUnknown(t *testing.T) {
	for _, successor := range []string{"one", "another"} {
		t.Run(successor, func(t *testing.T) {
			withGate(t, func(t *testing.T, f *fixture) {
				held := f.hold(write)
				f.decide(held.id, approve)
				wantError(t, held.wait(), nil)
				wantError(t, f.ask(t.Context(), read).wait(), nil)
				time.Sleep(5 * time.Minute) // many renewals
				f.run(f.ask(t.Context(), read))
				time.Sleep(time.Second)
				f.crash(successor)
				if successor != "one" {
					time.Sleep(time.Minute)
				}
				f.wantLog("held", "approved", "spent", "allowed", "allowed", "finished success", "finished unknown", "finished unknown")
				if outcome := f.stored(held.id).Outcome; outcome != gateway.Unknown {
					t.Errorf("outcome = %s", outcome)
				}
				if !f.disk.wiped.Load() {
					t.Error("the store was not told to wipe what the dead gate had dropped")
				}
				f.hold(write) // a retry is asked about afresh
			})
		})
	}
}

func TestLiveGateKeepsItsLease(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		slow := f.ask(t.Context(), read)
		f.start("another")
		time.Sleep(10 * time.Minute)
		f.run(slow)
		time.Sleep(time.Minute)
		f.wantLog("allowed", "finished success")
	})
}

func TestPauseHoldsAcrossRestarts(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		w := f.hold(write)
		wantError(t, f.Pause(ada), nil)
		wantError(t, w.wait(), gateway.ErrDenied, "paused")
		f.crash("one")
		wantError(t, f.ask(t.Context(), read).wait(), gateway.ErrBlocked, "paused")
		wantError(t, f.Resume(t.Context(), ada), nil)
		f.crash("one")
		f.run(f.ask(t.Context(), read))
	})
}

func TestLimitsRefuseAtOnce(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		var last *waiter
		for range gateway.MaxPendingPerAgent {
			last = f.hold(write)
		}
		wantError(t, f.ask(t.Context(), write).wait(), gateway.ErrBusy)
		f.hold(gateway.Call{Agent: "other", Tool: "t"})
		f.decide(last.id, gateway.Decision{By: ada})
		f.hold(write)
	})
}

func TestSubscriberGetsSnapshotThenEvents(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		first := f.hold(write)
		snapshot, sub := f.Subscribe()
		defer sub.Close()
		f.hold(write)
		f.decide(first.id, approve)
		f.run(first)
		<-sub.Ready()
		events, live := sub.Take()
		var got []string
		for _, event := range events {
			got = append(got, fmt.Sprint(event.Kind, " ", event.Pending))
		}
		if want := []string{"held 2", "resolved 1", "updated 1", "updated 1"}; len(snapshot) != 1 || !live || !slices.Equal(got, want) {
			t.Errorf("snapshot of %d, live %v, events %q", len(snapshot), live, got)
		}
		f.Close()
		if _, live := sub.Take(); live {
			t.Error("the subscription outlived the gate")
		}
	})
}

func TestSecretsLastOnlyWhileOpen(t *testing.T) {
	withGate(t, func(t *testing.T, f *fixture) {
		call := gateway.Call{Agent: "a", Tool: "t", Reason: "TOKEN=sesame1", Args: []byte(`{"api_key":"sesame2","command":"curl -H 'Authorization: Bearer sesame3'"}`)}
		w := f.hold(call)
		if shown := f.Pending()[0].Call.Args; string(shown) != string(call.Args) {
			t.Errorf("the approver sees %s", shown)
		}
		f.decide(w.id, gateway.Decision{Approve: true, Args: []byte(`{"password":"sesame4"}`), By: ada})
		wantError(t, w.wait(), nil)
		_ = w.command.Run(t.Context(), func(context.Context, gateway.Call) error { return errors.New("refused Bearer sesame5") })
		if kept := fmt.Sprintf("%s %s", f.stored(w.id).Call, fmt.Sprint(f.stored(w.id).Error, string(f.stored(w.id).Decision.Args))); strings.Contains(kept, "sesame") {
			t.Errorf("the history keeps %s", kept)
		}
		for entry, err := range f.disk.Log(t.Context(), gateway.LogQuery{}) {
			wantError(t, err, nil)
			if strings.Contains(string(entry.Body), "sesame") {
				t.Errorf("the log keeps %s", entry.Body)
			}
		}
	})
}
