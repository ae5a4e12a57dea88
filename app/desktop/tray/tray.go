//go:build !darwin || cgo

package tray

import (
	"errors"
	"runtime"
	"time"

	"fyne.io/systray"

	"github.com/airlock/airlock/app/desktop/notify"
)

// A Tray draws views. Its methods are for one goroutine.
type Tray struct {
	choose func(Choice)
	view   View
	rows   []row
}

type row struct {
	item *systray.MenuItem // nil for a separator
	rows []row
}

// Start puts the icon in the tray. choose is called for each item that the person picks.
func Start(choose func(Choice)) (*Tray, error) {
	ready := make(chan struct{})
	if err := start(func() { close(ready) }); err != nil {
		return nil, err
	}
	select {
	case <-ready:
		return &Tray{choose: choose}, nil
	case <-time.After(10 * time.Second):
		return nil, errors.New("the tray did not start")
	}
}

// Draw shows view. An item keeps its meaning for life: when the choices change
// the menu is built afresh, which closes any open submenu and voids the old items.
func (t *Tray) Draw(view View) {
	if t.rows == nil || view.Icon != t.view.Icon {
		setIcon(view.Icon)
	}
	if view.Tooltip != t.view.Tooltip {
		systray.SetTooltip(view.Tooltip)
	}
	if sameChoices(view.Items, t.view.Items) {
		update(t.rows, t.view.Items, view.Items)
	} else {
		systray.ResetMenu()
		t.rows = t.add(nil, view.Items)
	}
	t.view = view
}

func update(rows []row, old, items []Item) {
	for i, item := range items {
		if item.Label != old[i].Label {
			rows[i].item.SetTitle(escapeMnemonics(item.Label, runtime.GOOS))
		}
		if item.Checked && !old[i].Checked {
			rows[i].item.Check()
		} else if !item.Checked && old[i].Checked {
			rows[i].item.Uncheck()
		}
		update(rows[i].rows, old[i].Items, item.Items)
	}
}

func (t *Tray) add(parent *systray.MenuItem, items []Item) []row {
	addItem, addSeparator := systray.AddMenuItem, systray.AddSeparator
	if parent != nil {
		addItem, addSeparator = parent.AddSubMenuItem, parent.AddSeparator
	}
	rows := make([]row, len(items))
	for i, item := range items {
		label := escapeMnemonics(item.Label, runtime.GOOS)
		switch {
		case label == "":
			addSeparator()
			continue
		case item.Action == ToggleDoNotDisturb || item.Action == ToggleLaunchAtLogin:
			rows[i].item = systray.AddMenuItemCheckbox(label, "", item.Checked)
		default:
			rows[i].item = addItem(label, "")
		}
		switch {
		case item.Action != Nothing:
			go t.listen(rows[i].item.ClickedCh, item.Choice, time.Now())
		case item.Items != nil:
			rows[i].rows = t.add(rows[i].item, item.Items)
		default:
			rows[i].item.Disable()
		}
	}
	return rows
}

// listen returns when the item is removed.
func (t *Tray) listen(clicks <-chan struct{}, choice Choice, added time.Time) {
	for range clicks {
		if choice.Action == Approve && time.Since(added) < notify.Settle {
			t.choose(Choice{Review, choice.Request})
		} else {
			t.choose(choice)
		}
	}
}
