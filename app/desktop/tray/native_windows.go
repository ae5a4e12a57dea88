package tray

import (
	"runtime"

	"fyne.io/systray"

	"github.com/airlock/airlock/app/desktop/icon"
)

func start(build func()) error {
	go func() {
		// A window's messages reach only the thread that made it.
		runtime.LockOSThread()
		systray.Run(build, nil)
	}()
	return nil
}

func setIcon(look icon.Look) { systray.SetIcon(icon.ICO(icon.Colour(look, 32))) }

// Visible reports true: the notification area is always there.
func (*Tray) Visible() bool { return true }

// Remove takes the icon away. Windows would leave it there after the process ends.
func (*Tray) Remove() { systray.Quit() }
