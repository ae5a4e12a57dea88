package desktop

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"

	"github.com/airlock/airlock/app/desktop/link"
)

// A Bridge is what the page can call, as window.go.desktop.Bridge.
type Bridge struct {
	app *app

	mu      sync.Mutex // guards streams
	streams map[string]context.CancelFunc
}

// Shell is the app's own state. The event "shell" carries it on each change.
type Shell struct {
	// Remote is the gate's address, or empty for this computer's.
	Remote string `json:"remote"`
	// Problem says why the gate cannot be started or reached.
	Problem       string `json:"problem"`
	DoNotDisturb  bool   `json:"doNotDisturb"`
	LaunchAtLogin bool   `json:"launchAtLogin"`
}

func shellOf(state link.State, preferences preferences) Shell {
	return Shell{state.Remote, state.Problem, preferences.DoNotDisturb, preferences.LaunchAtLogin}
}

// Shell returns the app's own state.
func (b *Bridge) Shell() Shell {
	state, _ := b.app.link.State()
	preferences, _ := b.app.settings.get()
	return shellOf(state, preferences)
}

// Ready says that the page has rendered and listens for events.
func (b *Bridge) Ready() {
	b.app.options.Logger.Info("the window is ready")
	b.app.window.ready()
}

// OpenStream emits the gate's event stream as events named "stream:"+id, and
// then null. It stands in for a streamed response, which Windows would buffer.
func (b *Bridge) OpenStream(id string) {
	ctx, cancel := context.WithCancel(b.app.ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.streams[id] = cancel
	go func() {
		defer b.CloseStream(id)
		event := "stream:" + id
		err := b.app.link.Relay(ctx, func(text string) { b.app.window.emit(event, text) })
		b.app.options.Logger.Debug("the window's stream ended", "error", err)
		b.app.window.emit(event, nil)
	}()
}

// CloseStream ends a stream.
func (b *Bridge) CloseStream(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if cancel := b.streams[id]; cancel != nil {
		cancel()
		delete(b.streams, id)
	}
}

// SetDoNotDisturb turns notifications off or on. Requests still queue.
func (b *Bridge) SetDoNotDisturb(on bool) error { return b.app.setDoNotDisturb(on) }

// SetLaunchAtLogin installs or removes the login item.
func (b *Bridge) SetLaunchAtLogin(on bool) error { return b.app.setLaunchAtLogin(on) }

// Attach leaves the present gate for one elsewhere, once that has accepted the token or link.
func (b *Bridge) Attach(addressOrLink, token string) error {
	ctx, cancel := context.WithTimeout(b.app.ctx, patience)
	defer cancel()
	remote, err := link.Pair(ctx, addressOrLink, token)
	if err != nil {
		return err
	}
	return b.app.switchTo(remote)
}

// Detach goes back to this computer's gate.
func (b *Bridge) Detach() error { return b.app.switchTo(link.Remote{}) }

// Save asks where to save the answer to a GET of apiPath, and downloads it there.
func (b *Bridge) Save(apiPath, fileName string) error {
	if !strings.HasPrefix(apiPath, "/mobile/") {
		return errors.New("only the gate's own API can be saved")
	}
	path, err := b.app.window.askWhereToSave(filepath.Base(fileName))
	if err != nil || path == "" {
		return err
	}
	return b.app.link.Download(b.app.ctx, apiPath, path)
}
