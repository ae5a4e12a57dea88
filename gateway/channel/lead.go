package channel

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/internal/wait"
)

// Of the gates that share a store, one leads each channel: it alone sends and
// listens. It keeps changing an item, and another gate takes over when that item
// goes or stands still. No two clocks are compared.
const (
	leadKind      = "channel-lead"
	renewInterval = 5 * time.Second
	leadLength    = 3 * renewInterval
	watchInterval = time.Second
)

// whileLeading waits for the lead, and calls work with a context that ends if it is lost.
func (d *Desk) whileLeading(ctx context.Context, work func(context.Context) error) error {
	lead, err := d.awaitLead(ctx)
	if err != nil {
		return fmt.Errorf("the store failed: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan error)
	go func() { done <- work(ctx) }()
	renewals := time.NewTicker(renewInterval)
	defer renewals.Stop()
	for {
		select {
		case err := <-done:
			_ = d.commit(ctx, gateway.Change{Remove: []gateway.Item{lead}}) // or else it runs out
			return err
		case <-renewals.C:
		}
		if lead, err = d.takeLead(ctx, lead); err != nil {
			stop()
			<-done //nolint:errcheck // it only says that it was stopped
			if errors.Is(err, gateway.ErrConflict) {
				return nil
			}
			return fmt.Errorf("the store failed: %w", err)
		}
	}
}

func (d *Desk) awaitLead(ctx context.Context) (gateway.Item, error) {
	var seen []byte
	var since time.Time
	for {
		lead, err := d.Gate().Store().Item(ctx, leadKind, d.id)
		if err != nil && !errors.Is(err, gateway.ErrNotFound) {
			return lead, err
		}
		if !bytes.Equal(lead.Value, seen) {
			seen, since = lead.Value, time.Now()
		}
		_, leader, _ := bytes.Cut(lead.Value, []byte(" "))
		if lead.Value == nil || string(leader) == d.Gate().Name() || time.Since(since) >= leadLength {
			if lead, err = d.takeLead(ctx, lead); !errors.Is(err, gateway.ErrConflict) {
				return lead, err
			}
		}
		d.health.standBy()
		if !wait.Sleep(ctx, watchInterval) {
			return lead, ctx.Err()
		}
	}
}

// takeLead replaces previous, which is zero if there was none.
func (d *Desk) takeLead(ctx context.Context, previous gateway.Item) (gateway.Item, error) {
	lead := gateway.Item{Kind: leadKind, Key: d.id, Value: []byte(rand.Text() + " " + d.Gate().Name())}
	if previous.Value == nil {
		return lead, d.commit(ctx, gateway.Change{Add: []gateway.Item{lead}})
	}
	return lead, d.commit(ctx, gateway.Change{Remove: []gateway.Item{previous}, Put: []gateway.Item{lead}})
}
