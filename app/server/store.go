package server

import (
	"context"
	"io"
	"os"
	"time"

	goredis "github.com/redis/go-redis/v9/logging"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/witness"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/redis"
	"github.com/airlock/airlock/gateway/store/sqlite"
	"github.com/airlock/airlock/gateway/token"
)

// A Store is the home's database, or Redis.
type Store interface {
	witness.Store
	gateway.Watcher
	io.Closer
}

// OpenStore opens the store of the home's running gate or, if there is none or
// configPath is set, the one that the config names.
func OpenStore(ctx context.Context, h home.Home, configPath string) (Store, error) {
	redisURL, err := redisInUse(h, configPath)
	if err != nil {
		return nil, err
	}
	return openStore(ctx, h, redisURL)
}

func redisInUse(h home.Home, configPath string) (url string, err error) {
	if gate, running := h.Running(); running && configPath == "" {
		if !gate.SharesStore {
			return "", nil // whatever state its config is in
		}
		configPath = gate.ConfigPath
	}
	return config.LoadRedisURL(configPath, h)
}

func openStore(ctx context.Context, h home.Home, redisURL string) (Store, error) {
	if err := h.Create(); err != nil {
		return nil, err
	}
	if redisURL != "" {
		return openRedis(ctx, redisURL)
	}
	return sqlite.Open(ctx, h.Database())
}

func openRedis(ctx context.Context, url string) (*redis.Store, error) {
	goredis.Disable() // its failures come back as errors too
	return redis.Open(ctx, url)
}

// CheckRedis says, a line for each fault, why a Redis is no safe store.
func CheckRedis(ctx context.Context, url string) error {
	store, err := openRedis(ctx, url)
	if err != nil {
		return err
	}
	defer store.Close()
	return store.CheckPersistence(ctx)
}

// gateName is the same at each start. The home's lock makes it one gate's alone.
func gateName(h home.Home, shared bool) string {
	if !shared {
		return "home"
	}
	host, _ := os.Hostname()
	return host + ":" + h.Dir
}

// followTokens takes up the tokens that other gates issue and revoke. A failure
// is the store's, which the gate reports.
func (s *Server) followTokens() {
	s.workers.Go(func() {
		s.store.Watch(s.running, func(nudge gateway.Nudge) {
			if nudge.Kind == token.Kind {
				_ = s.tokens.Reload(s.running)
			}
		})
	})
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-s.running.Done():
			return
		case <-ticker.C:
			_ = s.tokens.Reload(s.running)
		}
	}
}
