package notify

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/app/desktop/wording"
	"github.com/airlock/airlock/gateway"
)

const (
	summaryKey = "airlock.summary"
	newsPrefix = "airlock.news."
	// More requests than this share one summary.
	mostAtOnce = 3
	// remindAfter is the least time between two interruptions by a summary, or by the fallback.
	remindAfter = 10 * time.Second
	// Settle is how long after notices appear or shift that Approve counts as
	// Review: the click may have been meant for what was there before.
	Settle = 500 * time.Millisecond
)

// A Notifier plans notices and vets the answers to them. It is safe for concurrent use.
type Notifier struct {
	Server Server
	Traits Traits
	// Fallback is called when Server fails. It must use fixed wording.
	Fallback func(error)

	mu       sync.Mutex // guards the rest, and serialises calls to Server
	shown    map[string]*shown
	moved    time.Time // when a notice last appeared or went
	fellBack time.Time
}

type shown struct {
	notice    Notice
	since     time.Time
	newest    string // the latest request that it told of
	dismissed bool
	failed    bool
}

// Sync shows notices for exactly the pending requests. Call it on every change,
// and each second while any is pending.
func (n *Notifier) Sync(pending []*link.Request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	now := time.Now()
	// A summary stays while the person works through the queue.
	burst := len(pending) > mostAtOnce || len(pending) > 1 && n.shown[summaryKey] != nil
	for key := range n.shown {
		isPending := func(request *link.Request) bool { return request.ID == key }
		if burst && key != summaryKey || !burst && !slices.ContainsFunc(pending, isPending) {
			n.withdraw(key)
		}
	}
	if !burst {
		for _, request := range pending {
			n.show(n.Traits.request(request, now), request.ID)
		}
		return
	}
	newest := pending[len(pending)-1]
	if old := n.shown[summaryKey]; old != nil && (old.dismissed || !n.Traits.Live) &&
		old.newest != newest.ID && now.Sub(old.since) >= remindAfter {
		n.withdraw(summaryKey)
	}
	n.show(n.Traits.summary(pending, now), newest.ID)
}

func (n *Notifier) show(notice Notice, newest string) {
	entry := n.shown[notice.Key]
	if entry != nil && (entry.dismissed || !n.Traits.Live || entry.notice.Title == notice.Title && entry.notice.Body == notice.Body) {
		return
	}
	err := n.Server.Show(notice)
	now := time.Now()
	if entry == nil || entry.failed {
		n.moved = now
	}
	if entry == nil {
		entry = &shown{since: now}
		if n.shown == nil {
			n.shown = map[string]*shown{}
		}
		n.shown[notice.Key] = entry
		if err != nil && now.Sub(n.fellBack) >= remindAfter {
			n.fellBack = now
			n.Fallback(err)
		}
	}
	entry.notice, entry.newest, entry.failed = notice, newest, err != nil
}

func (n *Notifier) withdraw(key string) {
	n.Server.Withdraw(key)
	delete(n.shown, key)
	n.moved = time.Now()
}

// Announce shows news that needs no answer.
func (n *Notifier) Announce(title, body string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	space := n.Traits.Space
	err := n.Server.Show(Notice{
		Key:   newsPrefix + rand.Text(),
		Title: wording.Cut(gateway.VisibleLine(title), 2*space.Columns),
		Body:  wording.Cut(gateway.VisibleLine(body), space.Rows*space.Columns),
	})
	n.moved = time.Now()
	return err
}

// Dismissed records that a notice left the screen, so that its countdown does
// not bring it back. The request stays pending.
func (n *Notifier) Dismissed(key string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if entry := n.shown[key]; entry != nil {
		entry.dismissed = true
	}
	// An update may have crossed the dismissal and shown it again.
	n.Server.Withdraw(key)
	n.moved = time.Now()
}

// Answer turns what the OS reported of a notice into what to do, and to which
// request. Whatever is not exactly Deny, or an Approve that the notice offered,
// is Review.
func (n *Notifier) Answer(key, reported string) (action Action, id string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if key == summaryKey || strings.HasPrefix(key, newsPrefix) {
		return Review, ""
	}
	entry := n.shown[key]
	switch {
	case Action(reported) == Deny:
		return Deny, key
	case Action(reported) == Approve && entry != nil && slices.Contains(entry.notice.Actions, Approve) && time.Since(n.moved) >= Settle:
		return Approve, key
	default:
		return Review, key
	}
}
