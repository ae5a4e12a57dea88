package desktop

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/app/desktop/notify"
	"github.com/airlock/airlock/app/desktop/tray"
	"github.com/airlock/airlock/app/desktop/wording"
	"github.com/airlock/airlock/mobileapi"
)

// patience is how long a person's act may wait for the gate.
const patience = 20 * time.Second

// answer acts on what the OS reports of a notification.
func (a *app) answer(key, reported string) {
	switch action, id := a.notifier.Answer(key, reported); action {
	case notify.Approve:
		go a.decide(id, "approved", "notification")
	case notify.Deny:
		go a.decide(id, "denied", "notification")
	default:
		a.window.review(id)
	}
}

// choose acts on an item of the tray's menu.
func (a *app) choose(choice tray.Choice) {
	preferences, _ := a.settings.get()
	switch choice.Action {
	case tray.Review:
		a.window.review(choice.Request)
	case tray.Approve:
		a.decide(choice.Request, "approved", "tray")
	case tray.Deny:
		a.decide(choice.Request, "denied", "tray")
	case tray.Pause:
		a.report("The gate could not be paused", a.withGate((*mobileapi.Client).Pause))
	case tray.Resume:
		a.report("The gate is still paused", a.withGate((*mobileapi.Client).Resume))
	case tray.ToggleDoNotDisturb:
		a.report("Do not disturb is unchanged", a.setDoNotDisturb(!preferences.DoNotDisturb))
	case tray.ToggleLaunchAtLogin:
		a.report("Launch at login is unchanged", a.setLaunchAtLogin(!preferences.LaunchAtLogin))
	case tray.Quit:
		a.quit()
	}
}

func (a *app) decide(id, decision, surface string) {
	a.report("Your answer was not taken", a.withGate(func(client *mobileapi.Client, ctx context.Context) error {
		_, err := client.Decide(ctx, id, mobileapi.Decision{Decision: decision, Surface: surface})
		return err
	}))
}

func (a *app) withGate(act func(*mobileapi.Client, context.Context) error) error {
	ctx, cancel := context.WithTimeout(a.ctx, patience)
	defer cancel()
	client, _, err := a.link.Client(ctx)
	if err != nil {
		return err
	}
	return act(client, ctx)
}

// report tells of a failure where there is no window to tell it in.
func (a *app) report(title string, err error) {
	if err == nil {
		return
	}
	a.options.Logger.Warn(title, "error", err)
	if a.notifier.Announce(title, err.Error()) != nil {
		a.window.show()
	}
}

func (a *app) setDoNotDisturb(on bool) error {
	return a.settings.update(func(p *preferences) { p.DoNotDisturb = on })
}

func (a *app) setLaunchAtLogin(on bool) error {
	if err := a.login.Set(on); err != nil {
		return err
	}
	return a.settings.update(func(p *preferences) { p.LaunchAtLogin = on })
}

// switchTo makes remote the app's gate from now on, and forgets the one before.
func (a *app) switchTo(remote link.Remote) error {
	a.switching.Lock()
	defer a.switching.Unlock()
	var unused link.Remote
	err := a.settings.update(func(p *preferences) { unused, p.Remote = p.Remote, remote })
	if err == nil {
		a.link.Switch(remote)
	} else {
		unused = remote
	}
	if unused.Address != "" {
		// That gate may be out of reach, which must not hold up leaving it.
		ctx, cancel := context.WithTimeout(a.ctx, 3*time.Second)
		defer cancel()
		a.warn("sign out of "+unused.Address, unused.Forget(ctx))
	}
	return err
}

// onClose is Wails' question whether to stay open: on Linux when the window is
// closed, and on macOS at Command-Q. It always stays, since exit ends the process.
func (a *app) onClose(context.Context) (stay bool) {
	if runtime.GOOS == "linux" && a.hasTray() {
		a.window.hide()
	} else {
		go a.quit()
	}
	return true
}

func (a *app) quit() {
	if !a.asking.CompareAndSwap(false, true) {
		return
	}
	defer a.asking.Store(false)
	if state, _ := a.link.State(); len(state.Pending) == 0 || a.window.confirm("Quit Airlock?", quitWarning(state)) {
		a.exit()
	}
}

func quitWarning(state link.State) string {
	fate := "The gate keeps running. Whatever is not answered elsewhere is denied when its time is up."
	if state.Embedded {
		fate = "Quitting stops the gate: no held call runs, and its agent gets an error. " +
			"A request comes back if Airlock is opened before its time is up."
	}
	return fmt.Sprintf("%s. %s\n\nQuit anyway?", wording.Waiting(len(state.Pending)), fate)
}
