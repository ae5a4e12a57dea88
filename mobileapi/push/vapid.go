package push

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"
	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
)

const (
	keysKind = "webpush"
	keysKey  = "vapid"
	// Apple asks that a signature be renewed no more than hourly. The library's last twelve hours.
	signatureLife = 2 * time.Hour
)

// vapidKeys identify the gate to push services. Each subscription is bound to them.
type vapidKeys struct {
	Public  string `json:"public"`
	Private string `json:"private"`
}

// PublicKey returns the key that browsers subscribe with. All gates on a store have the same.
func PublicKey(ctx context.Context, store gateway.Store) (string, error) {
	keys, err := loadKeys(ctx, store)
	return keys.Public, err
}

func loadKeys(ctx context.Context, store gateway.Store) (keys vapidKeys, err error) {
	item, err := store.Item(ctx, keysKind, keysKey)
	if errors.Is(err, gateway.ErrNotFound) {
		if err = makeKeys(ctx, store); err == nil || errors.Is(err, gateway.ErrConflict) {
			item, err = store.Item(ctx, keysKind, keysKey)
		}
	}
	if err == nil {
		err = json.Unmarshal(item.Value, &keys)
	}
	return keys, err
}

func makeKeys(ctx context.Context, store gateway.Store) error {
	private, public, err := webpush.GenerateVAPIDKeys()
	if err != nil {
		return err
	}
	value, err := json.Marshal(vapidKeys{Public: public, Private: private})
	if err == nil {
		_, err = store.Commit(ctx, gateway.Change{Add: []gateway.Item{{Kind: keysKind, Key: keysKey, Value: value}}, Sync: true})
	}
	return err
}

// A signedClient goes on using a service's signature, where the library makes one for each push.
type signedClient struct {
	client *http.Client

	mu         sync.Mutex // guards signatures
	signatures map[string]signature
}

type signature struct {
	header string
	made   time.Time
}

func (c *signedClient) Do(r *http.Request) (*http.Response, error) {
	c.mu.Lock()
	kept := c.signatures[r.URL.Host]
	if now := time.Now().Round(0); now.Sub(kept.made).Abs() > signatureLife { // by the wall clock, which runs during sleep
		kept = signature{header: r.Header.Get("Authorization"), made: now}
		c.signatures[r.URL.Host] = kept
	}
	c.mu.Unlock()
	r.Header.Set("Authorization", kept.header)
	return c.client.Do(r)
}
