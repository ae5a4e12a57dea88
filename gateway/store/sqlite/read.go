package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"
	"math"
	"strings"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/internal/packed"
)

const selectRequests = "SELECT coalesce(r.data, o.data), o.args, o.edit FROM requests r LEFT JOIN open_requests o USING (id) "

// Request implements [gateway.Store].
func (s *Store) Request(ctx context.Context, id string) (gateway.Request, error) {
	for req, err := range query(ctx, s.db, scanRequest, selectRequests+"WHERE r.id = ?", id) {
		return req, err
	}
	return gateway.Request{}, gateway.ErrNotFound
}

// OpenRequests implements [gateway.Store].
func (s *Store) OpenRequests(ctx context.Context) (map[string]int, error) {
	versions := map[string]int{}
	scan := func(rows *sql.Rows, id *string) error {
		var version int
		err := rows.Scan(id, &version)
		versions[*id] = version
		return err
	}
	_, err := collect(query(ctx, s.db, scan, "SELECT id, version FROM open_requests CROSS JOIN requests USING (id)"))
	return versions, err
}

// History implements [gateway.Store].
func (s *Store) History(ctx context.Context, q gateway.HistoryQuery) iter.Seq2[gateway.Request, error] {
	before := int64(math.MaxInt64)
	if !q.Before.IsZero() {
		before = q.Before.UnixNano()
	}
	return query(ctx, s.db, scanRequest, selectRequests+`
		WHERE r.resolved_at IS NOT NULL AND (r.resolved_at, r.id) < (?1, ?2)
			AND (?3 = '' OR r.agent = ?3) AND (?4 = '' OR r.status = ?4) AND (?5 = '' OR instr(r.search, ?5))
		ORDER BY r.resolved_at DESC, r.id DESC`,
		before, q.BeforeID, q.Agent, string(q.Status), strings.ToLower(q.Text))
}

// Log implements [gateway.Store].
func (s *Store) Log(ctx context.Context, q gateway.LogQuery) iter.Seq2[gateway.Entry, error] {
	text := "SELECT seq, body, hash FROM audit WHERE seq > ? AND seq < ? ORDER BY seq"
	if q.NewestFirst {
		text += " DESC"
	}
	scan := func(rows *sql.Rows, entry *gateway.Entry) error {
		return rows.Scan(&entry.Seq, &entry.Body, &entry.Hash)
	}
	// With no lower bound, a row slipped in before the first is seen too.
	return query(ctx, s.db, scan, text, cmp.Or(q.After, math.MinInt64), cmp.Or(q.Before, math.MaxInt64))
}

// Item implements [gateway.Store].
func (s *Store) Item(ctx context.Context, kind, key string) (gateway.Item, error) {
	item := gateway.Item{Kind: kind, Key: key}
	err := s.db.QueryRowContext(ctx, "SELECT value FROM items WHERE kind = ? AND key = ?", kind, key).Scan(&item.Value)
	if errors.Is(err, sql.ErrNoRows) {
		return gateway.Item{}, gateway.ErrNotFound
	}
	return item, err
}

// Items implements [gateway.Store].
func (s *Store) Items(ctx context.Context, kind string) ([]gateway.Item, error) {
	scan := func(rows *sql.Rows, item *gateway.Item) error { return rows.Scan(&item.Kind, &item.Key, &item.Value) }
	return collect(query(ctx, s.db, scan, "SELECT kind, key, value FROM items WHERE kind = ?", kind))
}

func scanRequest(rows *sql.Rows, req *gateway.Request) (err error) {
	var p packed.Request
	if err = rows.Scan(&p.Data, &p.Args, &p.Edit); err == nil {
		*req, err = p.Unpack()
	}
	return err
}

// query yields rows as they are read, and ends after the first error.
func query[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows, *T) error, text string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		rows, err := db.QueryContext(ctx, text, args...)
		if err != nil {
			yield(zero, explained(err))
			return
		}
		defer rows.Close()
		for rows.Next() {
			var value T
			if err := scan(rows, &value); !yield(value, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(zero, explained(err))
		}
	}
}

func collect[T any](values iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for value, err := range values {
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
}
