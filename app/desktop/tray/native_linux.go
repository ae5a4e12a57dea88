package tray

import (
	"fyne.io/systray"

	"github.com/airlock/airlock/app/desktop/host"
	"github.com/airlock/airlock/app/desktop/icon"
)

func start(build func()) error {
	// Without a bus systray would start one, or fail in silence.
	bus, err := host.SessionBus()
	if err != nil {
		return err
	}
	bus.Close()
	// The title at the start is also the id by which a panel remembers the icon.
	systray.SetTitle("Airlock")
	build() // first, so that the panel never sees half a menu
	begin, _ := systray.RunWithExternalLoop(nil, nil)
	begin()
	return nil
}

// systray garbles half-transparent pixels here, so the panel gets a large icon
// with hard edges, and smooths it by scaling.
func setIcon(look icon.Look) { systray.SetIcon(icon.PNG(icon.Sharp(look, 128))) }

// Visible reports whether a panel shows tray icons at the moment.
func (*Tray) Visible() bool {
	bus, err := host.SessionBus()
	if err != nil {
		return false
	}
	defer bus.Close()
	var present bool
	err = host.Call(bus.BusObject(), "org.freedesktop.DBus.NameHasOwner", "org.kde.StatusNotifierWatcher").Store(&present)
	return err == nil && present
}

// Remove does nothing: the icon goes with the process.
func (*Tray) Remove() {}
