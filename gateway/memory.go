package gateway

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sort"
	"sync"
)

// What a [MemoryStore] keeps of the past.
const (
	memoryLogBytes      = 16 << 20
	memoryEndedRequests = 10_000
)

// A MemoryStore is a [Store] that lasts as long as its process. It keeps the
// newest 8 to 16 MiB of the log, which [Verify] can still check, and the last
// 10,000 requests that ended. With an older request it forgets that one's [Key].
type MemoryStore struct {
	mu       sync.Mutex // guards all fields
	log      []Entry    // only appended to or replaced, since readers share it
	logBytes int
	ended    []string // ids, oldest first
	requests map[string]Request
	open     map[string]int               // the open requests' versions
	items    map[string]map[string][]byte // by kind and key
}

// NewMemoryStore returns an empty store.
func NewMemoryStore() *MemoryStore {
	return &MemoryStore{requests: map[string]Request{}, open: map[string]int{}, items: map[string]map[string][]byte{}}
}

// Commit implements [Store].
func (m *MemoryStore) Commit(_ context.Context, change Change) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if req := change.Request; req != nil && m.requests[req.ID].Version != req.Version-1 {
		return 0, ErrConflict
	}
	for _, item := range change.Remove {
		if value, ok := m.items[item.Kind][item.Key]; !ok || !bytes.Equal(value, item.Value) {
			return 0, ErrConflict
		}
	}
	for _, item := range change.Add {
		if _, ok := m.items[item.Kind][item.Key]; ok {
			return 0, ErrConflict
		}
	}
	entries, err := Chain(m.head(), change.Records)
	if err != nil {
		return 0, err
	}
	m.appendEntries(entries)
	m.dropThrough(change.DropThrough)
	for _, req := range change.Forget {
		delete(m.requests, req.ID)
	}
	if change.Request != nil {
		m.saveRequest(change.Request)
	}
	for _, item := range change.Remove {
		delete(m.items[item.Kind], item.Key)
	}
	for _, item := range slices.Concat(change.Add, change.Put) {
		m.put(item)
	}
	if m.logBytes > memoryLogBytes {
		m.halveLog()
	}
	return m.head().Seq, nil
}

func (m *MemoryStore) put(item Item) {
	if m.items[item.Kind] == nil {
		m.items[item.Kind] = map[string][]byte{}
	}
	m.items[item.Kind][item.Key] = item.Value
}

func (m *MemoryStore) head() Entry {
	if len(m.log) == 0 {
		return Entry{}
	}
	return m.log[len(m.log)-1]
}

func (e Entry) size() int {
	const overhead = 128
	return len(e.Body) + overhead
}

func (m *MemoryStore) appendEntries(entries []Entry) {
	if len(m.log)+len(entries) > cap(m.log) {
		m.log = slices.Grow(m.log, len(m.log)) // append would copy a long log far more often
	}
	m.log = append(m.log, entries...)
	for _, entry := range entries {
		m.logBytes += entry.size()
	}
}

func (m *MemoryStore) dropThrough(seq int64) {
	for ; len(m.log) > 0 && m.log[0].Seq <= seq; m.log = m.log[1:] {
		m.logBytes -= m.log[0].size()
	}
}

// halveLog does to the log what [Trim] would.
func (m *MemoryStore) halveLog() {
	var start Entry
	head, room := m.head(), cap(m.log)
	for m.logBytes > memoryLogBytes/2 {
		start = m.log[0]
		m.dropThrough(start.Seq)
	}
	m.log = append(make([]Entry, 0, room), m.log...) // frees what was dropped
	m.put(startItem(start.Head()))
	trim, _ := Chain(head, []Record{trimRecord(start.Seq)}) // only arguments can fail to encode
	m.appendEntries(trim)
}

func (m *MemoryStore) saveRequest(req *Request) {
	if was, stored := m.requests[req.ID]; req.ended() && (!stored || !was.ended()) {
		m.ended = append(m.ended, req.ID)
	}
	m.requests[req.ID], m.open[req.ID] = *req, req.Version
	if !req.Open() {
		delete(m.open, req.ID)
	}
	if len(m.ended) > memoryEndedRequests {
		delete(m.requests, m.ended[0])
		m.ended = m.ended[1:]
	}
}

// Request implements [Store].
func (m *MemoryStore) Request(_ context.Context, id string) (Request, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	req, ok := m.requests[id]
	if !ok {
		return req, ErrNotFound
	}
	return req, nil
}

// OpenRequests implements [Store].
func (m *MemoryStore) OpenRequests(context.Context) (map[string]int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.open), nil
}

func (m *MemoryStore) matching(q HistoryQuery) []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	var found []Request
	for _, req := range m.requests {
		if q.Matches(&req) {
			found = append(found, req)
		}
	}
	return found
}

// History implements [Store].
func (m *MemoryStore) History(_ context.Context, q HistoryQuery) iter.Seq2[Request, error] {
	found := m.matching(q)
	slices.SortFunc(found, func(a, b Request) int { return cmp.Or(b.ResolvedAt.Compare(a.ResolvedAt), cmp.Compare(b.ID, a.ID)) })
	return withoutErrors(slices.All(found))
}

// Log implements [Store].
func (m *MemoryStore) Log(_ context.Context, q LogQuery) iter.Seq2[Entry, error] {
	m.mu.Lock()
	defer m.mu.Unlock()
	entries := m.log
	upTo := func(seq int64) int {
		return sort.Search(len(entries), func(i int) bool { return entries[i].Seq > seq })
	}
	if q.Before > 0 {
		entries = entries[:upTo(q.Before-1)]
	}
	entries = entries[upTo(q.After):]
	if q.NewestFirst {
		return withoutErrors(slices.Backward(entries))
	}
	return withoutErrors(slices.All(entries))
}

// Item implements [Store].
func (m *MemoryStore) Item(_ context.Context, kind, key string) (Item, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.items[kind][key]
	if !ok {
		return Item{}, ErrNotFound
	}
	return Item{Kind: kind, Key: key, Value: value}, nil
}

// Items implements [Store].
func (m *MemoryStore) Items(_ context.Context, kind string) ([]Item, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var items []Item
	for key, value := range m.items[kind] {
		items = append(items, Item{Kind: kind, Key: key, Value: value})
	}
	return items, nil
}

func withoutErrors[T any](values iter.Seq2[int, T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, value := range values {
			if !yield(value, nil) {
				return
			}
		}
	}
}
