//go:build !darwin || cgo

package tray

import (
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"fyne.io/systray"

	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/app/desktop/notify"
)

// A Tray draws views. Draw is for one goroutine.
type Tray struct {
	choose func(Choice)
	view   View
	rows   []row
	moved  atomic.Pointer[time.Time] // when a request last came or went
}

type row struct {
	item *systray.MenuItem // nil for a separator
	rows []row
}

// Start puts the icon in the tray. choose is called for each item that the person picks.
func Start(choose func(Choice)) (*Tray, error) {
	t := &Tray{choose: choose, view: new(Planner).Plan(link.State{}, Settings{}, time.Now())}
	built := make(chan struct{})
	err := start(func() {
		setIcon(t.view.Icon)
		t.rows = t.add(nil, t.view.Items)
		close(built)
	})
	if err != nil {
		return nil, err
	}
	select {
	case <-built:
		return t, nil
	case <-time.After(10 * time.Second):
		return nil, errors.New("the tray did not start")
	}
}

// Draw shows view. A request's items are made for it and removed with it, so a
// late click on one does nothing.
func (t *Tray) Draw(view View) {
	if view.Icon != t.view.Icon {
		setIcon(view.Icon)
	}
	if view.Tooltip != t.view.Tooltip {
		systray.SetTooltip(view.Tooltip)
	}
	for i, item := range view.Items {
		t.update(&t.rows[i], t.view.Items[i], item)
	}
	t.view = view
}

func (t *Tray) update(r *row, old, item Item) {
	if item.Hidden && !old.Hidden {
		r.item.Hide()
	}
	if !slices.EqualFunc(old.Items, item.Items, func(a, b Item) bool { return a.Choice == b.Choice }) {
		t.moved.Store(new(time.Now()))
		for _, gone := range r.rows {
			gone.item.Remove()
		}
		r.rows = t.add(r.item, item.Items)
	}
	// On Windows any change to a hidden item would show it.
	if item.Hidden {
		return
	}
	if item.Label != old.Label || old.Hidden {
		r.item.SetTitle(escapeMnemonics(item.Label, runtime.GOOS))
	}
	if old.Hidden {
		r.item.Show()
	}
	if item.Checked && !old.Checked {
		r.item.Check()
	} else if !item.Checked && old.Checked {
		r.item.Uncheck()
	}
}

func (t *Tray) add(parent *systray.MenuItem, items []Item) []row {
	rows := make([]row, len(items))
	for i, item := range items {
		r, label := &rows[i], escapeMnemonics(item.Label, runtime.GOOS)
		switch {
		case parent != nil:
			r.item = parent.AddSubMenuItem(label, "")
		case label == "":
			systray.AddSeparator()
			continue
		case item.Action == ToggleDoNotDisturb || item.Action == ToggleLaunchAtLogin:
			r.item = systray.AddMenuItemCheckbox(label, "", item.Checked)
		default:
			r.item = systray.AddMenuItem(label, "")
		}
		switch {
		case item.Action != Nothing:
			go t.listen(r.item.ClickedCh, item.Choice)
		case item.Items != nil:
			r.rows = t.add(r.item, item.Items)
		default:
			r.item.Disable()
		}
		if item.Hidden {
			r.item.Hide()
		}
	}
	return rows
}

// listen returns when the item is removed.
func (t *Tray) listen(clicks <-chan struct{}, choice Choice) {
	for range clicks {
		if choice.Action == Approve && time.Since(*t.moved.Load()) < notify.Settle {
			t.choose(Choice{Review, choice.Request})
		} else {
			t.choose(choice)
		}
	}
}
