package gateway

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"
	"time"
)

// ErrConflict means that another writer got there first, and nothing was written.
var ErrConflict = errors.New("changed by another writer")

// A Store keeps requests, the audit log and small named items. It needs only an
// atomic, conditional write: every rule about what may change is the gate's.
// A Store must be safe for concurrent use.
type Store interface {
	// Commit applies all of the change or none of it. It returns the number of
	// the last entry in the log.
	Commit(context.Context, Change) (seq int64, err error)
	// Request returns one request, or [ErrNotFound].
	Request(ctx context.Context, id string) (Request, error)
	// OpenRequests returns the version, by id, of each request that is [Request.Open].
	OpenRequests(context.Context) (map[string]int, error)
	// History yields the requests that are [Request.InHistory], last resolved first.
	History(context.Context, HistoryQuery) iter.Seq2[Request, error]
	// Log yields entries of the audit log. Its result, like History's, is for one
	// use, and may show commits that are made meanwhile.
	Log(context.Context, LogQuery) iter.Seq2[Entry, error]
	// Item returns one item, or [ErrNotFound].
	Item(ctx context.Context, kind, key string) (Item, error)
	// Items returns all items of one kind.
	Items(ctx context.Context, kind string) ([]Item, error)
}

// A Change is one atomic write.
type Change struct {
	// Records are appended to the log, through [Chain]. The store must not keep the slice.
	Records []Record
	// Request is saved if the stored one is a Version behind it (or absent, for
	// version 1). Otherwise the commit fails with [ErrConflict].
	Request *Request
	// Remove deletes items. Each must still be stored with the given value, or
	// the commit fails with [ErrConflict].
	Remove []Item
	// Add adds items. None may be stored yet, or the commit fails with [ErrConflict].
	Add []Item
	// Put adds or replaces items, after Remove.
	Put []Item
	// DropThrough deletes the log's entries up to that number, and Forget deletes
	// ended requests. They are for [Trim], which keeps the chain verifiable.
	DropThrough int64
	Forget      []Request
	// Sync asks that the change survive a power cut, and not only a crash.
	Sync bool
	// Wipe says that what has been removed or replaced held secrets, of which the
	// store should keep no copy if it can help it.
	Wipe bool
}

// OnlyRecords reports whether the change does no more than append to the log.
func (c Change) OnlyRecords() bool {
	return c.Request == nil && c.DropThrough == 0 && len(c.Remove)+len(c.Add)+len(c.Put)+len(c.Forget) == 0
}

// An Item is a small stored value, such as a grant or the hash of a token.
type Item struct {
	Kind, Key string
	Value     []byte
}

// A HistoryQuery selects resolved requests. Zero fields select everything.
type HistoryQuery struct {
	// Before and BeforeID name the ResolvedAt and ID of the request to go on after.
	Before   time.Time
	BeforeID string
	Agent    string
	Status   Status
	// Text must occur in [Request.SearchText], in any case.
	Text string
}

// Matches reports whether q selects req, for a store that has no better way to tell.
func (q HistoryQuery) Matches(req *Request) bool {
	return req.InHistory() &&
		(q.Before.IsZero() || cmp.Or(req.ResolvedAt.Compare(q.Before), cmp.Compare(req.ID, q.BeforeID)) < 0) &&
		(q.Agent == "" || q.Agent == req.Call.Agent) &&
		(q.Status == "" || q.Status == req.Status) &&
		(q.Text == "" || strings.Contains(req.SearchText(), strings.ToLower(q.Text)))
}

// SearchText is the lower-case text that a history search looks through.
// It has no arguments while the request is open.
func (r *Request) SearchText() string {
	parts := []string{r.Code, r.Call.Agent, r.Call.Tool, r.Call.Project, r.Decision.By.Name}
	if !r.Open() {
		parts = append(parts, r.Verdict.Rule, r.Decision.Reason, string(r.Call.Args), string(r.Decision.Args))
	}
	return strings.ToLower(strings.ReplaceAll(strings.Join(parts, "\n"), "\x00", "\n")) // SQL would not look past a NUL
}

// A LogQuery selects entries. Zero fields select everything.
type LogQuery struct {
	// After and Before bound the entries' numbers, exclusively.
	After, Before int64
	NewestFirst   bool
	// Containing and Since only spare work: a store may leave out entries that lack
	// the text in any case, or are dated before the time. The caller must still check.
	Containing string
	Since      time.Time
}

// LastEntry returns the head of the log, or the zero Entry if it is empty.
func LastEntry(ctx context.Context, store Store) (Entry, error) {
	for entry, err := range store.Log(ctx, LogQuery{NewestFirst: true}) {
		return entry, err
	}
	return Entry{}, nil
}
