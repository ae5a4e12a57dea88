package link

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/airlock/airlock/app/keychain"
	"github.com/airlock/airlock/mobileapi"
)

const keychainService = "Airlock desktop"

var errKeychain = errors.New("the keychain did not give this gate's token")

// A Remote is a gate elsewhere. Its token is in the OS keychain, under Account.
type Remote struct {
	Address string `json:"address"`
	Account string `json:"account"`
	// Paired reports that the token was issued to this app, and so ends with it.
	Paired bool `json:"paired"`
}

// Pair signs in to a gate by address and token, or by a one-time link, and
// keeps the token in the keychain.
func Pair(ctx context.Context, addressOrLink, token string) (Remote, error) {
	address, code, err := parseAddress(addressOrLink)
	if err != nil {
		return Remote{}, err
	}
	token = strings.TrimSpace(token)
	if code == "" && token == "" {
		return Remote{}, errors.New("give a token with the address, or a link from `airlock link` in its place")
	}
	client, err := mobileapi.Remote(address, token)
	if err != nil {
		return Remote{}, err
	}
	remote := Remote{Address: address, Account: address + " " + rand.Text()[:8], Paired: code != ""}
	// A link works once, so find out first whether its token could be kept.
	if err := keychain.Set(keychainService, remote.Account, "pairing"); err != nil {
		return Remote{}, fmt.Errorf("cannot keep a token in this computer's keychain: %w", err)
	}

	defer client.HTTP.CloseIdleConnections()
	if remote.Paired {
		machine, _ := os.Hostname()
		var session mobileapi.Session
		session, err = client.SignIn(ctx, code, fmt.Sprintf("Airlock on %.40s", cmp.Or(machine, "a computer")))
		token = session.Token
	} else {
		_, err = client.Health(ctx)
	}
	if err == nil {
		err = keychain.Set(keychainService, remote.Account, token)
	}
	if err == nil {
		return remote, nil
	}
	if !remote.Paired || !refusesToken(err) {
		err = explain(err)
	}
	return Remote{}, errors.Join(err, keychain.Delete(keychainService, remote.Account))
}

// Forget removes the token from the keychain, and revokes one that came from a link.
func (r Remote) Forget(ctx context.Context) error {
	token, err := keychain.Get(keychainService, r.Account)
	if errors.Is(err, keychain.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if err := keychain.Delete(keychainService, r.Account); err != nil || !r.Paired {
		return err
	}
	client, err := mobileapi.Remote(r.Address, token)
	if err != nil {
		return err
	}
	defer client.HTTP.CloseIdleConnections()
	return client.SignOut(ctx)
}

// opener reads the keychain only until it has the token.
func (r Remote) opener() func(context.Context) (Gate, error) {
	var token string
	return func(context.Context) (gate Gate, err error) {
		if token == "" {
			if token, err = keychain.Get(keychainService, r.Account); err != nil {
				return Gate{}, fmt.Errorf("%w (%w); unlock it, or attach again", errKeychain, err)
			}
		}
		client, err := mobileapi.Remote(r.Address, token)
		if err != nil {
			return Gate{}, err
		}
		return Gate{Client: client, Close: client.HTTP.CloseIdleConnections}, nil
	}
}

// parseAddress takes a URL, a sign-in link, or a bare host with or without its port.
func parseAddress(text string) (address, code string, err error) {
	const managementPort = "4113"
	text, code, _ = mobileapi.ParseLink(strings.TrimSpace(text))
	bare := !strings.Contains(text, "://")
	if bare {
		text = "http://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || parsed.User != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		// The text stays out of the message: it may be a token in the wrong box.
		return "", "", errors.New("that is not a gate's address; it looks like http://my-server:4113")
	}
	if bare && parsed.Port() == "" {
		parsed.Host = net.JoinHostPort(parsed.Hostname(), managementPort)
	}
	return parsed.Scheme + "://" + parsed.Host + strings.TrimRight(parsed.EscapedPath(), "/"), code, nil
}
