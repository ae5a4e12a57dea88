// Package stdio prints prompts on standard error and reads replies from standard input.
package stdio

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"golang.org/x/term"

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
	s := &stdio{desk: desk, console: desk.Console()}
	if s.console != nil && isNothing(s.console.In) {
		s.console = nil // a service or a detached gate, whose standard error is a log
	}
	return s
}

func isNothing(file *os.File) bool {
	info, err := file.Stat()
	null, _ := os.Stat(os.DevNull)
	return err != nil || !term.IsTerminal(int(file.Fd())) && os.SameFile(info, null)
}

type stdio struct {
	desk    *channel.Desk
	console *channel.Console
}

func (*stdio) Traits() channel.Traits {
	// Standard error may be a log, so secrets are masked.
	return channel.Traits{Local: true, Forgetful: true, Room: 1 << 20, Batch: 100, Replies: channel.Replies{Typed: true}}
}

func (s *stdio) Send(_ context.Context, message *channel.Message) error {
	return s.print("\n" + channel.Join(message.Prompts))
}

func (s *stdio) Update(_ context.Context, message *channel.Message) error {
	return s.print(channel.Summaries(message.Ended))
}

func (s *stdio) print(text string) error {
	if s.console == nil {
		return channel.ErrNoTerminal
	}
	columns, _, err := term.GetSize(int(s.console.In.Fd()))
	if err != nil || columns == 0 {
		columns = math.MaxInt
	}
	_, err = fmt.Fprintln(s.console, strings.Join(channel.WrapColumns(text, columns), "\n"))
	return err
}

func (s *stdio) Listen(ctx context.Context) error {
	if s.console == nil {
		return channel.ErrNoTerminal
	}
	if err := channel.InForeground(s.console.In); err != nil {
		return err
	}
	s.desk.Ready("")
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case line, open := <-s.console.Lines():
			if !open {
				return channel.Permanent(errors.New("standard input has ended, so nothing can be answered here"))
			}
			if err := s.hear(ctx, line); err != nil {
				return err
			}
		}
	}
}

func (s *stdio) hear(ctx context.Context, line string) error {
	switch answer := s.desk.Hear(ctx, line, s.desk.Person()); {
	case answer.Redundant || strings.TrimSpace(line) == "":
		return nil
	case answer.Text == "":
		return s.print(channel.Usage)
	default:
		return s.print(answer.Text)
	}
}
