// Package tui shows the queue on the gate's terminal.
package tui

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	tea "charm.land/bubbletea/v2"

	"github.com/airlock/airlock/gateway/channel"
)

// Settings has no keys.
type Settings struct{}

// Check implements [channel.Settings].
func (*Settings) Check() error { return nil }

// Needs implements [channel.Exclusive].
func (*Settings) Needs() (what, key string) { return "the terminal", "" }

// Open implements [channel.Opener].
func (*Settings) Open(desk *channel.Desk) channel.Channel {
	return &tui{Board: channel.NewBoard(), desk: desk}
}

type tui struct {
	*channel.Board
	desk *channel.Desk
}

func (*tui) Traits() channel.Traits {
	return channel.Traits{Local: true, Forgetful: true, Private: true, Room: math.MaxInt, Batch: 100, Replies: channel.Replies{Form: true}}
}

func (t *tui) Listen(ctx context.Context) error {
	console := t.desk.Console()
	if console == nil {
		return channel.ErrNoTerminal
	}
	in, out, err := tea.OpenTTY()
	if err != nil {
		return channel.ErrNoTerminal
	}
	defer in.Close()
	defer out.Close()
	if err := channel.InForeground(in); err != nil {
		return err
	}
	defer console.TakeScreen()()

	m := &model{prompts: t.Prompts(), decide: func(reply channel.Reply) string { return t.desk.Decide(ctx, reply, t.desk.Person()).Text }}
	program := tea.NewProgram(m, tea.WithInput(in), tea.WithOutput(out), tea.WithoutSignalHandler())
	showing, stop := context.WithCancel(ctx)
	var feeding sync.WaitGroup
	feeding.Go(func() { t.feed(showing, program) })
	t.desk.Ready("")
	_, err = program.Run()
	stop()
	feeding.Wait()
	if m.interrupted && console.Interrupt != nil {
		console.Interrupt()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return channel.Permanent(fmt.Errorf("the terminal failed: %w", err))
	}
	return channel.Permanent(errors.New("it was closed on the terminal: restart the gate to get it back"))
}

func (t *tui) feed(ctx context.Context, program *tea.Program) {
	for {
		select {
		case <-ctx.Done():
			program.Quit()
			return
		case <-t.Changed():
			program.Send(t.Prompts())
		}
	}
}
