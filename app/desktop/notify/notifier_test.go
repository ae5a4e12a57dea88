package notify

import (
	"encoding/xml"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/app/desktop/wording"
	"github.com/airlock/airlock/mobileapi"
)

// screen is a [Server] that keeps what is shown.
type screen struct {
	notices map[string]Notice
	sent    int
	err     error
}

func (s *screen) Show(notice Notice) error {
	if s.err == nil {
		s.notices[notice.Key] = notice
		s.sent++
	}
	return s.err
}

func (s *screen) Withdraw(key string) { delete(s.notices, key) }

func (s *screen) keys() string { return strings.Join(slices.Sorted(maps.Keys(s.notices)), " ") }

func newNotifier(live bool) (*Notifier, *screen) {
	s := &screen{notices: map[string]Notice{}}
	return &Notifier{Server: s, Traits: Traits{Space: wording.Space{Columns: 38, Rows: 3, Wraps: true}, Live: live}}, s
}

// queue has a request for each id. One called "cut" does not fit.
func queue(ids ...string) (pending []*link.Request) {
	now := time.Now()
	end := now.Add(100 * time.Second)
	for _, id := range ids {
		pending = append(pending, &link.Request{Deadline: end, Approval: mobileapi.Approval{
			ID: id, AgentID: "codex", Tool: "exec/run", Why: "it is new",
			CreatedAt: mobileapi.Time{Time: now}, ExpiresAt: mobileapi.Time{Time: end},
			Brief: mobileapi.Brief{Lines: []string{"command: " + id}, Whole: id != "cut"},
		}})
	}
	return pending
}

func TestCountdownIsLiveOnlyWhereItIsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pending := queue("a")
		live, liveScreen := newNotifier(true)
		still, stillScreen := newNotifier(false)
		for range 3 {
			time.Sleep(10 * time.Second)
			live.Sync(pending)
			still.Sync(pending)
		}
		if got := liveScreen.notices["a"]; got.Body != "command: a\nno project · no session\n1:10 left · it is new" || got.Percent != 70 {
			t.Errorf("live: %+v", got)
		}
		if got := stillScreen.notices["a"]; stillScreen.sent != 1 || !strings.Contains(got.Body, "Answer by") {
			t.Errorf("sent %d times: %+v", stillScreen.sent, got)
		}
	})
}

func TestOnlyAnOfferedAndSettledApproveApproves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notifier, screen := newNotifier(true)
		expect := func(key, reported string, want Action) {
			t.Helper()
			if got, _ := notifier.Answer(key, reported); got != want {
				t.Errorf("%q on %s is %s, want %s", reported, key, got, want)
			}
		}
		notifier.Sync(queue("a", "b", "cut"))
		expect("a", "approve", Review)
		time.Sleep(Settle)
		expect("a", "approve", Approve)
		expect("a", "deny", Deny)
		for _, other := range []string{"", "default", "DEFAULT_ACTION", "Approve", "approve "} {
			expect("a", other, Review)
		}
		expect("cut", "approve", Review)
		expect("unknown", "approve", Review)
		expect(summaryKey, "deny", Review)
		if got := screen.notices["cut"].Actions; !slices.Equal(got, []Action{Review, Deny}) {
			t.Errorf("a cut call offers %v", got)
		}

		// The second half of a double click lands on the notice that slid up.
		notifier.Sync(queue("b", "cut"))
		expect("b", "approve", Review)
		time.Sleep(Settle)
		expect("b", "approve", Approve)
	})
}

func TestBurstBecomesOneSummary(t *testing.T) {
	notifier, screen := newNotifier(true)
	for _, step := range [][2]string{{"a b c", "a b c"}, {"a b c d", summaryKey}, {"c d", summaryKey}, {"d", "d"}, {"", ""}} {
		notifier.Sync(queue(strings.Fields(step[0])...))
		if got := screen.keys(); got != step[1] {
			t.Errorf("with %q pending the screen has %q, want %q", step[0], got, step[1])
		}
	}
}

func TestDismissedNoticesStayAwayUntilThereIsNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notifier, screen := newNotifier(true)
		for key, pending := range map[string][]*link.Request{"a": queue("a"), summaryKey: queue("a", "b", "c", "d")} {
			notifier.Sync(pending)
			notifier.Dismissed(key)
			time.Sleep(remindAfter)
			notifier.Sync(pending)
			if got := screen.keys(); got != "" {
				t.Errorf("%s came back", got)
			}
			notifier.Sync(append(pending, queue("new")...))
			if len(screen.notices) != 1 {
				t.Errorf("a new request after %s shows %q", key, screen.keys())
			}
			notifier.Sync(nil)
		}
	})
}

func TestFallbackAlertsOnceAndTheServerIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notifier, screen := newNotifier(true)
		alerts := 0
		notifier.Fallback = func(error) { alerts++ }
		screen.err = errors.New("no service")
		pending := queue("a", "b")
		notifier.Sync(pending)
		time.Sleep(2 * remindAfter)
		notifier.Sync(pending)
		screen.err = nil
		time.Sleep(time.Second)
		notifier.Sync(pending)
		if alerts != 1 || screen.keys() != "a b" {
			t.Errorf("%d alerts, and the screen has %q", alerts, screen.keys())
		}
	})
}

func TestNoNoticeOutlivesItsRequest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		notifier, screen := newNotifier(rapid.Bool().Draw(t, "live"))
		for _, ids := range rapid.SliceOf(rapid.SliceOfDistinct(rapid.StringMatching("[a-f]"), rapid.ID)).Draw(t, "queues") {
			notifier.Sync(queue(ids...))
			slices.Sort(ids)
			if got := screen.keys(); got != strings.Join(ids, " ") && (got != summaryKey || len(ids) < 2) || len(screen.notices) > mostAtOnce {
				t.Fatalf("with %q pending the screen has %q", ids, got)
			}
		}
	})
}

func TestTextStaysTextInAToast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"]", "]]>", ">", "<b/>", "&amp;", "a"})).Draw(t, "parts"), "")
		var shown string
		if err := xml.Unmarshal([]byte("<text><![CDATA["+WithinCDATA(text)+"]]></text>"), &shown); err != nil || shown != text {
			t.Fatalf("%q is shown as %q: %v", text, shown, err)
		}
	})
}
