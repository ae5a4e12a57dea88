// Package tray is the menu-bar icon and its menu, redrawn from the app's state.
package tray

import (
	"fmt"
	"strings"
	"time"

	"github.com/airlock/airlock/app/desktop/icon"
	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/app/desktop/wording"
	"github.com/airlock/airlock/gateway"
)

// An Action is what choosing an item does.
type Action int

// The actions. Review with no request opens the window.
const (
	Nothing Action = iota
	Review
	Approve
	Deny
	Pause
	Resume
	ToggleDoNotDisturb
	ToggleLaunchAtLogin
	Quit
)

// A Choice is an action, and the id of the request that it applies to, if any.
type Choice struct {
	Action  Action
	Request string
}

// An Item is a line of a menu, in plain text. With no label it is a separator.
type Item struct {
	Choice
	Label   string
	Checked bool
	Hidden  bool
	Items   []Item
}

// A View is all that the tray shows. Every view has the same top-level items,
// some of them hidden: a panel may leave a submenu blank if it is added later.
type View struct {
	Icon    icon.Look
	Tooltip string
	Items   []Item
}

// Settings are the menu's check boxes.
type Settings struct{ DoNotDisturb, LaunchAtLogin bool }

var space = wording.Space{Columns: 64, Rows: 8}

// Plan returns the tray for state.
func (p *Planner) Plan(state link.State, settings Settings, now time.Time) View {
	look, status := icon.Look{Count: len(state.Pending)}, wording.Waiting(len(state.Pending))
	switch {
	case !state.Connected && state.Problem == "":
		look.Disconnected, status = true, "Connecting…"
	case !state.Connected:
		look.Disconnected, status = true, "Not connected: open Airlock to see why"
	case state.Paused:
		look.Paused, status = true, "Paused: every call is denied"
	}

	// The emergency stop is above the requests, so that they never move it.
	items := []Item{
		{Label: "Open Airlock", Choice: Choice{Action: Review}},
		{Label: "Deny all and pause", Choice: Choice{Action: Pause}, Hidden: !state.Connected || state.Paused},
		{Label: "Resume", Choice: Choice{Action: Resume}, Hidden: !state.Paused},
		{},
		{Label: wording.Cut("Gate: "+gateway.VisibleLine(state.Remote), space.Columns), Hidden: state.Remote == ""},
		{Label: status},
	}
	unlisted := len(state.Pending)
	for _, request := range p.seat(state.Pending, now) {
		if request == nil {
			items = append(items, Item{Label: "…", Hidden: true, Items: []Item{{Label: "…"}}})
		} else {
			items, unlisted = append(items, requestItem(request, now)), unlisted-1
		}
	}
	items = append(items,
		Item{Label: fmt.Sprintf("%d more…", unlisted), Choice: Choice{Action: Review}, Hidden: unlisted == 0},
		Item{},
		Item{Label: "Do not disturb", Choice: Choice{Action: ToggleDoNotDisturb}, Checked: settings.DoNotDisturb},
		Item{Label: "Launch at login", Choice: Choice{Action: ToggleLaunchAtLogin}, Checked: settings.LaunchAtLogin},
		Item{},
		Item{Label: "Quit Airlock", Choice: Choice{Action: Quit}},
	)
	return View{Icon: look, Tooltip: "Airlock. " + status, Items: items}
}

func requestItem(request *link.Request, now time.Time) Item {
	text := wording.Describe(request, space)
	// The call's lines open its card. Items that did nothing would be too dim to read.
	review := Choice{Review, request.ID}
	items := []Item{{Label: text.Title}}
	for _, line := range text.Lines {
		items = append(items, Item{Label: line, Choice: review})
	}
	if why := wording.Why(request, space.Columns); why != "" {
		items = append(items, Item{Label: why})
	}
	if text.Whole {
		items = append(items, Item{Label: "Approve", Choice: Choice{Approve, request.ID}})
	}
	items = append(items,
		Item{Label: "Deny", Choice: Choice{Deny, request.ID}},
		Item{Label: "Review…", Choice: review},
	)
	label := wording.Cut(text.Title+" · "+text.Lines[0], 52) + " — " + wording.RoughCountdown(request.Deadline, now)
	return Item{Label: label, Items: items}
}

// escapeMnemonics keeps a menu from swallowing the character that marks a shortcut on that OS.
func escapeMnemonics(label, goos string) string {
	switch goos {
	case "darwin":
		return label
	case "windows":
		return strings.ReplaceAll(label, "&", "&&")
	default:
		return strings.ReplaceAll(label, "_", "__")
	}
}
