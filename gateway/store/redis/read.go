package redis

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/internal/packed"
	"github.com/airlock/airlock/gateway/store/internal/pages"
)

// Request implements [gateway.Store].
func (s *Store) Request(ctx context.Context, id string) (gateway.Request, error) {
	return unpack(s.client.HGetAll(ctx, requestKey+id))
}

func unpack(reply *redis.MapStringStringCmd) (gateway.Request, error) {
	fields, err := reply.Result()
	if err != nil {
		return gateway.Request{}, err
	}
	if len(fields) == 0 {
		return gateway.Request{}, gateway.ErrNotFound
	}
	return packed.Request{Data: []byte(fields["data"]), Args: []byte(fields["args"]), Edit: []byte(fields["edit"])}.Unpack()
}

// OpenRequests implements [gateway.Store].
func (s *Store) OpenRequests(ctx context.Context) (map[string]int, error) {
	fields, err := s.client.HGetAll(ctx, openKey).Result()
	if err != nil {
		return nil, err
	}
	versions := make(map[string]int, len(fields))
	for id, version := range fields {
		if versions[id], err = strconv.Atoi(version); err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// History implements [gateway.Store].
func (s *Store) History(ctx context.Context, q gateway.HistoryQuery) iter.Seq2[gateway.Request, error] {
	before := "+"
	if !q.Before.IsZero() {
		before = "(" + historyMember(q.Before, q.BeforeID)
	}
	return pages.Read(func(size int) (page []gateway.Request, more bool, err error) {
		members, err := s.client.ZRangeArgs(ctx, redis.ZRangeArgs{Key: historyOf(q.Status, q.Agent), Start: before, Stop: "-", ByLex: true, Rev: true, Count: int64(size)}).Result()
		if err != nil || len(members) == 0 {
			return nil, false, err
		}
		replies, pipeline := make([]*redis.MapStringStringCmd, len(members)), s.client.Pipeline()
		for i, member := range members {
			_, id, _ := strings.Cut(member, " ")
			replies[i] = pipeline.HGetAll(ctx, requestKey+id)
		}
		if _, err := pipeline.Exec(ctx); err != nil {
			return nil, false, err
		}
		for _, reply := range replies {
			if req, err := unpack(reply); err != nil && !errors.Is(err, gateway.ErrNotFound) { // or just trimmed
				return nil, false, err
			} else if err == nil && q.Matches(&req) {
				page = append(page, req)
			}
		}
		before = "(" + members[len(members)-1]
		return page, len(members) == size, nil
	})
}

// Log implements [gateway.Store].
func (s *Store) Log(ctx context.Context, q gateway.LogQuery) iter.Seq2[gateway.Entry, error] {
	from, to, read := "-", "+", s.client.XRangeN
	if q.After > 0 {
		from = strconv.FormatInt(q.After+1, 10)
	}
	if q.Before > 0 {
		to = strconv.FormatInt(q.Before-1, 10)
	}
	if q.NewestFirst {
		from, to, read = to, from, s.client.XRevRangeN
	}
	return pages.Read(func(size int) (page []gateway.Entry, more bool, err error) {
		messages, err := read(ctx, logKey, from, to, int64(size)).Result()
		for _, message := range messages {
			// What is malformed here fails verification.
			seq, _ := strconv.ParseInt(strings.TrimSuffix(message.ID, "-0"), 10, 64)
			body, _ := message.Values["body"].(string)
			hash, _ := message.Values["hash"].(string)
			page, from = append(page, gateway.Entry{Seq: seq, Body: []byte(body), Hash: []byte(hash)}), "("+message.ID
		}
		return page, len(page) == size, err
	})
}

// Item implements [gateway.Store].
func (s *Store) Item(ctx context.Context, kind, key string) (gateway.Item, error) {
	value, err := s.client.HGet(ctx, itemsKey+kind, key).Bytes()
	if errors.Is(err, redis.Nil) {
		return gateway.Item{}, gateway.ErrNotFound
	}
	return gateway.Item{Kind: kind, Key: key, Value: value}, err
}

// Items implements [gateway.Store].
func (s *Store) Items(ctx context.Context, kind string) (items []gateway.Item, err error) {
	values, err := s.client.HGetAll(ctx, itemsKey+kind).Result()
	for key, value := range values {
		items = append(items, gateway.Item{Kind: kind, Key: key, Value: []byte(value)})
	}
	return items, err
}

// Watch implements [gateway.Watcher].
func (s *Store) Watch(ctx context.Context, nudge func(gateway.Nudge)) {
	subscription := s.client.Subscribe(ctx, s.channel)
	defer subscription.Close()
	for messages := subscription.ChannelWithSubscriptions(); ; {
		select {
		case <-ctx.Done():
			return
		case received, open := <-messages:
			switch message, isNudge := received.(*redis.Message); {
			case !open:
				return
			case !isNudge: // it has subscribed, perhaps again, and may have missed anything
				nudge(gateway.Nudge{})
			default:
				if parts := strings.SplitN(message.Payload, "\n", 3); len(parts) == 3 && parts[0] != s.id {
					nudge(gateway.Nudge{Kind: parts[1], Key: parts[2]})
				}
			}
		}
	}
}
