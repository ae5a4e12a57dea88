package app

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/keychain"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/mobileapi"
)

const keychainService = "airlock-login"

// A login is what the keychain holds for a home. An empty URL is the home's own gate.
type login struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

func (l login) client() (*mobileapi.Client, error) {
	if l.URL != "" {
		return mobileapi.Remote(l.URL, l.Token)
	}
	h, _, err := runningGate()
	return server.LocalClient(h, l.Token), err
}

func loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Keep an approver's token in the keychain",
		Long: `Reads an admin token or a one-time link from stdin, checks it, and keeps it in the keychain
for the other approver commands.`,
		Example: "  airlock token create --admin | airlock login\n  airlock login --url https://gate.example.com",
		Args:    cobra.NoArgs,
		RunE: inHome(func(cmd *cobra.Command, h home.Home) error {
			// First, since checking a link spends it.
			if _, err := keychain.Get(keychainService, h.Dir); err != nil && !errors.Is(err, keychain.ErrNotFound) {
				return noKeychain(err)
			}
			secret, err := readSecret(cmd, "Admin token or one-time link: ")
			if err != nil {
				return err
			}
			entered := login{URL: urlFlag(cmd), Token: secret}
			if err := entered.verify(cmd); err != nil {
				return err
			}
			text, err := json.Marshal(entered)
			if err != nil {
				return err
			}
			if err := keychain.Set(keychainService, h.Dir, string(text)); err != nil {
				return noKeychain(err)
			}
			say(cmd, "Signed in.")
			return nil
		}),
	}
	addURLFlag(cmd)
	return cmd
}

func noKeychain(err error) error {
	return fmt.Errorf("there is no keychain to keep the token in (%w)\nUse this instead:\n  %s", err, exportToken)
}

// verify checks the token, after exchanging it for one if it is a link.
func (l *login) verify(cmd *cobra.Command) error {
	dashboard, code, isLink := mobileapi.ParseLink(l.Token)
	if isLink {
		l.URL, l.Token = cmp.Or(l.URL, dashboard), ""
	}
	client, err := l.client()
	if err != nil {
		return err
	}
	if isLink {
		session, err := client.SignIn(cmd.Context(), code, server.Owner().Name)
		l.Token = session.Token
		return err
	}
	_, err = client.Health(cmd.Context())
	return explainRefusal(err)
}

func readSecret(cmd *cobra.Command, prompt string) (string, error) {
	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		fmt.Fprint(cmd.ErrOrStderr(), prompt)
		defer fmt.Fprintln(cmd.ErrOrStderr())
		secret, err := term.ReadPassword(stdin)
		return strings.TrimSpace(string(secret)), err
	}
	lines := bufio.NewScanner(cmd.InOrStdin())
	if !lines.Scan() {
		return "", errors.New("stdin had no token; get one with: airlock token create --admin")
	}
	return strings.TrimSpace(lines.Text()), nil
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout",
		Short: "Remove the approver's token from the keychain",
		Args:  cobra.NoArgs,
		RunE: inHome(func(cmd *cobra.Command, h home.Home) error {
			if err := keychain.Delete(keychainService, h.Dir); err != nil && !errors.Is(err, keychain.ErrNotFound) {
				return fmt.Errorf("cannot reach the keychain, so nothing was removed: %w", err)
			}
			say(cmd, "Signed out. The token itself works until it is revoked.")
			return nil
		}),
	}
}
