package gateway

import (
	"context"
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
)

const (
	pauseKind   = "pause"
	pauseReason = "a person has paused all calls; stop and tell the user"
)

// A Pause is the emergency stop: who made it, and when.
type Pause struct {
	By    Approver  `json:"by"`
	Since time.Time `json:"since"`
}

// Paused returns the pause in force, or nil.
func (g *Gate) Paused() *Pause { return g.paused.Load() }

// Pause denies every open request, and every call until [Gate.Resume], across
// restarts. It takes effect even if it returns an error for not being stored.
func (g *Gate) Pause(by Approver) error {
	pause := &Pause{By: by, Since: now()}
	g.controls.Lock()
	g.setPause(pause)
	err := g.journal.commit(Change{
		Put:     []Item{itemOf(pauseKind, pauseKind, pause)},
		Records: []Record{{Time: pause.Since, Event: RecordPaused, By: by}},
		Sync:    true,
	})
	g.pauseUnsaved = err != nil
	g.controls.Unlock()
	for _, held := range g.queue.all() {
		held.mu.Lock()
		g.denyForPause(held, pause)
		held.mu.Unlock()
	}
	return err
}

// denyForPause does not wait for the disk: the synced pause already refuses
// the call. The caller holds held.mu.
func (g *Gate) denyForPause(held *hold, pause *Pause) {
	for held.isOpen() && held.request().Status == Pending {
		next, record := g.decided(held, Decision{Reason: pauseReason, By: pause.By})
		g.refuse(held, next, record)
	}
	g.close(held, pauseReason)
}

// Resume ends a pause.
func (g *Gate) Resume(ctx context.Context, by Approver) error {
	g.controls.Lock()
	defer g.controls.Unlock()
	items, err := g.store.Items(ctx, pauseKind)
	if err != nil || len(items) == 0 && g.Paused() == nil {
		return err
	}
	record := Record{Time: now(), Event: RecordResumed, By: by}
	if err := g.journal.commit(Change{Remove: items, Records: []Record{record}, Sync: true}); err != nil {
		return err
	}
	g.pauseUnsaved = false
	g.setPause(nil)
	return nil
}

func (g *Gate) loadPause(ctx context.Context) error {
	g.controls.Lock()
	defer g.controls.Unlock()
	items, err := g.store.Items(ctx, pauseKind)
	if err != nil || g.pauseUnsaved {
		return err
	}
	var pause *Pause
	for _, item := range items {
		if err := jsonv2.Unmarshal(item.Value, &pause); err != nil {
			return fmt.Errorf("read the pause: %w", err)
		}
	}
	g.setPause(pause)
	return nil
}

func (g *Gate) setPause(pause *Pause) {
	if was := g.paused.Swap(pause); (was == nil) != (pause == nil) {
		g.queue.publish(Event{Kind: EventPause})
	}
}
