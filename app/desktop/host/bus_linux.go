package host

import (
	"context"
	"time"

	"github.com/godbus/dbus/v5"
)

// SessionBus opens a connection of its own to the session's bus. Unlike
// [dbus.ConnectSessionBus] it never starts a bus that nothing else would be on.
func SessionBus(options ...dbus.ConnOption) (*dbus.Conn, error) {
	bus, err := dbus.SessionBusPrivateNoAutoStartup(options...)
	if err != nil {
		return nil, err
	}
	if err = bus.Auth(nil); err == nil {
		err = bus.Hello()
	}
	if err != nil {
		bus.Close()
		return nil, err
	}
	return bus, nil
}

// Call calls a method, giving up on a service that hangs.
func Call(object dbus.BusObject, method string, args ...any) *dbus.Call {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return object.CallWithContext(ctx, method, 0, args...)
}
