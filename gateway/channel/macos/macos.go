// Package macos asks in a dialog, one request at a time.
package macos

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway/channel"
)

// script is all the AppleScript there is: what an agent wrote is only ever an argument.
// No button is the default, so a stray Return decides nothing.
const script = `on run argv
	set {theText, theChoice, theLink, theSound, theLimit} to argv
	if theSound is not "" then display notification "A call needs your approval" with title "Airlock" sound name theSound
	activate
	try
		set theAnswer to display dialog theText with title "Airlock" with icon caution buttons {"Later", "Deny", theChoice} cancel button "Later" giving up after (theLimit as integer)
	on error number -128
		return "Later"
	end try
	if button returned of theAnswer is "Review" and theLink is not "" then open location theLink
	return button returned of theAnswer
end run`

// Settings are the channel's keys.
type Settings struct {
	// Sound names a system sound, such as Glass.
	Sound string `yaml:"sound"`
}

// Check implements [channel.Settings].
func (*Settings) Check() error {
	if runtime.GOOS != "darwin" {
		return channel.Wrong("type", "the macos channel works only on macOS, and this is %s: use tui, or the desktop app", runtime.GOOS)
	}
	return nil
}

// Needs implements [channel.Exclusive].
func (*Settings) Needs() (what, key string) { return "the dialog", "" }

// Open implements [channel.Opener].
func (s *Settings) Open(desk *channel.Desk) channel.Channel {
	return &dialogs{Board: channel.NewBoard(), desk: desk, sound: s.Sound, osascript: "/usr/bin/osascript"}
}

type dialogs struct {
	*channel.Board
	desk             *channel.Desk
	sound, osascript string
	shown            []string // the ids of pending requests that have had their dialog
}

func (*dialogs) Traits() channel.Traits {
	// A dialog does not scroll. Its text is in a command line, which other users
	// can list, so secrets are masked.
	return channel.Traits{Local: true, Forgetful: true, Room: 1500, Lines: 20, Batch: 100}
}

func (d *dialogs) Listen(ctx context.Context) error {
	for {
		prompts := d.Prompts()
		d.shown = slices.DeleteFunc(d.shown, func(id string) bool { return channel.Index(prompts, id) < 0 })
		if next := slices.IndexFunc(prompts, func(p channel.Prompt) bool { return !slices.Contains(d.shown, p.ID) }); next >= 0 {
			if err := d.ask(ctx, prompts[next]); err != nil {
				return err
			}
			d.shown = append(d.shown, prompts[next].ID)
			continue
		}
		d.desk.Ready("")
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-d.Changed():
		}
	}
}

// ask shows a dialog until it is answered or its request ends.
func (d *dialogs) ask(ctx context.Context, prompt channel.Prompt) error {
	open, closeDialog := context.WithCancel(ctx)
	defer closeDialog()
	var button []byte
	done := make(chan error, 1)
	go func() {
		var err error
		button, err = d.command(open, prompt).Output()
		done <- err
	}()
	// A dialog that cannot be shown fails at once.
	up := time.After(time.Second)
	for {
		select {
		case <-up:
			d.desk.Ready("")
		case <-d.Changed():
			if channel.Index(d.Prompts(), prompt.ID) < 0 {
				closeDialog()
			}
		case err := <-done:
			switch {
			case open.Err() != nil:
				return ctx.Err()
			case err != nil:
				return fmt.Errorf("osascript could not show the dialog, which needs a logged-in desktop: %w", err)
			}
			if pressed := strings.TrimSpace(string(button)); pressed == "Approve" || pressed == "Deny" {
				d.desk.Decide(ctx, channel.Reply{Code: prompt.Code, Approve: pressed == "Approve"}, d.desk.Person())
			}
			return nil
		}
	}
}

func (d *dialogs) command(ctx context.Context, prompt channel.Prompt) *exec.Cmd {
	choice := "Review"
	if prompt.Approvable() {
		choice = "Approve"
	}
	// The dialog must go even if the gate dies. Zero is no limit.
	var limit int
	if !prompt.ExpiresAt.IsZero() {
		limit = max(int(time.Until(prompt.ExpiresAt).Seconds()), 0) + 1
	}
	cmd := exec.CommandContext(ctx, d.osascript, "-e", script, "--", prompt.Text, choice, prompt.Link, d.sound, strconv.Itoa(limit))
	cmd.Env, cmd.WaitDelay = []string{"LANG=en_US.UTF-8"}, time.Second
	return cmd
}
