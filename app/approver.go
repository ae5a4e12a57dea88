package app

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/keychain"
	"github.com/airlock/airlock/mobileapi"
)

func addURLFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().String("url", "", "the `address` of a gate elsewhere: its management API or dashboard")
}

func urlFlag(cmd *cobra.Command) string {
	return strings.TrimSuffix(cmd.Flag("url").Value.String(), "/")
}

// approverCommand completes a command that talks to the gate as an approver.
func approverCommand(cmd *cobra.Command, run func(*cobra.Command, *mobileapi.Client, []string) error) *cobra.Command {
	addURLFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := signedIn(cmd)
		if err != nil {
			return err
		}
		return explainRefusal(run(cmd, client, args))
	}
	return cmd
}

const (
	exportToken = "export AIRLOCK_ADMIN_TOKEN=$(airlock token create --admin)  # in a shell that starts no agent"
	howToSignIn = "\nSign in with:\n  airlock token create --admin | airlock login\nor, where there is no keychain:\n  " + exportToken
)

// failedWith reports whether err is the approver API's, with that code.
func failedWith(err error, code string) bool {
	failure, ok := errors.AsType[*mobileapi.Error](err)
	return ok && failure.Code == code
}

// explainRefusal is for a command that did send a token.
func explainRefusal(err error) error {
	if failedWith(err, "unauthorized") {
		return fmt.Errorf("%w, and this one is mistyped, revoked or another gate's%s", err, howToSignIn)
	}
	// The approver API gives each failure a code.
	if failure, ok := errors.AsType[*mobileapi.Error](err); ok && failure.Code == "" && failure.Status == http.StatusNotFound {
		return fmt.Errorf("%w, so it is not a gate's management API (port 4113) or dashboard (port 4112)", err)
	}
	return err
}

func signedIn(cmd *cobra.Command) (*mobileapi.Client, error) {
	address := urlFlag(cmd)
	if secret := os.Getenv("AIRLOCK_ADMIN_TOKEN"); secret != "" {
		return login{URL: address, Token: secret}.client()
	}
	h, err := home.Find()
	if err != nil {
		return nil, err
	}
	var saved login
	text, err := keychain.Get(keychainService, h.Dir)
	// A saved token goes only to the gate that it is for.
	if err != nil || json.Unmarshal([]byte(text), &saved) != nil || address != "" && address != saved.URL {
		return nil, errors.New("not signed in to this gate" + howToSignIn)
	}
	return saved.client()
}
