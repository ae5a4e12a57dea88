package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/internal/packed"
)

// The columns of a [packed.Request], and where they are.
const (
	requestColumns = "coalesce(r.data, o.data), o.args, o.edit"
	requestTables  = "requests r LEFT JOIN open_requests o ON o.id = r.id"
)

// Request implements [gateway.Store].
func (s *Store) Request(ctx context.Context, id string) (gateway.Request, error) {
	var p packed.Request
	row := s.db.QueryRowContext(ctx, "SELECT "+requestColumns+" FROM "+requestTables+" WHERE r.id = ?", id)
	if err := scanOne(row, &p.Data, &p.Args, &p.Edit); err != nil {
		return gateway.Request{}, err
	}
	return p.Unpack()
}

// OpenRequests implements [gateway.Store].
func (s *Store) OpenRequests(ctx context.Context) (map[string]int, error) {
	versions := map[string]int{}
	_, err := s.scan(ctx, "SELECT id, version FROM open_requests CROSS JOIN requests USING (id)", nil, func(rows *sql.Rows) (bool, error) {
		var id string
		var version int
		err := rows.Scan(&id, &version)
		versions[id] = version
		return false, err
	})
	return versions, err
}

// Item implements [gateway.Store].
func (s *Store) Item(ctx context.Context, kind, key string) (item gateway.Item, err error) {
	row := s.db.QueryRowContext(ctx, "SELECT kind, key, value FROM items WHERE kind = ? AND key = ?", kind, key)
	err = scanOne(row, &item.Kind, &item.Key, &item.Value)
	return item, err
}

// Items implements [gateway.Store].
func (s *Store) Items(ctx context.Context, kind string) (items []gateway.Item, err error) {
	_, err = s.scan(ctx, "SELECT key, value FROM items WHERE kind = ?", []any{kind}, func(rows *sql.Rows) (bool, error) {
		item := gateway.Item{Kind: kind}
		err := rows.Scan(&item.Key, &item.Value)
		items = append(items, item)
		return false, err
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}

func scanOne(row *sql.Row, into ...any) error {
	err := row.Scan(into...)
	if errors.Is(err, sql.ErrNoRows) {
		return gateway.ErrNotFound
	}
	return explained(err)
}

// scan gives take each row of a query until it has had enough, and reports whether it had.
func (s *Store) scan(ctx context.Context, text string, args []any, take func(*sql.Rows) (enough bool, err error)) (bool, error) {
	rows, err := s.db.QueryContext(ctx, text, args...)
	if err != nil {
		return false, explained(err)
	}
	defer rows.Close()
	for rows.Next() {
		if enough, err := take(rows); enough || err != nil {
			return enough, err
		}
	}
	return false, explained(rows.Err())
}
