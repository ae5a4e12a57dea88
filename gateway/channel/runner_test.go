package channel_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/channel/channeltest"
)

// A recorder is a channel that writes down what it is asked to do, and when.
type recorder struct {
	traits channel.Traits
	fail   func(context.Context) error
	began  time.Time
	desk   *channel.Desk

	mu    sync.Mutex
	calls []string
}

func newRecorder(traits channel.Traits) *recorder {
	return &recorder{traits: traits, began: time.Now(), fail: func(context.Context) error { return nil }}
}

func (r *recorder) spec() channel.Spec {
	return channel.Spec{Type: "test", Settings: r, Open: func(desk *channel.Desk) channel.Channel { r.desk = desk; return r }}
}

func (r *recorder) Traits() channel.Traits { return r.traits }

func (r *recorder) Send(ctx context.Context, m *channel.Message) error {
	if err := r.fail(ctx); err != nil {
		return err
	}
	m.Ref = m.Prompts[0].Request.Call.Tool
	r.note("send", m.Prompts)
	return nil
}

func (r *recorder) Update(_ context.Context, m *channel.Message) error {
	r.note("update "+m.Ref+":", m.Ended)
	return nil
}

func (r *recorder) note(what string, prompts []channel.Prompt) {
	for _, prompt := range prompts {
		what += " " + prompt.Request.Call.Tool
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, fmt.Sprint(time.Since(r.began).Truncate(time.Second), " ", what))
}

func (r *recorder) want(t *testing.T, calls ...string) {
	t.Helper()
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.calls, calls) {
		t.Fatalf("calls:\n got %q\nwant %q", r.calls, calls)
	}
}

func inBubble(t *testing.T, test func(*testing.T, *channeltest.World)) {
	synctest.Test(t, func(t *testing.T) { test(t, channeltest.New(t, channeltest.Options{})) })
}

// hold lets the channels do all they can, and a moment pass, so that requests have an order.
func hold(w *channeltest.World, tool string) *channeltest.Held {
	defer time.Sleep(time.Millisecond)
	return w.Hold(tool, struct{}{})
}

func TestDelayDropsWhatIsDecidedMeanwhile(t *testing.T) {
	inBubble(t, func(t *testing.T, w *channeltest.World) {
		r := newRecorder(channel.Traits{Batch: 10})
		spec := r.spec()
		spec.Delay = 20 * time.Second
		w.Runner.Set([]channel.Spec{spec})
		a := hold(w, "a")
		time.Sleep(5 * time.Second)
		hold(w, "b")
		time.Sleep(5 * time.Second)
		hold(w, "c")
		w.Decide(a, true)
		time.Sleep(time.Minute)
		r.want(t, "25s send b", "30s send c")
	})
}

func TestWindowGathersAndEndsAreToldOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, w *channeltest.World) {
		r := newRecorder(channel.Traits{Batch: 10})
		spec := r.spec()
		spec.Window = 10 * time.Second
		w.Runner.Set([]channel.Spec{spec})
		hold(w, "a")
		time.Sleep(9 * time.Second)
		b := hold(w, "b")
		time.Sleep(2 * time.Second)
		w.Decide(b, false)
		time.Sleep(time.Hour)
		r.want(t, "10s send a b", "11s update a: b", "5m0s update a: a")
	})
}

func TestBacklogIsGatheredAndGoesAheadOfUpdates(t *testing.T) {
	inBubble(t, func(t *testing.T, w *channeltest.World) {
		r := newRecorder(channel.Traits{Batch: 2, Interval: time.Second})
		w.Runner.Set([]channel.Spec{r.spec()})
		var held []*channeltest.Held
		for tool := range strings.FieldsSeq("a b c d e") {
			held = append(held, hold(w, tool))
		}
		time.Sleep(10 * time.Second)
		for _, request := range held {
			w.Decide(request, true)
			synctest.Wait()
		}
		hold(w, "f")
		time.Sleep(10 * time.Second)
		r.want(t, "0s send a", "1s send b c", "2s send d e", "10s update a: a", "11s update b: b c", "12s send f", "13s update d: d e")
	})
}

func TestRetriesBackOffUntilTheRequestEnds(t *testing.T) {
	inBubble(t, func(t *testing.T, w *channeltest.World) {
		r, tries := newRecorder(channel.Traits{Secrets: []string{"sesame"}}), make(chan struct{}, 1000)
		r.fail = func(context.Context) error { tries <- struct{}{}; return errors.New("no way to /sesame\x1b") }
		w.Runner.Set([]channel.Spec{r.spec()})
		hold(w, "a")
		time.Sleep(gateway.DefaultTimeout)
		during := len(tries)
		time.Sleep(time.Hour)
		if during < 12 || during > 22 || len(tries) != during {
			t.Errorf("%d tries while it was pending, and %d in all", during, len(tries))
		}
		w.AwaitHealth(channel.Down, "no way to /[REDACTED]‹U+001B›")
		r.want(t)
	})
}

func TestRetryAfterHoldsTheChannelAndAPermanentFailureDoesNot(t *testing.T) {
	inBubble(t, func(t *testing.T, w *channeltest.World) {
		r := newRecorder(channel.Traits{})
		answers := []error{channel.RetryAfter(time.Minute, errors.New("slow down")), channel.Permanent(errors.New("never")), nil}
		r.fail = func(context.Context) (err error) { err, answers = answers[0], answers[1:]; return err }
		w.Runner.Set([]channel.Spec{r.spec()})
		w.Decide(hold(w, "a"), true)
		hold(w, "b")
		hold(w, "c")
		time.Sleep(2 * time.Minute)
		r.want(t, "1m0s send c")
		w.AwaitHealth(channel.OK, "")
	})
}

func TestHangingChannelDelaysNoOtherAndReloadDisturbsNone(t *testing.T) {
	inBubble(t, func(t *testing.T, w *channeltest.World) {
		hanging, other := newRecorder(channel.Traits{Destination: "1"}), newRecorder(channel.Traits{Destination: "2"})
		hanging.fail = func(ctx context.Context) error { <-ctx.Done(); return context.Cause(ctx) }
		w.Runner.Set([]channel.Spec{hanging.spec(), other.spec()})
		a := hold(w, "a")
		hold(w, "b")
		w.Decide(a, true)
		other.want(t, "0s send a", "0s send b", "0s update a: a")
		w.AwaitHealth(channel.Down, "no answer within 30s")

		desk := other.desk
		if w.Runner.Set([]channel.Spec{other.spec()}); other.desk != desk {
			t.Error("an unchanged channel was opened again")
		}
		changed := other.spec()
		changed.Delay = time.Second
		w.Runner.Set([]channel.Spec{changed})
		time.Sleep(time.Minute)
		other.want(t, "0s send a", "0s send b", "0s update a: a")
	})
}

func TestRestartSendsWhatWasLostAndUpdatesWhatWasSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options, r := channeltest.Options{Store: gateway.NewMemoryStore(), Name: "home"}, newRecorder(channel.Traits{Interval: time.Minute})
		w := channeltest.New(t, options)
		w.Runner.Set([]channel.Spec{r.spec()})
		a := hold(w, "a")
		hold(w, "b")
		w.Stop()

		r.traits.Interval = 0
		w = channeltest.New(t, options)
		w.Runner.Set([]channel.Spec{r.spec()})
		time.Sleep(time.Second)
		w.Decide(a, true)
		synctest.Wait()
		w.Stop()

		time.Sleep(time.Hour) // b times out while no gate runs
		for range 2 {
			w = channeltest.New(t, options)
			w.Runner.Set([]channel.Spec{r.spec()})
			r.want(t, "0s send a", "0s send b", "1s update a: a", "1h0m1s update b: b")
			w.Stop()
		}
	})
}

// A cutStore fails once it is cut off, which to the other gates is the same as a crash.
type cutStore struct {
	gateway.Store
	cut context.Context
}

func (s cutStore) Commit(ctx context.Context, change gateway.Change) (int64, error) {
	if err := s.cut.Err(); err != nil {
		return 0, err
	}
	return s.Store.Commit(ctx, change)
}

func TestOneOfSeveralGatesSendsAndAnotherTakesOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := gateway.NewMemoryStore()
		connected, cut := context.WithCancel(t.Context())
		one, two := channeltest.New(t, channeltest.Options{Store: cutStore{store, connected}}), channeltest.New(t, channeltest.Options{Store: store})
		first, second := newRecorder(channel.Traits{}), newRecorder(channel.Traits{})
		one.Runner.Set([]channel.Spec{first.spec()})
		a := hold(one, "a")
		two.Runner.Set([]channel.Spec{second.spec()})
		time.Sleep(time.Minute)
		two.AwaitHealth(channel.OK, "another gate")

		cut()
		time.Sleep(time.Minute)
		one.AwaitHealth(channel.OK, "another gate")
		hold(two, "b")
		two.Decide(a, false)
		first.want(t, "0s send a")
		second.want(t, "2m0s send b", "2m0s update a: a")
	})
}
