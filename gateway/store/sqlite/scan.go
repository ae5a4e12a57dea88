package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/internal/packed"
)

// The write-ahead log cannot start over while a query is open, so each page is a
// short one. It ends when it is full or, in a search that finds little, at a
// milestone: a row whose key is a multiple of a prime, and which passes any search.
const (
	pageBytes = 1 << 20
	milestone = 16381
)

// Log implements [gateway.Store].
func (s *Store) Log(ctx context.Context, q gateway.LogQuery) iter.Seq2[gateway.Entry, error] {
	unmoved := s.emptyTail()
	// With no lower bound, a row slipped in before the first is seen too.
	after, before := cmp.Or(q.After, math.MinInt64), cmp.Or(q.Before, math.MaxInt64)
	text, cursor := "SELECT seq, CAST(body AS BLOB), hash FROM audit WHERE seq > ?1 AND seq < ?2", &after
	hints := []string{"true"}
	if q.Containing != "" {
		hints = append(hints, "body LIKE ?3")
	}
	if utf8.RuneCountInString(q.Containing) < len(q.Containing) {
		hints = append(hints, "length(body) < octet_length(body)") // it is not all ASCII either
	}
	if !q.Since.IsZero() {
		hints = append(hints, "body >= ?4")
	}
	text += fmt.Sprintf(" AND (%s OR seq %% %d = 0) ORDER BY seq", strings.Join(hints, " AND "), milestone)
	if q.NewestFirst {
		text, cursor = text+" DESC", &before
	}
	var exhausted bool
	like, since := likePattern(q.Containing), `{"time":"`+q.Since.UTC().Format(time.DateOnly+"T"+time.TimeOnly)
	return readPages(s.walPath, func(size int) ([]gateway.Entry, bool, error) {
		if exhausted { // what was read may not be all
			return nil, false, unmoved
		}
		const usualBytes = 384
		page, buffer := make([]gateway.Entry, 0, size), make([]byte, 0, size*usualBytes)
		keep := func(column []byte) []byte {
			buffer = append(buffer, column...)
			return slices.Clip(buffer[len(buffer)-len(column):])
		}
		var body, hash sql.RawBytes
		more, err := s.scan(ctx, text, []any{after, before, like, since}, func(rows *sql.Rows) (bool, error) {
			err := rows.Scan(cursor, &body, &hash)
			page = append(page, gateway.Entry{Seq: *cursor, Body: keep(body), Hash: keep(hash)})
			return len(page) == size || len(buffer) > pageBytes || *cursor%milestone == 0, err
		})
		exhausted = !more
		return page, more || unmoved != nil && q.Before == 0, err
	})
}

// History implements [gateway.Store].
func (s *Store) History(ctx context.Context, q gateway.HistoryQuery) iter.Seq2[gateway.Request, error] {
	before, beforeID := int64(math.MaxInt64), q.BeforeID
	if !q.Before.IsZero() {
		before = q.Before.UnixNano()
	}
	text := "SELECT h.resolved_at, h.id, " + requestColumns + " FROM history h CROSS JOIN " + requestTables +
		" WHERE r.id = h.id AND (h.resolved_at, h.id) < (?1, ?2)"
	if q.Agent != "" {
		text += " AND h.agent = ?3"
	}
	if q.Status != "" {
		text += " AND h.status = ?4"
	}
	if q.Text != "" {
		// LIKE is the quicker by far.
		text += fmt.Sprintf(" AND (h.search LIKE ?5 AND instr(h.search, ?6) OR h.resolved_at %% %d = 0)", milestone)
	}
	text += " ORDER BY h.resolved_at DESC, h.id DESC"
	words := strings.ToLower(q.Text)
	return readPages(s.walPath, func(size int) (page []gateway.Request, more bool, err error) {
		bytes := 0
		more, err = s.scan(ctx, text, []any{before, beforeID, q.Agent, string(q.Status), likePattern(words), words}, func(rows *sql.Rows) (bool, error) {
			var p packed.Request
			if err := rows.Scan(&before, &beforeID, &p.Data, &p.Args, &p.Edit); err != nil {
				return false, err
			}
			req, err := p.Unpack()
			atMilestone := before%milestone == 0
			if !atMilestone || q.Matches(&req) {
				page = append(page, req)
			}
			bytes += len(p.Data) + len(p.Args) + len(p.Edit)
			return len(page) == size || bytes > pageBytes || atMilestone, err
		})
		return page, more, err
	})
}

// likePattern matches at least all that has text in it, in any case, plain or as
// JSON. It leaves out what JSON escapes, and the letters whose case LIKE does not know.
func likePattern(text string) string {
	plain := strings.FieldsFunc(text, func(r rune) bool {
		return r < ' ' || r == '"' || r == '\\' || r == '%' || r > unicode.MaxASCII && unicode.SimpleFold(r) != r
	})
	longest := slices.MaxFunc(append(plain, ""), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return fmt.Sprintf("%%%.100s%%", longest)
}
