package redis

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/internal/packed"
)

// commitTimeout bounds the retries when other gates keep extending the log first.
const commitTimeout = 10 * time.Second

//go:embed commit.lua
var commitSource string

var commitScript = redis.NewScript(commitSource)

// A transaction is the input of commit.lua.
type transaction struct {
	keys                 []string
	conditions, commands []any
}

func (t *transaction) requireAbsent(key, field string) {
	t.conditions = append(t.conditions, key, field, "")
}

func (t *transaction) require(key, field, value string) {
	t.conditions = append(t.conditions, key, field, "="+value)
}

func (t *transaction) do(command, key string, args ...any) {
	if !slices.Contains(t.keys, key) {
		t.keys = append(t.keys, key)
	}
	t.commands = append(append(t.commands, len(args)+2, command, key), args...)
}

// Commit implements [gateway.Store]. Whether it is synced is up to the server's settings.
func (s *Store) Commit(ctx context.Context, change gateway.Change) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		// Redis has no SHA-256, so the chain is made here, from the head last seen.
		t, head, err := s.transaction(change)
		if err != nil {
			return 0, err
		}
		args := slices.Concat([]any{formatHead(s.head), len(t.conditions) / 3}, t.conditions, t.commands)
		reply, err := commitScript.Run(ctx, s.client, t.keys, args...).StringSlice()
		switch {
		case err != nil:
			return 0, fmt.Errorf("write to Redis: %w", err)
		case reply[0] == "conflict":
			return 0, gateway.ErrConflict
		case reply[0] == "done":
			s.head = head
			return head.Seq, nil
		}
		if s.head, err = parseHead(reply[1]); err != nil {
			return 0, err
		}
	}
}

func (s *Store) transaction(change gateway.Change) (t transaction, head gateway.Entry, err error) {
	t.keys, head = []string{metaKey}, s.head
	entries, err := gateway.Chain(head, change.Records)
	if err != nil {
		return t, head, err
	}
	for _, head = range entries {
		t.do("XADD", logKey, head.Seq, "body", head.Body, "hash", head.Hash)
	}
	if len(entries) > 0 {
		t.do("HSET", metaKey, "head", formatHead(head))
	}
	for _, item := range change.Remove {
		t.require(itemsKey+item.Kind, item.Key, string(item.Value))
		t.do("HDEL", itemsKey+item.Kind, item.Key)
	}
	for _, item := range change.Add {
		t.requireAbsent(itemsKey+item.Kind, item.Key)
	}
	for _, item := range slices.Concat(change.Add, change.Put) {
		t.do("HSET", itemsKey+item.Kind, item.Key, item.Value)
	}
	if change.DropThrough > 0 {
		t.do("XTRIM", logKey, "MINID", change.DropThrough+1)
	}
	for _, req := range change.Forget {
		t.do("DEL", requestKey+req.ID)
		for _, key := range historiesWith(&req) {
			t.do("ZREM", key, historyMember(req.ResolvedAt, req.ID))
		}
	}
	if change.Request != nil {
		err = t.save(change.Request)
	}
	for _, nudge := range change.Nudges() {
		t.do("PUBLISH", s.channel, s.id+"\n"+nudge.Kind+"\n"+nudge.Key)
	}
	return t, head, err
}

func (t *transaction) save(req *gateway.Request) error {
	key := requestKey + req.ID
	if req.Version == 1 {
		t.requireAbsent(key, "version")
	} else {
		t.require(key, "version", strconv.Itoa(req.Version-1))
	}
	p, err := packed.Pack(*req)
	t.do("HSET", key, "version", req.Version, "data", p.Data, "args", p.Args, "edit", p.Edit)
	if req.Open() {
		t.do("HSET", openKey, req.ID, req.Version)
	} else {
		t.do("HDEL", openKey, req.ID)
	}
	if req.InHistory() {
		for _, key := range historiesWith(req) {
			t.do("ZADD", key, 0, historyMember(req.ResolvedAt, req.ID))
		}
	}
	return err
}

// historyOf is the key that lists the requests with a status and an agent. Empty means any.
func historyOf(status gateway.Status, agent string) string {
	return historyKey + string(status) + ":" + agent
}

func historiesWith(req *gateway.Request) []string {
	return []string{historyOf("", ""), historyOf(req.Status, ""), historyOf("", req.Call.Agent), historyOf(req.Status, req.Call.Agent)}
}

// historyMember sorts by time as text, since a score cannot hold nanoseconds.
func historyMember(resolved time.Time, id string) string {
	return fmt.Sprintf("%020d %s", resolved.UnixNano(), id)
}

func formatHead(head gateway.Entry) string {
	if head.Seq == 0 {
		return ""
	}
	return head.Head().String()
}

func parseHead(text string) (gateway.Entry, error) {
	var head gateway.Head
	if err := head.UnmarshalText([]byte(text)); err != nil && text != "" {
		return gateway.Entry{}, fmt.Errorf("the head of the audit log in Redis is damaged: %w", err)
	}
	return head.Entry(), nil
}
