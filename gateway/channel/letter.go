package channel

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
)

// updatePatience is how long the end of a request stays worth telling.
const updatePatience = 10 * time.Minute

// A letter is a message from when it is composed until all its requests have ended.
type letter struct {
	id, ref string
	entries []*entry
	stored  gateway.Item

	changed signal
	open    int             // how many are pending; guarded by the outbox's mutex
	wanted  context.Context // ends when none is
	drop    context.CancelFunc
}

func (l *letter) noteEnd() {
	l.changed.raise()
	if l.open--; l.open == 0 {
		l.drop()
	}
}

// enclose moves entries from the waiting list into a letter.
func (o *outbox) enclose(ctx context.Context, id string, entries []*entry) *letter {
	l := &letter{id: id, entries: entries, changed: newSignal(), open: len(entries)}
	l.wanted, l.drop = context.WithCancel(ctx)
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range entries {
		if e.letter = l; e.ended() {
			l.noteEnd()
		}
	}
	o.waiting = slices.DeleteFunc(o.waiting, func(e *entry) bool { return e.letter != nil })
	return l
}

// carry sends a letter, in a turn and a slot that the caller took, and then follows it.
func (o *outbox) carry(ctx context.Context, l *letter) {
	err := o.pacer.persist(ctx, l.wanted, func(ctx context.Context) error {
		// Once a part has gone out, people have seen even those that have ended since.
		prompts := slices.DeleteFunc(o.prompts(l.entries), Prompt.Ended)
		if l.ref == "" {
			l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool { return e.prompt.Ended() })
		}
		if len(prompts) == 0 {
			return errMoot
		}
		return o.call(ctx, l, o.channel.Send, Message{Prompts: prompts})
	})
	o.unsent.give()
	if err == nil {
		o.save(ctx, l)
	}
	if err == nil || l.ref != "" {
		o.follow(ctx, l)
	}
	l.drop()
}

func (o *outbox) call(ctx context.Context, l *letter, method func(context.Context, *Message) error, message Message) error {
	message.ID, message.Ref, message.Pending = l.id, l.ref, int(o.pending.Load())
	err := method(ctx, &message)
	l.ref = message.Ref
	return err
}

// follow updates a letter as its requests end.
func (o *outbox) follow(ctx context.Context, l *letter) {
	for untold := func(e *entry) bool { return !e.told }; slices.ContainsFunc(l.entries, untold); {
		select {
		case <-ctx.Done():
			return
		case <-l.changed:
		}
		var ended []*entry
		err := o.pacer.minor(ctx, updatePatience, func(ctx context.Context) error {
			message := Message{Prompts: o.prompts(l.entries)}
			ended = nil
			for _, e := range l.entries {
				if e.prompt.Ended() && !e.told {
					ended, message.Ended = append(ended, e), append(message.Ended, e.prompt)
				}
			}
			if ended == nil {
				return Permanent(errMoot)
			}
			return o.call(ctx, l, o.channel.Update, message)
		})
		if err != nil && ctx.Err() != nil {
			return
		}
		for _, e := range ended {
			e.told = true
		}
		o.save(ctx, l)
	}
}

// A receipt is what the store keeps of a letter that was sent.
type receipt struct {
	Ref string `json:"ref,omitzero"`
	// Requests are ids. Told are those of them whose end the message shows.
	Requests []string `json:"requests"`
	Told     []string `json:"told,omitempty"`
}

func (o *outbox) receiptKind() string { return "channel-sent/" + o.id }

// save stores a letter's receipt, or removes it when there is nothing left to tell.
func (o *outbox) save(ctx context.Context, l *letter) {
	if o.traits.Forgetful {
		return
	}
	r := receipt{Ref: l.ref}
	for _, e := range l.entries {
		if r.Requests = append(r.Requests, e.prompt.ID); e.told {
			r.Told = append(r.Told, e.prompt.ID)
		}
	}
	value, err := json.Marshal(r)
	item := gateway.Item{Kind: o.receiptKind(), Key: l.id, Value: value}
	switch {
	case err != nil:
	case len(r.Told) < len(r.Requests):
		if err = o.commit(ctx, gateway.Change{Put: []gateway.Item{item}}); err == nil {
			l.stored = item
		}
	case l.stored.Value != nil:
		err = o.commit(ctx, gateway.Change{Remove: []gateway.Item{l.stored}})
	}
	if err != nil {
		o.config.Logger.Error("could not note a channel's message, so a restart may repeat it", "channel", o.spec.Type, "error", err)
	}
}

// restore takes up the letters that an earlier run or another gate sent.
func (o *outbox) restore(ctx context.Context) error {
	if o.traits.Forgetful {
		return nil
	}
	items, err := o.Gate().Store().Items(ctx, o.receiptKind())
	if err != nil {
		return err
	}
	for _, item := range items {
		var r receipt
		if err := json.Unmarshal(item.Value, &r); err != nil {
			return err
		}
		entries, err := o.entriesOf(ctx, r)
		if err != nil {
			return err
		}
		l := o.enclose(ctx, item.Key, entries)
		if l.ref, l.stored = r.Ref, item; entries == nil {
			o.save(ctx, l) // its requests are no longer kept
		}
		o.couriers.Go(func() {
			defer l.drop()
			o.follow(ctx, l)
		})
	}
	return nil
}

func (o *outbox) entriesOf(ctx context.Context, r receipt) ([]*entry, error) {
	var entries []*entry
	for _, id := range r.Requests {
		e := o.entries[id] // only this goroutine changes the map
		if e == nil {
			request, err := o.Gate().Store().Request(ctx, id)
			if errors.Is(err, gateway.ErrNotFound) {
				continue
			} else if err != nil {
				return nil, err
			}
			e = &entry{request: &request, told: slices.Contains(r.Told, id)}
			if !e.ended() { // another gate's, whose event is still on its way
				o.entries[id] = e
			}
		}
		if e.letter == nil {
			entries = append(entries, e)
		}
	}
	return entries, nil
}
