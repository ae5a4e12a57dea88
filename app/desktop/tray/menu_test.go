package tray

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/airlock/airlock/app/desktop/icon"
	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/mobileapi"
)

var now = time.Date(2030, 5, 6, 9, 0, 0, 0, time.UTC)

func waiting(ids ...string) link.State {
	state := link.State{Connected: true}
	for _, id := range ids {
		state.Pending = append(state.Pending, &link.Request{Deadline: now.Add(150 * time.Second), Approval: mobileapi.Approval{
			ID: id, AgentID: "codex", Tool: "exec/run", Project: "/code/shop", Session: "s1", Why: "it is new",
			Brief: mobileapi.Brief{Lines: []string{"command: ls"}, Whole: id != "cut"},
		}})
	}
	return state
}

func labels(items []Item) (labels []string) {
	for _, item := range items {
		labels = append(labels, item.Label)
	}
	return labels
}

func TestRequestsOfferApproveOnlyWhenWhole(t *testing.T) {
	items := Plan(waiting("a", "cut"), Settings{}, now).Items
	if want := "codex · exec/run · command: ls — 2 min left"; items[1].Label != want {
		t.Errorf("label %q, want %q", items[1].Label, want)
	}
	about := []string{"codex · exec/run", "command: ls", "shop · session s1", "it is new", ""}
	for i, actions := range [][]string{{"Approve", "Deny", "Review…"}, {"Deny", "Review…"}} {
		if got := labels(items[1+i].Items); !slices.Equal(got, slices.Concat(about, actions)) {
			t.Errorf("request %d has %q", i, got)
		}
	}
}

func TestStates(t *testing.T) {
	var many []string
	for i := range 1000 {
		many = append(many, strconv.Itoa(i))
	}
	for item, test := range map[string]struct {
		state link.State
		look  icon.Look
	}{
		"Deny all and pause":                     {waiting(), icon.Look{}},
		"992 more…":                              {waiting(many...), icon.Look{Count: 1000}},
		"Resume":                                 {link.State{Connected: true, Paused: true}, icon.Look{Paused: true}},
		"Not connected: open Airlock to see why": {link.State{Problem: "port taken"}, icon.Look{Disconnected: true}},
		"Gate: https://gate":                     {link.State{Remote: "https://gate"}, icon.Look{Disconnected: true}},
	} {
		if view := Plan(test.state, Settings{}, now); view.Icon != test.look || !slices.Contains(labels(view.Items), item) {
			t.Errorf("want %+v and %q, got %+v and %q", test.look, item, view.Icon, labels(view.Items))
		}
	}
}

func TestAnItemIsNeverReusedForAnotherRequest(t *testing.T) {
	before := Plan(waiting("a"), Settings{}, now).Items
	if !sameChoices(before, Plan(waiting("a"), Settings{DoNotDisturb: true}, now.Add(time.Minute)).Items) {
		t.Error("a countdown or a check box rebuilds the menu")
	}
	if sameChoices(before, Plan(waiting("b"), Settings{}, now).Items) {
		t.Error("a request that looks the same takes over the items of another")
	}
}

func TestMnemonics(t *testing.T) {
	for goos, want := range map[string]string{"linux": "rm a__b && c", "windows": "rm a_b &&&& c", "darwin": "rm a_b && c"} {
		if got := escapeMnemonics("rm a_b && c", goos); got != want {
			t.Errorf("%s: %q, want %q", goos, got, want)
		}
	}
}
