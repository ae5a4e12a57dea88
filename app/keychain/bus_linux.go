package keychain

import (
	"os"

	"github.com/godbus/dbus/v5"
)

// forbidNewBus stops the library from starting a session bus where there is none,
// as over SSH. That bus would have no keychain on it, and would never exit.
func forbidNewBus() {
	if bus, err := dbus.SessionBusPrivateNoAutoStartup(); err == nil {
		bus.Close()
	} else {
		os.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path=/no-session-bus")
	}
}
