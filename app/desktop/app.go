package desktop

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gen2brain/beeep"

	"github.com/airlock/airlock/app/desktop/host"
	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/app/desktop/notify"
	"github.com/airlock/airlock/app/desktop/tray"
	"github.com/airlock/airlock/mobileapi"
)

// app wires the link to the window, the tray and the notifications.
type app struct {
	options  Options
	settings *settings
	knocks   <-chan struct{}
	login    host.LoginItem
	link     *link.Link
	notifier *notify.Notifier
	news     chan mobileapi.Activity
	window   window
	tray     atomic.Pointer[tray.Tray]

	ctx     context.Context // ends when the app quits
	stop    context.CancelFunc
	workers sync.WaitGroup

	asking    atomic.Bool // the question whether to quit is on the screen
	switching sync.Mutex  // held while changing gates
}

func newApp(options Options, settings *settings, knocks <-chan struct{}) *app {
	a := &app{
		options:  options,
		settings: settings,
		knocks:   knocks,
		login:    host.LoginItem{Home: options.Home.Dir, Command: options.LoginCommand},
		news:     make(chan mobileapi.Activity, 3),
		window:   window{opened: make(chan struct{})},
	}
	a.ctx, a.stop = context.WithCancel(context.Background())
	settings.current.LaunchAtLogin = a.login.Enabled()
	a.link = link.New(link.Config{OpenLocal: localOpener(options), OnNews: a.queueNews}, settings.current.Remote)
	beeep.AppName = "Airlock"
	a.notifier = &notify.Notifier{Fallback: a.notifyPlainly}
	a.notifier.Server, a.notifier.Traits = a.notificationServer()
	return a
}

func (a *app) start(wails context.Context) {
	a.window.open(wails)
	a.workers.Go(func() { a.link.Run(a.ctx) })
	a.startNotifications(wails)
	a.workers.Go(a.runNotifications)
	a.workers.Go(a.runNews)
	a.workers.Go(a.runTray)
	a.workers.Go(a.runWindow)
	a.workers.Go(a.runAwake)
	a.workers.Go(func() { each(a.ctx, a.knocks, func(struct{}) { a.window.show() }) })
}

// exit stops the gate, withdraws the notifications and ends the process. Wails'
// own Quit can wait for good: on an open dialog, or on macOS for the next event.
func (a *app) exit() {
	a.stop()
	time.AfterFunc(15*time.Second, func() {
		a.options.Logger.Error("gave up waiting for a clean stop")
		os.Exit(1)
	})
	a.workers.Wait()
	os.Exit(0)
}

func each[T any](ctx context.Context, values <-chan T, use func(T)) {
	for {
		select {
		case value := <-values:
			use(value)
		case <-ctx.Done():
			return
		}
	}
}

// watch calls draw now, on each change and each second of a countdown, until
// the app quits. An idle app does not wake at all.
func (a *app) watch(draw func(link.State, preferences)) {
	const longQueue, rest = 4, 200 * time.Millisecond
	for a.ctx.Err() == nil {
		state, stateChanged := a.link.State()
		preferences, preferencesChanged := a.settings.get()
		var tick <-chan time.Time
		if len(state.Pending) > 0 {
			tick = time.After(time.Second)
		}
		draw(state, preferences)
		if len(state.Pending) >= longQueue {
			time.Sleep(rest) // a flood is drawn in a few steps
		}
		select {
		case <-stateChanged:
		case <-preferencesChanged:
		case <-tick:
		case <-a.ctx.Done():
		}
	}
}

func (a *app) runNotifications() {
	a.watch(func(state link.State, preferences preferences) {
		if preferences.DoNotDisturb {
			state.Pending = nil
		}
		a.notifier.Sync(state.Pending)
	})
	a.notifier.Sync(nil)
}

// queueNews drops news in a flood; the window lists all of it.
func (a *app) queueNews(news mobileapi.Activity) {
	select {
	case a.news <- news:
	default:
	}
}

func (a *app) runNews() {
	each(a.ctx, a.news, func(news mobileapi.Activity) {
		if preferences, _ := a.settings.get(); !preferences.DoNotDisturb {
			a.warn("show a notification", a.notifier.Announce(news.Title, news.Body))
		}
	})
}

// notifyPlainly has fixed wording because on Windows beeep may hand its text to PowerShell.
func (a *app) notifyPlainly(cause error) {
	a.warn("show a notification", cause)
	go func() {
		a.warn("show a plain notification", beeep.Alert("An agent is waiting", "Open Airlock to answer it.", ""))
	}()
}

func (a *app) runTray() {
	icon, err := tray.Start(func(choice tray.Choice) { go a.choose(choice) })
	if err != nil {
		a.warn("show the tray icon", err)
		a.window.show()
		return
	}
	defer icon.Remove()
	a.tray.Store(icon)
	if a.options.Hidden {
		a.workers.Go(a.showUnlessTray)
	} else if runtime.GOOS == "darwin" {
		a.window.show() // leaving the Dock can send the window to the back
	}
	var planner tray.Planner
	a.watch(func(state link.State, preferences preferences) {
		icon.Draw(planner.Plan(state, tray.Settings{DoNotDisturb: preferences.DoNotDisturb, LaunchAtLogin: preferences.LaunchAtLogin}, time.Now()))
	})
}

func (a *app) hasTray() bool {
	icon := a.tray.Load()
	return icon != nil && icon.Visible()
}

// showUnlessTray gives the panel, which also starts at login, a moment to come up.
func (a *app) showUnlessTray() {
	select {
	case <-time.After(5 * time.Second):
		if !a.hasTray() {
			a.window.show()
		}
	case <-a.ctx.Done():
	}
}

func (a *app) runWindow() {
	var last Shell
	starting := true
	a.watch(func(state link.State, preferences preferences) {
		if shell := shellOf(state, preferences); shell != last {
			last = shell
			a.window.emit("shell", shell)
		}
		// An app that starts hidden must not fail to start its gate in silence.
		if starting && state.Problem != "" && state.Remote == "" {
			a.window.show()
		}
		starting = starting && !state.Connected && state.Problem == ""
	})
}

func (a *app) runAwake() {
	var release func()
	a.watch(func(state link.State, _ preferences) {
		switch waiting := len(state.Pending) > 0; {
		case waiting && release == nil:
			var err error
			if release, err = host.KeepAwake(); err != nil {
				a.options.Logger.Debug("cannot keep the machine awake", "error", err)
				release = func() {}
			}
		case !waiting && release != nil:
			release()
			release = nil
		}
	})
}

func (a *app) warn(task string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		a.options.Logger.Warn("cannot "+task, "error", err)
	}
}
