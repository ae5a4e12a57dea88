package tray

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/airlock/airlock/app/desktop/icon"
	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/mobileapi"
)

// fixed is the number of items before the first request.
const fixed = 6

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

func plan(state link.State) View { return new(Planner).Plan(state, Settings{}, now) }

func labels(items []Item) (labels []string) {
	for _, item := range items {
		if !item.Hidden {
			labels = append(labels, item.Label)
		}
	}
	return labels
}

func TestRequestsOfferApproveOnlyWhenWhole(t *testing.T) {
	items := plan(waiting("a", "cut")).Items
	if want := "codex · exec/run · command: ls — 2 min left"; items[fixed].Label != want {
		t.Errorf("label %q, want %q", items[fixed].Label, want)
	}
	about := []string{"codex · exec/run", "command: ls", "shop · session s1", "it is new"}
	for i, actions := range [][]string{{"Approve", "Deny", "Review…"}, {"Deny", "Review…"}} {
		if got := labels(items[fixed+i].Items); !slices.Equal(got, slices.Concat(about, actions)) {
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
		if view := plan(test.state); view.Icon != test.look || !slices.Contains(labels(view.Items), item) {
			t.Errorf("want %+v and %q, got %+v and %q", test.look, item, view.Icon, labels(view.Items))
		}
	}
}

func TestALineNeverTurnsIntoAnotherRequest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var planner Planner
		var owners [seatCount]string
		var seen [seatCount]time.Time
		clock, skeleton := now, len(plan(link.State{}).Items)
		for _, ids := range rapid.SliceOf(rapid.SliceOfDistinct(rapid.StringMatching("[a-l]"), rapid.ID)).Draw(t, "queues") {
			clock = clock.Add(time.Duration(rapid.IntRange(0, 3).Draw(t, "seconds")) * time.Second)
			items := planner.Plan(waiting(ids...), Settings{}, clock).Items
			if len(items) != skeleton {
				t.Fatalf("%d items, want %d", len(items), skeleton)
			}
			listed := map[string]bool{}
			for i, item := range items[fixed:][:seatCount] {
				if item.Hidden {
					continue
				}
				id := item.Items[1].Request
				if listed[id] || !slices.Contains(ids, id) || id != owners[i] && clock.Sub(seen[i]) < vacancy {
					t.Fatalf("line %d went from %q to %q after %v", i, owners[i], id, clock.Sub(seen[i]))
				}
				listed[id], owners[i], seen[i] = true, id, clock
			}
			if more := items[fixed+seatCount]; more.Hidden != (len(listed) == len(ids)) {
				t.Fatalf("%d of %d are listed, and %+v", len(listed), len(ids), more)
			}
		}
	})
}

func TestMnemonics(t *testing.T) {
	for goos, want := range map[string]string{"linux": "rm a__b && c", "windows": "rm a_b &&&& c", "darwin": "rm a_b && c"} {
		if got := escapeMnemonics("rm a_b && c", goos); got != want {
			t.Errorf("%s: %q, want %q", goos, got, want)
		}
	}
}
