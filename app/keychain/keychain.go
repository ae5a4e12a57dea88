// Package keychain keeps secrets in the operating system's keychain.
package keychain

import "github.com/zalando/go-keyring"

// ErrNotFound means that there is a keychain, without that secret.
var ErrNotFound = keyring.ErrNotFound

// Get returns a secret.
func Get(service, account string) (string, error) {
	forbidNewBus()
	return keyring.Get(service, account)
}

// Set stores a secret.
func Set(service, account, secret string) error {
	forbidNewBus()
	return keyring.Set(service, account, secret)
}

// Delete removes a secret.
func Delete(service, account string) error {
	forbidNewBus()
	return keyring.Delete(service, account)
}
