package host

import (
	"errors"
	"syscall"

	"github.com/godbus/dbus/v5"
)

const awakeReason = "An agent is waiting for an answer"

// KeepAwake stops the machine from idling to sleep until release is called or
// the process ends. The screen may still lock.
func KeepAwake() (release func(), err error) {
	release, sessionErr := inhibitInSession()
	if sessionErr == nil {
		return release, nil
	}
	if release, err = inhibitInLogind(); err != nil {
		return nil, errors.Join(sessionErr, err)
	}
	return release, nil
}

// GNOME has the first service, and KDE and Xfce the second. Both end the
// inhibition when its connection closes.
func inhibitInSession() (func(), error) {
	const noWindow, suspend = uint32(0), uint32(4)
	bus, err := SessionBus()
	if err != nil {
		return nil, err
	}
	gnome := bus.Object("org.gnome.SessionManager", "/org/gnome/SessionManager")
	power := bus.Object("org.freedesktop.PowerManagement", "/org/freedesktop/PowerManagement/Inhibit")
	if err = Call(gnome, "org.gnome.SessionManager.Inhibit", "Airlock", noWindow, awakeReason, suspend).Err; err != nil {
		err = Call(power, "org.freedesktop.PowerManagement.Inhibit.Inhibit", "Airlock", awakeReason).Err
	}
	if err != nil {
		bus.Close()
		return nil, err
	}
	return func() { bus.Close() }, nil
}

func inhibitInLogind() (func(), error) {
	bus, err := dbus.ConnectSystemBus()
	if err != nil {
		return nil, err
	}
	defer bus.Close()
	var lock dbus.UnixFD
	logind := bus.Object("org.freedesktop.login1", "/org/freedesktop/login1")
	if err := Call(logind, "org.freedesktop.login1.Manager.Inhibit", "idle", "Airlock", awakeReason, "block").Store(&lock); err != nil {
		return nil, err
	}
	// An upstream that inherited it would keep the machine awake for good.
	syscall.CloseOnExec(int(lock))
	return func() { syscall.Close(int(lock)) }, nil
}
