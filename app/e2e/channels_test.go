//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/airlock/airlock/gateway/channel/channeltest"
	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/mobileapi"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// useChannels puts channels beside the dashboard in the config.
func (w *world) useChannels(channels string) {
	text, err := os.ReadFile(w.home.Config())
	check(w.t, err)
	text = regexp.MustCompile(`provider: .*`).ReplaceAll(text, []byte("provider: [{type: dashboard, port: 0}, "+channels+"]"))
	check(w.t, os.WriteFile(w.home.Config(), text, 0o600))
}

func (w *world) awaitChannel(name, state, detail string) {
	w.t.Helper()
	mcptest.Eventually(w.t, name+" to be "+state, func() bool {
		health, err := w.approver().Health(w.t.Context())
		return err == nil && slices.ContainsFunc(health.Channels, func(p mobileapi.Part) bool {
			return p.Name == name && p.State == state && strings.Contains(p.Detail, detail)
		})
	})
}

func (c client) write(text string) <-chan bool {
	ran := make(chan bool, 1)
	go func() {
		result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: "up_write", Arguments: map[string]string{"text": text}})
		ran <- err == nil && !result.IsError
	}()
	return ran
}

func TestDetachedGateSaysItHasNoTerminalAndTakesANewChannel(t *testing.T) {
	w, chat := newWorld(t), channeltest.NewTelegram(11)
	t.Cleanup(chat.Close)
	w.useChannels("{type: stdio}")
	ran := w.stdio("mcp", "--agent", "coder").write("hello")
	request := w.pending(1)[0]
	w.awaitChannel("stdio", "down", "no terminal")

	w.useChannels(fmt.Sprintf("{type: tui}, {type: telegram, bot_token: %q, chat_id: 11, api_url: %q}", channeltest.BotToken, chat.URL))
	w.awaitChannel("tui", "down", "no terminal")
	mcptest.Eventually(t, "the message", func() bool { return strings.Contains(chat.Transcript(), "text: hello") })
	chat.Type(11, "approve "+request.Code)
	if !<-ran {
		t.Error("the call did not run")
	}
}

// A terminal is a pseudo-terminal, and the screen that its output draws.
type terminal struct {
	*testing.T
	keys io.Writer

	mu     sync.Mutex
	screen *vt.Emulator
}

func (t *terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Write(output)
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.String()
}

func (t *terminal) await(pattern string) {
	t.Helper()
	mcptest.Eventually(t.T, pattern, func() bool { return regexp.MustCompile(pattern).MatchString(t.text()) })
}

func (t *terminal) press(keys string) {
	_, err := io.WriteString(t.keys, keys)
	check(t.T, err)
}

func TestTUIInAPseudoTerminal(t *testing.T) {
	w := newWorld(t)
	w.useChannels("{type: tui}")
	serve := w.command("serve")
	serve.Env = append(serve.Env, "TERM=xterm-256color")
	device, err := pty.StartWithSize(serve, &pty.Winsize{Cols: 90, Rows: 24})
	check(t, err)
	term := &terminal{T: t, keys: device, screen: vt.NewEmulator(90, 24)}
	go func() { _, _ = io.Copy(term, device) }()
	go func() { _, _ = io.Copy(device, term.screen) }() // its answers to queries
	t.Cleanup(func() {
		if device.Close(); t.Failed() {
			t.Log(term.text())
		}
	})
	term.await("0 waiting")
	w.gate()

	agent := w.stdio("mcp", "--agent", "coder")
	var ran []<-chan bool
	for i, text := range []string{"first \x1b[2J", channeltest.Numbered(200), "third", "fourth"} {
		ran = append(ran, agent.write(text))
		term.await(fmt.Sprint(i+1, " waiting"))
	}
	requests := w.pending(4)
	term.await(`> ` + requests[0].Code + ` +4:5\d  coder  up/write`)
	term.await(`text: first ‹U\+001B›\[2J`)

	term.press("j")
	term.await("line 0 ")
	time.Sleep(time.Second) // for which a request that has just come up cannot be approved
	term.press("a")
	term.await("Read to its end first")
	term.press("G")
	term.await("line 199 ")
	term.press("a")
	term.await("3 waiting")
	term.press("k")
	term.await("text: first")
	term.press("d")
	term.await("text: third")
	term.press("rnot a good idea\r")
	term.await("1 waiting")
	w.approve(requests[3].ID)
	term.await("0 waiting")
	if got := []bool{<-ran[0], <-ran[1], <-ran[2], <-ran[3]}; !slices.Equal(got, []bool{false, true, false, true}) {
		t.Errorf("which calls ran: %v", got)
	}

	term.press("\x03")
	check(t, serve.Wait())
	term.await("the gate is up") // the log is back
}
