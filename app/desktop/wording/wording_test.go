package wording

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/mobileapi"
)

func request(whole bool, lines ...string) *link.Request {
	return &link.Request{Approval: mobileapi.Approval{
		AgentID: "codex", Tool: "exec/run", Project: `C:\code\shop`, Session: "7f3a9c21-55aa",
		Brief: mobileapi.Brief{Lines: lines, Whole: whole},
	}}
}

func TestDescribe(t *testing.T) {
	const origin = "shop · session 7f3a9c21"
	toast := Space{Columns: 30, Rows: 3, Wraps: true}
	for name, test := range map[string]struct {
		request *link.Request
		space   Space
		lines   []string
		whole   bool
	}{
		"fits":                     {request(true, "command: ls"), toast, []string{"command: ls", origin}, true},
		"masked by the gate":       {request(false, "command: ls"), toast, []string{"command: ls", origin}, false},
		"one line too many":        {request(true, "a: 1", "b: 2", "c: 3"), toast, []string{"a: 1", "b: 2…", origin}, false},
		"wide letters":             {request(true, strings.Repeat("W", 31)), toast, []string{strings.Repeat("W", 29) + "…", origin}, false},
		"wider than it is long":    {request(true, "﷽﷽﷽; rm x"), toast, []string{"﷽﷽…", origin}, false},
		"menus do not wrap":        {request(true, strings.Repeat("x", 31)), Space{Columns: 30, Rows: 8}, []string{strings.Repeat("x", 29) + "…", origin}, false},
		"hidden by a remote gate":  {request(true, "a\u202eb\nc"), toast, []string{`a‹U+202E›b‹\n›c`, origin}, true},
		"wrapping at spaces costs": {request(true, "a: "+strings.Repeat("x", 35)), toast, []string{"a: " + strings.Repeat("x", 29) + "…", origin}, false},
	} {
		t.Run(name, func(t *testing.T) {
			got := Describe(test.request, test.space)
			if got.Title != "codex · exec/run" || !slices.Equal(got.Lines, test.lines) || got.Whole != test.whole {
				t.Errorf("got %+v, want %q and whole %v", got, test.lines, test.whole)
			}
		})
	}
}

func TestTextFitsAndIsWholeOnlyWithEverythingInIt(t *testing.T) {
	line := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-zW /]{0,90}`))
	rapid.Check(t, func(t *rapid.T) {
		space := Space{Columns: rapid.IntRange(20, 64).Draw(t, "columns"), Rows: rapid.IntRange(3, 8).Draw(t, "rows"), Wraps: rapid.Bool().Draw(t, "wraps")}
		asked := request(true, rapid.SliceOfN(line, 0, 5).Draw(t, "lines")...)
		asked.AgentID, asked.Tool, asked.Project = line.Draw(t, "agent"), line.Draw(t, "tool"), line.Draw(t, "project")
		text := Describe(asked, space)

		rows := 0
		for _, shown := range text.Lines {
			rows += space.rows(shown)
		}
		all := text.Title + strings.Join(text.Lines, "")
		if rows > space.Rows || width(text.Title) > space.Columns || gateway.VisibleLine(all) != all {
			t.Fatalf("%+v takes %d rows, or hides something", text, rows)
		}
		for _, part := range append(asked.Brief.Lines, asked.AgentID, asked.Tool, "session 7f3a9c21") {
			if text.Whole && !strings.Contains(all, gateway.VisibleLine(part)) {
				t.Fatalf("%+v is called whole without %q", text, part)
			}
		}
	})
}

func TestWhyMasksSecrets(t *testing.T) {
	asked := request(false)
	asked.Why = "no rule covers https://me:hunter2pass@example.com"
	if got := Why(asked, 80); strings.Contains(got, "hunter2") || !strings.Contains(got, "example.com") {
		t.Errorf("got %q", got)
	}
}

func TestWhyQuotesNothingBesideAMask(t *testing.T) {
	asked := request(false, "token: "+gateway.Mask)
	asked.Rule, asked.Why, asked.Brief.Masked = "known-account", "the rule could not be evaluated: no such key: hunter2pass", true
	if got := Why(asked, 80); got != "rule known-account" {
		t.Errorf("got %q", got)
	}
}

func TestTimeLeft(t *testing.T) {
	now := time.Date(2030, 5, 6, 9, 0, 0, 0, time.UTC)
	for left, want := range map[time.Duration][3]string{
		-time.Second:      {"0:00 left", "0:00 left", "Answer by 08:59:59"},
		42 * time.Second:  {"0:42 left", "0:42 left", "Answer by 09:00:42"},
		298 * time.Second: {"4:58 left", "4 min left", "Answer by 09:04:58"},
		25 * time.Hour:    {"25 h 0 min left", "25 h 0 min left", "Answer by 7 May 10:00"},
	} {
		end := now.Add(left)
		if got := [3]string{Countdown(end, now), RoughCountdown(end, now), Deadline(end, now)}; got != want {
			t.Errorf("%v: got %q, want %q", left, got, want)
		}
	}
	if got := RoughCountdown(time.Time{}, now) + Deadline(time.Time{}, now); got != "No time limitNo time limit" {
		t.Errorf("with no deadline: %q", got)
	}
}
