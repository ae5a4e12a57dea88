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
}

// Decides reports whether the token's holder is an approver.
func (t Token) Decides() bool { return t.Role == Admin || t.Role == Device }

// Describe says what the token is, for the audit log and for approvers.
func (t Token) Describe() string {
	switch t.Role {
	case Agent:
		return "token for the agent " + t.Name
	case Admin:
		return "admin token " + t.Name
	case Link:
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

// mint completes t and returns its secret.
func (t *Token) mint() string {
	secret := "airlock_" + string(t.Role) + "_" + base64.RawURLEncoding.EncodeToString(random(32))
	t.ID, t.Hash, t.CreatedAt = hex.EncodeToString(random(8)), Hash(secret), time.Now().UTC()
	return secret
}

func random(n int) []byte {
	data := make([]byte, n)
	rand.Read(data)
	return data
}
