package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/airlock/airlock/mobileapi"
)

// benchApprover times the approver API on queues of several shapes.
func benchApprover(ctx context.Context, b *bench) error {
	gate, err := b.startHoldingGate(ctx, "")
	if err != nil {
		return err
	}
	defer gate.stop()
	for _, queue := range []struct {
		name           string
		requests, size int
	}{{"10 of 100 B", 10, 100}, {"900 of 100 B", 900, 100}, {"100 of 100 KB", 100, 100_000}, {"6 of 4 MiB", 6, 4 << 20}} {
		call, ids := `{"tool":"files/write","args":`+writeArgs(queue.size)+"}", make([]string, queue.requests)
		for i := range ids {
			if ids[i], err = gate.propose(ctx, call, "pending"); err != nil {
				return err
			}
		}
		if err := b.timeQueue(ctx, "Approver API, "+queue.name+" pending: ", gate.approver, ids); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) timeQueue(ctx context.Context, what string, approver *mobileapi.Client, ids []string) error {
	const runs = 5
	err := errors.Join(
		b.median(what+"list", runs, func() error {
			pending, err := approver.Pending(ctx)
			if err == nil && len(pending) != len(ids) {
				err = fmt.Errorf("it has %d requests", len(pending))
			}
			return err
		}),
		b.median(what+"approve one", runs, func() error {
			_, err := approver.Decide(ctx, ids[0], mobileapi.Decision{Decision: "approved"})
			ids = ids[1:]
			return err
		}),
	)
	if err != nil {
		return err
	}
	began := time.Now()
	result, err := approver.DecideMany(ctx, mobileapi.Decisions{IDs: ids, Decision: "denied"})
	if err == nil && len(result.Denied) != len(ids) {
		err = fmt.Errorf("only %d of %d were denied", len(result.Denied), len(ids))
	}
	b.time(what+"deny the rest at once", time.Since(began), 0)
	return err
}
