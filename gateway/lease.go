package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
)

const (
	leaseKind    = "lease"
	leaseLength  = 30 * time.Second
	leaseRenewal = 10 * time.Second
	// leaseSpan is how much of the log a gate has to read when it starts after a crash.
	leaseSpan = 16384
)

// A lease covers all the calls that one gate is running, and all the callers
// that wait on it. A row for each call would double the cost of a commit, so it
// lists them only when it is renewed, and the log has those since.
type lease struct {
	Instance string                 `json:"instance"` // empty once the gate has closed
	Until    time.Time              `json:"until"`
	Running  map[string]runningCall `json:"running"` // by id, as of the entry After
	After    int64                  `json:"after"`
}

type runningCall struct {
	Agent string `json:"agent"`
	Tool  string `json:"tool"`
}

func (l lease) expired() bool { return isOver(l.Until.Add(-leaseLength), l.Until) }

type leaseKeeper struct {
	name, instance string
	hasCallers     func() bool
	head           int64
	running        map[string]runningCall
	renewed        time.Time
	after          int64 // of the stored lease
}

func (r *Record) releases() bool { return r.Event == RecordAllowed || r.Event == RecordSpent }

// renew puts the change's releases under this gate's lease, and adds a renewal
// if one is due. It returns the time of the last renewal.
func (k *leaseKeeper) renew(change *Change) time.Time {
	needed := len(k.running) > 0 || change.Request != nil && change.Request.Caller == k.instance
	for i := range change.Records {
		if record := &change.Records[i]; record.releases() {
			record.Gate, needed = k.name, true
		}
	}
	outrun := !k.renewed.IsZero() && k.head-k.after > leaseSpan && len(change.Records) > 0
	if !outrun && (now().Sub(k.renewed).Abs() < leaseRenewal || !needed && !k.hasCallers()) {
		return k.renewed
	}
	change.Put = append(slices.Clip(change.Put), k.item())
	return now()
}

func (k *leaseKeeper) item() Item {
	return itemOf(leaseKind, k.name, lease{Instance: k.instance, Until: now().Add(leaseLength), Running: k.running, After: k.head})
}

// surrender lets other gates take this one's requests over at once.
func (j *journal) surrender() error {
	j.turn <- struct{}{}
	defer func() { <-j.turn }()
	var change Change
	if j.lease.instance != "" && !j.lease.renewed.IsZero() {
		j.lease.instance = ""
		change.Put = []Item{j.lease.item()}
	}
	return j.write(change)
}

// hasLiveCaller reports whether someone waits for the request, on any gate.
func (g *Gate) hasLiveCaller(ctx context.Context, held *hold) (bool, error) {
	caller := held.request().Caller
	if here := held.hasCaller.Load(); here || caller == "" || g.sole {
		return here, nil
	}
	leases, err := g.leases(ctx)
	return slices.ContainsFunc(leases, func(l storedLease) bool { return l.Instance == caller && !l.expired() }), err
}

type storedLease struct {
	lease
	item Item
}

func (g *Gate) leases(ctx context.Context) ([]storedLease, error) {
	items, err := g.store.Items(ctx, leaseKind)
	leases := make([]storedLease, len(items))
	for i, item := range items {
		leases[i].item = item
		if err := jsonv2.Unmarshal(item.Value, &leases[i].lease); err != nil {
			return nil, fmt.Errorf("read lease: %w", err)
		}
	}
	return leases, err
}

func (k *leaseKeeper) committed(records []Record, head int64, renewed time.Time) {
	for i := range records {
		if record := &records[i]; record.releases() {
			k.running[record.ID] = runningCall{record.Agent, record.Tool}
		} else if record.Event == RecordFinished {
			delete(k.running, record.ID)
		}
	}
	if renewed != k.renewed {
		k.after = k.head
	}
	k.head, k.renewed = head, renewed
}

// settleLeases records an unknown outcome for the calls of gates that have died.
// A starting gate knows that the last holder of its own name is one of them.
func (g *Gate) settleLeases(ctx context.Context, starting bool) error {
	leases, err := g.leases(ctx)
	if err != nil {
		return err
	}
	for _, held := range leases {
		dead := held.expired()
		if held.item.Key == g.name {
			dead = starting
		}
		if !dead {
			continue
		}
		if err := g.settle(ctx, held); err != nil && !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return nil
}

func (g *Gate) settle(ctx context.Context, held storedLease) error {
	item, unfinished := held.item, map[string]runningCall{}
	maps.Copy(unfinished, held.Running)
	for entry, err := range g.store.Log(ctx, LogQuery{After: held.After}) {
		if err != nil {
			return err
		}
		record, _ := entry.Record() // a damaged entry is for Verify to report, and must not keep a gate from starting
		if record.releases() && record.Gate == item.Key {
			unfinished[record.ID] = runningCall{record.Agent, record.Tool}
		} else if record.Event == RecordFinished {
			delete(unfinished, record.ID)
		}
	}
	// An idle gate lets its lease run out, and renews it with its next release.
	if current, err := g.store.Item(ctx, item.Kind, item.Key); err != nil && !errors.Is(err, ErrNotFound) {
		return err
	} else if !bytes.Equal(current.Value, item.Value) {
		return ErrConflict
	}
	last := Change{Remove: []Item{item}, Wipe: true} // the gate may have died just before a wipe
	for id, released := range unfinished {
		record := outcomeRecord(id, Call{Agent: released.Agent, Tool: released.Tool}, Unknown, "the gate stopped while the call ran")
		req, err := g.store.Request(ctx, id)
		if errors.Is(err, ErrNotFound) {
			last.Records = append(last.Records, record)
			continue
		}
		if err != nil {
			return err
		}
		if req.Outcome != Running {
			continue
		}
		if err := g.finishRequest(req, record); err != nil {
			return err
		}
	}
	return g.journal.commit(last)
}

// itemOf encodes one of the gate's own types, none of which can fail to encode.
func itemOf(kind, key string, value any) Item {
	data, _ := jsonv2.Marshal(value)
	return Item{Kind: kind, Key: key, Value: data}
}
