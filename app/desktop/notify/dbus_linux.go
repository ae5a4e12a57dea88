package notify

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/airlock/airlock/app/desktop/host"
	"github.com/airlock/airlock/app/desktop/wording"
)

const (
	service = "org.freedesktop.Notifications"
	path    = "/org/freedesktop/Notifications"
)

// DBusTraits leave one of the six lines that GNOME shows for the countdown, at
// the width of dunst's default popup.
var DBusTraits = Traits{Space: wording.Space{Columns: 38, Rows: 5, Wraps: true}, Live: true}

var escapeMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// DBus is the freedesktop.org notification [Server].
type DBus struct {
	Icon *image.NRGBA
	// OnAction and OnDismissed are called in the order of the person's acts.
	OnAction    func(key, action string)
	OnDismissed func(key string)
	// Beep makes the sound for a service that has none.
	Beep func()

	mu  sync.Mutex // guards the rest
	bus *dbus.Conn
	// owner is the service's unique name. Ids mean something only to it: one that
	// was restarted gives the same numbers to other notifications.
	owner        string
	capabilities []string
	ids          map[string]uint32
}

// Show implements [Server].
func (d *DBus) Show(notice Notice) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.owner != "" && d.notify(notice) == nil {
		return nil
	}
	if err := d.findService(); err != nil {
		return fmt.Errorf("find the notification service: %w", err)
	}
	return d.notify(notice)
}

func (d *DBus) findService() error {
	if d.bus == nil {
		bus, err := host.SessionBus(dbus.WithSignalHandler(dbus.NewSequentialSignalHandler()))
		if err != nil {
			return err
		}
		if err := bus.AddMatchSignal(dbus.WithMatchInterface(service)); err != nil {
			bus.Close()
			return err
		}
		signals := make(chan *dbus.Signal)
		bus.Signal(signals)
		go d.listen(signals)
		d.bus = bus
	}
	// Calling the service by name starts it, if the bus knows how.
	if err := host.Call(d.bus.Object(service, path), service+".GetCapabilities").Store(&d.capabilities); err != nil {
		return err
	}
	var owner string
	if err := host.Call(d.bus.BusObject(), "org.freedesktop.DBus.GetNameOwner", service).Store(&owner); err != nil {
		return err
	}
	if owner != d.owner {
		d.owner, d.ids = owner, map[string]uint32{}
	}
	return nil
}

func (d *DBus) notify(notice Notice) error {
	id, isUpdate := d.ids[notice.Key]
	hints := map[string]any{"suppress-sound": isUpdate, "desktop-entry": "airlock"}
	if d.Icon != nil {
		size := d.Icon.Rect.Size()
		hints["image-data"] = struct {
			Width, Height, Stride int32
			HasAlpha              bool
			Depth, Channels       int32
			Pixels                []byte
		}{int32(size.X), int32(size.Y), int32(d.Icon.Stride), true, 8, 4, d.Icon.Pix}
	}
	if !isUpdate {
		hints["sound-name"] = "dialog-question"
	}

	const serviceDefault, never, critical = -1, 0, byte(2)
	expiry := time.Duration(serviceDefault) * time.Millisecond
	if len(notice.Actions) > 0 {
		hints["urgency"], expiry = critical, never
	}
	if notice.Left > 0 {
		// If the app is killed, the notification still ends with its request.
		hints["value"], expiry = int32(notice.Percent), min(notice.Left+2*time.Second, 24*time.Hour)
	}

	var actions []string
	if slices.Contains(d.capabilities, "actions") {
		for _, action := range notice.Actions {
			actions = append(actions, string(action), action.Label())
		}
		actions = append(actions, "default", "Open Airlock")
	}
	body := notice.Body
	if slices.Contains(d.capabilities, "body-markup") {
		body = escapeMarkup.Replace(body)
	}

	err := host.Call(d.bus.Object(d.owner, path), service+".Notify",
		"Airlock", id, "", notice.Title, body, actions, hints, int32(expiry.Milliseconds())).Store(&id)
	if err != nil {
		return err
	}
	d.ids[notice.Key] = id
	if !isUpdate && len(notice.Actions) > 0 && !slices.Contains(d.capabilities, "sound") {
		d.Beep()
	}
	return nil
}

// Withdraw implements [Server].
func (d *DBus) Withdraw(key string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if id, ok := d.ids[key]; ok {
		delete(d.ids, key)
		// It fails only if the notification or its service has already gone.
		host.Call(d.bus.Object(d.owner, path), service+".CloseNotification", id)
	}
}

func (d *DBus) listen(signals <-chan *dbus.Signal) {
	for signal := range signals {
		key, ok := d.keyOf(signal)
		if !ok {
			continue
		}
		switch signal.Name {
		case service + ".ActionInvoked":
			action, _ := signal.Body[1].(string)
			d.OnAction(key, action)
		case service + ".NotificationClosed":
			d.OnDismissed(key)
		}
	}
}

// keyOf ignores signals from anyone but the service: any program on the bus can send one.
func (d *DBus) keyOf(signal *dbus.Signal) (string, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if signal.Sender != d.owner || len(signal.Body) != 2 {
		return "", false
	}
	for key, id := range d.ids {
		if signal.Body[0] == id {
			return key, true
		}
	}
	return "", false
}
