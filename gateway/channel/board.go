package channel

import (
	"context"
	"slices"
	"sync"
)

// A Board is the sending half of a Forgetful channel that shows a list: it keeps
// the pending prompts for the channel's Listen to draw.
type Board struct {
	changed signal

	mu      sync.Mutex // guards prompts
	prompts []Prompt
}

// NewBoard returns an empty board.
func NewBoard() *Board { return &Board{changed: newSignal()} }

// Send implements [Channel].
func (b *Board) Send(_ context.Context, message *Message) error {
	b.replace(message.Prompts, message.Prompts)
	return nil
}

// Update implements [Channel].
func (b *Board) Update(_ context.Context, message *Message) error {
	b.replace(message.Ended, nil)
	return nil
}

func (b *Board) replace(gone, added []Prompt) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.prompts = append(slices.DeleteFunc(b.prompts, func(p Prompt) bool { return Index(gone, p.ID) >= 0 }), added...)
	b.changed.raise()
}

// forget empties the board, before the channel is sent everything again.
func (b *Board) forget() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.prompts = nil
}

// Changed delivers a value when [Board.Prompts] has something new to say.
func (b *Board) Changed() <-chan struct{} { return b.changed }

// Prompts returns the pending prompts, oldest first.
func (b *Board) Prompts() []Prompt {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.prompts)
}

// Index returns the place of a request among prompts, or -1.
func Index(prompts []Prompt, requestID string) int {
	return slices.IndexFunc(prompts, func(p Prompt) bool { return p.ID == requestID })
}
