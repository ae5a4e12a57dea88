package channel

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Settings are one type of channel's keys in the config: a pointer to a struct
// with yaml tags. A key that must be given has a need tag, which says what to put there.
type Settings interface {
	// Check returns a [*SettingError] for a value that cannot work.
	Check() error
}

// An Opener is [Settings] that need nothing but a desk to make their channel.
type Opener interface {
	Open(*Desk) Channel
}

// Exclusive is [Settings] that need something which two channels cannot share.
type Exclusive interface {
	// Needs names it in words, such as "this bot", and by a key. Empty words mean nothing.
	Needs() (what, key string)
}

// A SettingError says which key is wrong, and how to put it right. It never
// quotes the value, which may be a secret.
type SettingError struct {
	Key, Message string
}

func (e *SettingError) Error() string { return e.Message }

// Wrong returns a [*SettingError].
func Wrong(key, format string, args ...any) error {
	return &SettingError{Key: key, Message: fmt.Sprintf(format, args...)}
}

// CheckURL checks that a key is empty, or an address with one of the schemes.
func CheckURL(key, address string, schemes ...string) error {
	if u, err := url.Parse(address); address != "" && (err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme)) {
		return Wrong(key, "%s must be an address that starts with %s://", key, strings.Join(schemes, ":// or "))
	}
	return nil
}
