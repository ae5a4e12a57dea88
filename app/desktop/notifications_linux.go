package desktop

import (
	"context"

	"github.com/gen2brain/beeep"

	"github.com/airlock/airlock/app/desktop/icon"
	"github.com/airlock/airlock/app/desktop/notify"
)

// Wails' notifications cannot be updated in place here, so D-Bus is used directly.
func (a *app) notificationServer() (notify.Server, notify.Traits) {
	return &notify.DBus{
		Icon:        icon.Colour(icon.Look{}, 32),
		OnAction:    a.answer,
		OnDismissed: a.notifier.Dismissed,
		Beep:        func() { go func() { a.warn("beep", beeep.Beep(beeep.DefaultFreq, 120)) }() },
	}, notify.DBusTraits
}

func (*app) startNotifications(context.Context) {}
