package witness

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/gateway"
)

// A disk knows how much of its log would survive a power cut.
type disk struct {
	gateway.Store
	durable int64
	// afterSync stands for the calls that go on meanwhile.
	afterSync func() error
}

func (d *disk) Sync(ctx context.Context) error {
	last, err := gateway.LastEntry(ctx, d)
	d.durable = last.Seq
	return errors.Join(err, d.afterSync())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWitness(t *testing.T) (w Witness, d *disk, call func() error) {
	d = &disk{Store: gateway.NewMemoryStore()}
	w = Witness{Store: d, Path: filepath.Join(t.TempDir(), "audit.head")}
	d.afterSync = func() error { return w.commit(t.Context(), gateway.Record{Event: gateway.RecordAllowed}) }
	return w, d, d.afterSync
}

func TestOnlyADurableHeadIsRecorded(t *testing.T) {
	w, d, call := newWitness(t)
	must(t, call())
	for range 3 {
		_, err := w.Record(t.Context())
		must(t, err)
		if note, err := w.read(); err != nil || note.Head.Seq != d.durable || d.durable == 0 {
			t.Fatalf("entry %d is recorded, and %d is durable: %v", note.Head.Seq, d.durable, err)
		}
	}
}

func TestAnotherGateMayTrimOnlyAHeadThatIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, _, call := newWitness(t)
		w.Shared = true
		must(t, call())
		head, err := w.Record(t.Context())
		must(t, errors.Join(err, gateway.Trim(t.Context(), w.Store, head.Seq+1)))
		if _, err := w.Verify(t.Context()); !errors.Is(err, gateway.ErrBroken) {
			t.Errorf("Verify = %v", err)
		}
		time.Sleep(24 * time.Hour)
		_, err = w.Record(t.Context())
		must(t, err)
	})
}
