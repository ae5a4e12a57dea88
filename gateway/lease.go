package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
)

const (
	leaseKind    = "lease"
	leaseLength  = 30 * time.Second
	leaseRenewal = 10 * time.Second
)

// A lease covers all the calls that one gate is running. A row for each call
// would double the cost of a commit, so it only says where in the log they start.
type lease struct {
	Until time.Time `json:"until"`
	After int64     `json:"after"` // every unfinished call was released after this entry
}

type leaseKeeper struct {
	name    string
	head    int64
	running map[string]int64 // by call, an entry before its release
	renewed time.Time
}

func (r *Record) releases() bool { return r.Event == RecordAllowed || r.Event == RecordSpent }

// renew puts the change's releases under this gate's lease, and adds a renewal
// if one is due. It returns the time of the last renewal.
func (k *leaseKeeper) renew(change *Change) time.Time {
	needed := len(k.running) > 0
	for i := range change.Records {
		if record := &change.Records[i]; record.releases() {
			record.Gate, needed = k.name, true
		}
	}
	if !needed || now().Sub(k.renewed).Abs() < leaseRenewal {
		return k.renewed
	}
	held := lease{Until: now().Add(leaseLength), After: k.head}
	for _, seq := range k.running {
		held.After = min(held.After, seq)
	}
	change.Put = append(change.Put, itemOf(leaseKind, k.name, held))
	return now()
}

func (k *leaseKeeper) committed(records []Record, head int64, renewed time.Time) {
	for i := range records {
		if record := &records[i]; record.releases() {
			k.running[record.ID] = k.head
		} else if record.Event == RecordFinished {
			delete(k.running, record.ID)
		}
	}
	k.head, k.renewed = head, renewed
}

// settleLeases records an unknown outcome for the calls of gates that have died.
// A starting gate knows that the last holder of its own name is one of them.
func (g *Gate) settleLeases(ctx context.Context, starting bool) error {
	items, err := g.store.Items(ctx, leaseKind)
	if err != nil {
		return err
	}
	for _, item := range items {
		var held lease
		if err := jsonv2.Unmarshal(item.Value, &held); err != nil {
			return fmt.Errorf("read lease: %w", err)
		}
		dead := now().After(held.Until)
		if item.Key == g.name {
			dead = starting
		}
		if !dead {
			continue
		}
		if err := g.settle(ctx, item, held.After); err != nil && !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return nil
}

func (g *Gate) settle(ctx context.Context, item Item, after int64) error {
	unfinished := map[string]Record{}
	for entry, err := range g.store.Log(ctx, LogQuery{After: after}) {
		if err != nil {
			return err
		}
		record, err := entry.Record()
		if err != nil {
			return err
		}
		if record.releases() && record.Gate == item.Key {
			unfinished[record.ID] = record
		} else if record.Event == RecordFinished {
			delete(unfinished, record.ID)
		}
	}
	last := Change{Remove: []Item{item}}
	for id, released := range unfinished {
		record := outcomeRecord(id, Call{Agent: released.Agent, Tool: released.Tool}, Unknown, "the gate stopped while the call ran")
		if released.Event == RecordAllowed {
			last.Records = append(last.Records, record)
			continue
		}
		req, err := g.store.Request(ctx, id)
		if err != nil {
			return err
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
