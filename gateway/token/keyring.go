package token

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
)

// What the audit log says of tokens.
const (
	RecordIssued  = "token_issued"
	RecordRevoked = "token_revoked"
)

const (
	// Kind is that of the store's items that hold tokens.
	Kind     = "token"
	linkKind = "link"
)

// ErrBadLink is returned for a link that is unknown, used or too old.
var ErrBadLink = errors.New("this link has expired or was already used; get a new one with airlock link, or for a phone airlock pair")

// A Keyring holds the tokens in a store, and those from a config. It is safe for
// concurrent use.
type Keyring struct {
	store  gateway.Store
	byHash atomic.Pointer[map[string]Token]

	mu         sync.Mutex // guards the rest
	stored     []Token
	configured []Token
	onChange   func(added, removed []Token)
}

// Open reads the tokens in store.
func Open(ctx context.Context, store gateway.Store) (*Keyring, error) {
	k := &Keyring{store: store}
	return k, k.Reload(ctx)
}

// OnChange has notify called whenever tokens come or go. It must not call back
// into the keyring.
func (k *Keyring) OnChange(notify func(added, removed []Token)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.onChange = notify
}

// Lookup returns the token that secret belongs to. Links are never found.
func (k *Keyring) Lookup(secret string) (Token, bool) {
	t, ok := (*k.byHash.Load())[Hash(secret)]
	return t, ok && secret != ""
}

// List returns the stored tokens, oldest first.
func (k *Keyring) List() []Token {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.stored)
}

// Configure replaces the tokens that come from a config and are not stored.
func (k *Keyring) Configure(tokens []Token) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.configured = tokens
	k.index()
}

// Reload picks up what other processes have issued or revoked.
func (k *Keyring) Reload(ctx context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	stored, err := k.read(ctx, Kind)
	if err != nil {
		return err
	}
	k.stored = slices.SortedFunc(maps.Keys(stored), func(a, b Token) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	k.index()
	return nil
}

func (k *Keyring) index() {
	next := map[string]Token{}
	for _, t := range slices.Concat(k.stored, k.configured) {
		next[t.Hash] = t
	}
	previous := k.byHash.Swap(&next)
	if previous == nil || k.onChange == nil {
		return
	}
	if added, removed := missingFrom(*previous, next), missingFrom(next, *previous); len(added)+len(removed) > 0 {
		k.onChange(added, removed)
	}
}

func missingFrom(these, others map[string]Token) (missing []Token) {
	for hash, t := range others {
		if kept, ok := these[hash]; !ok || kept.Role != t.Role {
			missing = append(missing, t)
		}
	}
	return missing
}

func (k *Keyring) read(ctx context.Context, kind string) (map[Token]gateway.Item, error) {
	items, err := k.store.Items(ctx, kind)
	if err != nil {
		return nil, err
	}
	tokens := map[Token]gateway.Item{}
	for _, item := range items {
		t, err := decode(item)
		if err != nil {
			return nil, err
		}
		tokens[t] = item
	}
	return tokens, nil
}

func decode(item gateway.Item) (t Token, err error) {
	if err := json.Unmarshal(item.Value, &t); err != nil {
		return t, fmt.Errorf("read token %s: %w", item.Key, err)
	}
	return t, nil
}

// Issue stores a new token like t, and returns it with its secret.
func (k *Keyring) Issue(ctx context.Context, t Token, by gateway.Approver) (Token, string, error) {
	return k.issue(ctx, t, by, nil)
}

// Redeem uses up the link that code belongs to, and issues a device token like t.
func (k *Keyring) Redeem(ctx context.Context, code string, t Token) (Token, string, error) {
	links, err := k.read(ctx, linkKind)
	if err != nil {
		return t, "", err
	}
	var spent []gateway.Item
	var by gateway.Approver
	for link, item := range links {
		expired := time.Since(link.CreatedAt).Abs() > LinkLifetime
		if link.Hash == Hash(code) && !expired {
			by = gateway.Approver{Name: link.Name, Via: "link " + link.ID}
			t.Paired = t.Paired || link.Paired
			spent = append(spent, item)
		} else if expired {
			spent = append(spent, item)
		}
	}
	if by.Via == "" {
		return t, "", ErrBadLink
	}
	t.Role = Device
	t, secret, err := k.issue(ctx, t, by, spent)
	if errors.Is(err, gateway.ErrConflict) {
		err = ErrBadLink
	}
	return t, secret, err
}

func (k *Keyring) issue(ctx context.Context, t Token, by gateway.Approver, remove []gateway.Item) (Token, string, error) {
	secret, kind := t.mint(), Kind
	if t.Role == Link {
		t.Name, kind = by.Name, linkKind
	}
	value, err := json.Marshal(t)
	if err != nil {
		return t, "", err
	}
	change := gateway.Change{Remove: remove, Put: []gateway.Item{{Kind: kind, Key: t.ID, Value: value}}}
	if err := k.commit(ctx, change, RecordIssued, t, by); err != nil {
		return t, "", err
	}
	return t, secret, nil
}

// Revoke deletes a stored token, or returns [gateway.ErrNotFound].
func (k *Keyring) Revoke(ctx context.Context, id string, by gateway.Approver) error {
	return k.withStored(ctx, id, func(t Token, item gateway.Item) error {
		return k.commit(ctx, gateway.Change{Remove: []gateway.Item{item}}, RecordRevoked, t, by)
	})
}

// Update changes a stored token's last-seen time or push address, or returns
// [gateway.ErrNotFound]. It never brings a revoked token back.
func (k *Keyring) Update(ctx context.Context, id string, change func(*Token)) error {
	return k.withStored(ctx, id, func(t Token, old gateway.Item) error {
		change(&t)
		value, err := json.Marshal(t)
		if err != nil || bytes.Equal(value, old.Value) {
			return err
		}
		next := gateway.Item{Kind: old.Kind, Key: old.Key, Value: value}
		if _, err := k.store.Commit(ctx, gateway.Change{Remove: []gateway.Item{old}, Put: []gateway.Item{next}}); err != nil {
			return err
		}
		return k.Reload(context.WithoutCancel(ctx))
	})
}

// DropPush forgets the push address that t has, unless the device has since sent another.
func (k *Keyring) DropPush(ctx context.Context, t Token) error {
	return k.Update(ctx, t.ID, func(stored *Token) {
		if stored.Push == t.Push {
			stored.Push = Push{}
		}
	})
}

// withStored calls write with a token as it is stored, again if another writer got there first.
func (k *Keyring) withStored(ctx context.Context, id string, write func(Token, gateway.Item) error) error {
	for {
		item, err := k.store.Item(ctx, Kind, id)
		if err != nil {
			return err
		}
		t, err := decode(item)
		if err == nil {
			err = write(t, item)
		}
		if !errors.Is(err, gateway.ErrConflict) {
			return err
		}
	}
}

func (k *Keyring) commit(ctx context.Context, change gateway.Change, event string, t Token, by gateway.Approver) error {
	change.Records = []gateway.Record{{Time: time.Now().UTC(), Event: event, ID: t.ID, By: by, Reason: t.Describe()}}
	change.Sync = true
	if _, err := k.store.Commit(ctx, change); err != nil {
		return err
	}
	return k.Reload(context.WithoutCancel(ctx))
}
