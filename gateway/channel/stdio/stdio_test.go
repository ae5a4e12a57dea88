package stdio_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/channel/channeltest"
	"github.com/airlock/airlock/gateway/channel/stdio"
)

func TestPromptsAndAnswers(t *testing.T) {
	in, keyboard, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	screen := &channeltest.Text{}
	w := channeltest.New(t, channeltest.Options{Console: &channel.Console{In: in, Out: screen}}).Start("stdio", &stdio.Settings{})
	first, second := w.Command("echo \x1b[2J\r"+strings.Repeat("x", 100_000)+"end"), w.Command("make clean")
	w.AwaitText(screen.String, second.Code)
	if text := screen.String(); strings.ContainsAny(text, "\x1b\r") || !strings.Contains(text, "xend") {
		t.Errorf("printed %.200q", text)
	}
	fmt.Fprintln(keyboard, "y")
	w.AwaitText(screen.String, channel.Usage)
	fmt.Fprintf(keyboard, "approve %s\r\n", first.Code)
	first.WantRun("ada via stdio")

	// A reload hands the input on, and drops no line.
	w.Runner.Set(nil)
	fmt.Fprintln(keyboard, "deny", second.Code, "not now")
	w.Start("stdio", &stdio.Settings{})
	second.WantDenied("not now")

	keyboard.Close()
	w.AwaitHealth(channel.Down, "standard input has ended")
}

func TestWithoutATerminalItIsDownAndSilent(t *testing.T) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer null.Close()
	log := &channeltest.Text{}
	for _, console := range []*channel.Console{nil, {In: null, Out: log}} {
		w := channeltest.New(t, channeltest.Options{Console: console})
		held := w.Command("ls")
		w.Start("stdio", &stdio.Settings{}).AwaitHealth(channel.Down, "this gate has no terminal")
		w.Decide(held, true)
		held.WantRun("bob via tray")
	}
	if log.String() != "" {
		t.Errorf("a log got %q", log)
	}
}
