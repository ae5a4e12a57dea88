// Package token issues and checks the credentials of agents and approvers. Only
// their hashes are stored.
package token

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strings"
	"time"
)

// A Role says what a token's holder is. Its value is part of the token's prefix.
type Role string

// The roles.
const (
	Agent  Role = "agent"  // makes calls
	Admin  Role = "admin"  // decides; issued on the gate's machine
	Device Role = "mobile" // decides; issued for a link
	Link   Role = "link"   // can only be exchanged, once, for a device token
)

// ShortSecret is the length below which a secret from a config is [Token.Short].
const ShortSecret = 20

// LinkLifetime is how long a link can be used.
const LinkLifetime = 5 * time.Minute

// A Token describes a credential, without the secret.
type Token struct {
	ID   string `json:"id"`
	Role Role   `json:"role"`
	// Name is the agent that the token acts as, or the approver's name on decisions.
	Name string `json:"name"`
	// Platform is the kind of program that holds a device token.
	Platform string `json:"platform,omitzero"`
	// Origin and Host are the only ones from which a browser's token works.
	Origin    string    `json:"origin,omitzero"`
	Host      string    `json:"host,omitzero"`
	Hash      string    `json:"hash"`
	CreatedAt time.Time `json:"createdAt"`

	// Paired marks a phone, and the link that pairs one. See [Token.Manages].
	Paired bool `json:"paired,omitzero"`
	// Tailnet marks a token that was issued over the tailnet, and works only there.
	Tailnet bool `json:"tailnet,omitzero"`
	// Short marks a secret from a config that is short enough to be guessed.
	Short bool `json:"-"`

	LastSeen time.Time `json:"lastSeen,omitzero"`
	Push     Push      `json:"push,omitzero"`
}

// Push is where a device's notifications go. It is part of the token, so that
// revoking the one ends the other.
type Push struct {
	// APNs is Apple's device token, in hex.
	APNs string `json:"apns,omitzero"`
	// Endpoint and the two keys are a browser's Web Push subscription.
	Endpoint string `json:"endpoint,omitzero"`
	P256dh   string `json:"p256dh,omitzero"`
	Auth     string `json:"auth,omitzero"`
}

// Manages reports whether the token's holder may also let others in, revoke them
// and set the gate up. A phone may not, so that revoking a lost one is enough.
func (t Token) Manages() bool { return t.Decides() && !t.Paired }

// Decides reports whether the token's holder is an approver.
func (t Token) Decides() bool { return t.Role == Admin || t.Role == Device }

// Stored reports whether the token was issued, and did not come from a config.
func (t Token) Stored() bool { return !t.CreatedAt.IsZero() }

// Describe says what the token is, for the audit log and for approvers.
func (t Token) Describe() string {
	switch t.Role {
	case Agent:
		return "token for the agent " + t.Name
	case Admin:
		return "admin token " + t.Name
	case Link:
		if t.Paired {
			return "one-time pairing link"
		}
		return "one-time sign-in link"
	default:
		return "device " + t.Name
	}
}

// Hash returns the SHA-256 of a secret, in hex.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Bearer returns the secret in a request's Authorization header, if there is one.
func Bearer(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

// IsLink reports whether a secret has the form of a link's code.
func IsLink(secret string) bool { return strings.HasPrefix(secret, prefix(Link)) }

func prefix(role Role) string { return "airlock_" + string(role) + "_" }

// mint completes t and returns its secret.
func (t *Token) mint() string {
	secret := prefix(t.Role) + base64.RawURLEncoding.EncodeToString(random(32))
	t.ID, t.Hash, t.CreatedAt = hex.EncodeToString(random(8)), Hash(secret), time.Now().UTC()
	return secret
}

func random(n int) []byte {
	data := make([]byte, n)
	rand.Read(data)
	return data
}
