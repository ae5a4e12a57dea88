// Package signin gets and keeps the OAuth tokens of a remote MCP server.
package signin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// An Account says how to get a token: with client credentials if it has a
// TokenURL, and otherwise by a person's sign-in.
type Account struct {
	// ClientID empty has the gate register itself.
	ClientID, ClientSecret string

	TokenURL string
	// Scope has spaces between its parts.
	Scope string

	// CallbackPort is where the browser comes back to, on loopback. Zero is any free port.
	CallbackPort int
	// CallbackURL, if set, is an address that leads to that port.
	CallbackURL string
}

// A Vault keeps sign-ins from one run to the next.
type Vault interface {
	// Load returns nil for a key that was never saved.
	Load(key string) []byte
	Save(key string, secret []byte) error
}

// Tokens are one server's. They are safe for concurrent use.
type Tokens struct {
	server  string
	account Account
	vault   Vault
	log     *slog.Logger
	client  *http.Client

	mu     sync.Mutex // guards the rest, and is held to refresh: a refresh token may work only once
	loaded bool
	grant  grant
}

// A grant is what a sign-in leaves.
type grant struct {
	Config oauth2.Config
	Token  *oauth2.Token
}

// New returns the tokens for a server's URL. With a nil vault they last until the program ends.
func New(server string, account Account, vault Vault, log *slog.Logger) *Tokens {
	return &Tokens{server: server, account: account, vault: vault, log: log, client: &http.Client{Timeout: 30 * time.Second}}
}

// key keeps a token from going to any other server than the one that it was given for.
func (t *Tokens) key() string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q%q", t.server, t.account.ClientID)))
}

// ErrNoToken is wrapped when the authorization server fails to give one.
var ErrNoToken = errors.New("the gate could not get a token")

// Get returns a current access token, or "" if a person has to sign in first.
func (t *Tokens) Get(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.loaded && t.vault != nil && t.account.TokenURL == "" {
		_ = json.Unmarshal(t.vault.Load(t.key()), &t.grant) // if there is none, a person signs in
	}
	t.loaded = true
	if t.grant.Token.Valid() {
		return t.grant.Token.AccessToken, nil
	}
	// A refresh that is given up halfway could lose the new refresh token.
	token, err := t.fetch(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, t.client))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if status := refused.Response.StatusCode; t.account.TokenURL == "" && (status == http.StatusBadRequest || status == http.StatusUnauthorized || refused.ErrorCode == "invalid_grant") {
			token, err = nil, nil
		} else {
			err = fmt.Errorf("its authorization server answered %s %.64q", refused.Response.Status, refused.ErrorCode)
		}
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrNoToken, err)
	}
	if t.grant.Token = token; token == nil {
		return "", nil
	}
	t.save()
	return token.AccessToken, nil
}

func (t *Tokens) fetch(ctx context.Context) (*oauth2.Token, error) {
	if a := t.account; a.TokenURL != "" {
		config := clientcredentials.Config{ClientID: a.ClientID, ClientSecret: a.ClientSecret, TokenURL: a.TokenURL, Scopes: strings.Fields(a.Scope)}
		return config.Token(ctx)
	}
	if t.grant.Token == nil || t.grant.Token.RefreshToken == "" {
		return nil, nil
	}
	return t.grant.Config.TokenSource(ctx, t.grant.Token).Token()
}

func (t *Tokens) save() {
	if t.vault == nil || t.account.TokenURL != "" {
		return
	}
	secret, _ := json.Marshal(t.grant)
	if err := t.vault.Save(t.key(), secret); err != nil {
		t.log.Error("could not save a sign-in, which will last only until the gate stops", "error", err)
	}
}

// Rejected notes that the server refused a token, and reports whether Get may now give a better one.
func (t *Tokens) Rejected(token string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.grant.Token != nil && t.grant.Token.AccessToken == token {
		t.grant.Token.AccessToken = ""
	}
	return t.grant.Token != nil
}
