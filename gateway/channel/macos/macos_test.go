//go:build unix

package macos

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/channel/channeltest"
)

// The stand-in writes down its pid and arguments, and waits for a button.
const standIn = `#!/bin/sh
PATH=/usr/bin:/bin
cd "${0%/*}"
test -e broken && exit 1
printf '%s\0' $$ "$@" > shown.tmp && mv shown.tmp shown
until test -e button; do sleep 0.02; done
cat button && rm button
`

type desktop struct {
	*channeltest.World
	dir string
}

func start(t *testing.T) desktop {
	d := desktop{channeltest.New(t, channeltest.Options{}), t.TempDir()}
	d.put("osascript", standIn)
	d.Runner.Set([]channel.Spec{{Type: "macos", Open: func(desk *channel.Desk) channel.Channel {
		return &dialogs{Board: channel.NewBoard(), desk: desk, osascript: filepath.Join(d.dir, "osascript")}
	}}})
	t.Cleanup(d.Stop)
	return d
}

func (d desktop) put(name, text string) {
	d.Must(os.WriteFile(filepath.Join(d.dir, "new"), []byte(text), 0o700))
	d.Must(os.Rename(filepath.Join(d.dir, "new"), filepath.Join(d.dir, name)))
}

// dialog waits for a request's dialog.
func (d desktop) dialog(held *channeltest.Held) (pid int, text, choice string) {
	var shown []byte
	d.Eventually("the dialog", func() bool {
		shown, _ = os.ReadFile(filepath.Join(d.dir, "shown"))
		return strings.Contains(string(shown), held.Code)
	})
	args := strings.Split(string(shown), "\x00")
	if args[1] != "-e" || args[2] != script || args[3] != "--" {
		d.Fatalf("osascript got %q", args)
	}
	pid, _ = strconv.Atoi(args[0])
	return pid, args[4], args[5]
}

func TestDialogsComeInTurnAndCloseWhenTheRequestEnds(t *testing.T) {
	d := start(t)
	const command = `echo " & (beep) & "`
	first, second, third := d.Command(command), d.Command("two"), d.Command("three")
	if _, text, choice := d.dialog(first); !strings.Contains(text, command) || choice != "Approve" {
		t.Errorf("the dialog offers %s for %q", choice, text)
	}
	d.put("button", "Approve\n")
	first.WantRun("ada via macos")

	pid, _, _ := d.dialog(second)
	d.Decide(second, false)
	d.dialog(third)
	if syscall.Kill(pid, 0) == nil {
		t.Error("the second dialog is still open")
	}
	d.put("button", "Later\n")
	d.dialog(d.Command("four"))
	third.WantPending()
}

func TestCallThatADialogCannotHoldGetsReview(t *testing.T) {
	d := start(t)
	for _, command := range []string{strings.Repeat("x", 5000), "true" + strings.Repeat("\n", 60) + "rm x"} {
		held := d.Command(command)
		if _, text, choice := d.dialog(held); choice != "Review" || strings.Count(text, "\n") > 30 {
			t.Errorf("the dialog offers %s for %q", choice, text)
		}
		d.put("button", "Deny\n")
		held.WantDenied("")
	}
}

func TestDialogThatFailsIsShownAgain(t *testing.T) {
	d := start(t)
	d.put("broken", "")
	held := d.Command("ls")
	d.AwaitHealth(channel.Down, "could not show the dialog")
	d.Must(os.Remove(filepath.Join(d.dir, "broken")))
	d.dialog(held)
	d.AwaitHealth(channel.OK, "")
}

func TestQuestionWithChoicesGetsReview(t *testing.T) {
	d := start(t)
	if _, text, choice := d.dialog(d.Question("Where?", "staging", "production")); choice != "Review" {
		t.Errorf("the dialog offers %s for %q", choice, text)
	}
}
