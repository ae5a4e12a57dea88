// Package redis is a store that several gates share, with Pub/Sub to tell each
// of the others' changes. docs/redis.md says what persistence it needs.
package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/airlock/airlock/gateway"
)

const schemaVersion = 1

// The keys. Their common hash tag keeps them in one slot.
const (
	prefix     = "{airlock}:"
	metaKey    = prefix + "meta"     // hash: schema, and the log's head
	logKey     = prefix + "log"      // stream, with an entry's number as its id
	openKey    = prefix + "open"     // hash: version by id
	historyKey = prefix + "history:" // and a status and an agent, or blanks; sorted by member: resolution time, then id
	requestKey = prefix + "request:" // and an id; hash: version, data, args, edit
	itemsKey   = prefix + "items:"   // and a kind; hash: value by key
)

// A Store is a [gateway.Store] in Redis.
type Store struct {
	client  *redis.Client
	id      string // marks its own nudges
	channel string

	mu   sync.Mutex // held through a commit; guards head
	head gateway.Entry
}

// Open connects to a redis://, rediss:// or unix:// URL. Its errors leave the password out.
func Open(ctx context.Context, url string) (*Store, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		return nil, errors.New("the Redis URL must look like redis://user:password@host:6379/0")
	}
	// A commit that was sent again could be applied twice, and while Redis is
	// down a call should be refused at once.
	options.MaxRetries, options.DialerRetries = -1, 1
	options.ContextTimeoutEnabled = true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	s := &Store{
		client:  redis.NewClient(options),
		id:      rand.Text(),
		channel: prefix + "nudges:" + strconv.Itoa(options.DB), // channels span databases
	}
	if err := s.checkSchema(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open Redis at %s: %w", options.Addr, err), s.Close())
	}
	return s, nil
}

func (s *Store) checkSchema(ctx context.Context) error {
	if err := s.client.HSetNX(ctx, metaKey, "schema", schemaVersion).Err(); err != nil {
		return err
	}
	version, err := s.client.HGet(ctx, metaKey, "schema").Int()
	if err == nil && version > schemaVersion {
		return fmt.Errorf("a newer Airlock wrote this store (schema %d, and this one knows %d); upgrade Airlock", version, schemaVersion)
	}
	return err
}

// Close closes the connections.
func (s *Store) Close() error { return s.client.Close() }

// Sync does nothing, since when commits reach the disk is up to the server's settings.
func (s *Store) Sync(context.Context) error { return nil }

// CheckPersistence returns what in the server's settings could lose an
// acknowledged commit, with the fix, or nil.
func (s *Store) CheckPersistence(ctx context.Context) error {
	var faults []error
	for _, setting := range [][2]string{{"appendonly", "yes"}, {"appendfsync", "always"}, {"no-appendfsync-on-rewrite", "no"}, {"maxmemory-policy", "noeviction"}} {
		name, want := setting[0], setting[1]
		got, err := s.client.ConfigGet(ctx, name).Result()
		if err != nil {
			return fmt.Errorf("cannot read Redis' settings; see that it has appendonly yes, appendfsync always and maxmemory-policy noeviction: %w", err)
		}
		if got[name] != want {
			faults = append(faults, fmt.Errorf("%s is %q: set it to %s in redis.conf", name, got[name], want))
		}
	}
	return errors.Join(faults...)
}
