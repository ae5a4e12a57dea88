// Package keychain keeps secrets in the operating system's keychain.
package keychain

import (
	"sync"

	"github.com/zalando/go-keyring"
)

// ErrNotFound means that there is a keychain, without that secret.
var ErrNotFound = keyring.ErrNotFound

var prepare = sync.OnceFunc(forbidNewBus)

// Get returns a secret.
func Get(service, account string) (string, error) {
	prepare()
	return keyring.Get(service, account)
}

// Set stores a secret.
func Set(service, account, secret string) error {
	prepare()
	return keyring.Set(service, account, secret)
}

// Delete removes a secret.
func Delete(service, account string) error {
	prepare()
	return keyring.Delete(service, account)
}
