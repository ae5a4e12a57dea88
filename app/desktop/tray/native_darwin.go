package tray

/*
#cgo LDFLAGS: -framework Cocoa
void airlockEnterMenuBar(void);
*/
import "C"

import (
	"strconv"

	"fyne.io/systray"

	"github.com/airlock/airlock/app/desktop/icon"
)

// begin is global because C can call back only to a plain function.
var begin func()

// systray.Run would replace Wails' application delegate.
func start(build func()) error {
	begin, _ = systray.RunWithExternalLoop(build, nil)
	C.airlockEnterMenuBar()
	return nil
}

//export airlockBeginTray
func airlockBeginTray() { begin() }

// The count goes beside the icon, as is usual in the menu bar.
func setIcon(look icon.Look) {
	image := icon.PNG(icon.Template(look, 32))
	systray.SetTemplateIcon(image, image)
	if look.Count > 0 {
		systray.SetTitle(strconv.Itoa(look.Count))
	} else {
		systray.SetTitle("")
	}
}

// Visible reports true: the menu bar is always there.
func (*Tray) Visible() bool { return true }

// Remove does nothing: the icon goes with the process.
func (*Tray) Remove() {}
