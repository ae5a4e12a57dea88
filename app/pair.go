package app

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

func pairCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pair",
		Short: "Show a QR code that pairs a phone",
		Long: `Shows a one-time link, and on a terminal its QR code. On the gate's own machine it needs no
sign-in; with --url it uses the one from airlock login.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pair := pairHere
			if urlFlag(cmd) != "" {
				pair = pairElsewhere
			}
			link, err := pair(cmd)
			if err != nil {
				return err
			}
			if term.IsTerminal(int(os.Stdout.Fd())) {
				if err := printQR(cmd, link); err != nil {
					return err
				}
			}
			remark(cmd, "Open this on the phone. It works once, for five minutes.")
			say(cmd, "%s", link)
			return nil
		},
	}
	addURLFlag(cmd)
	return cmd
}

func pairHere(cmd *cobra.Command) (link string, err error) {
	h, _, err := runningGate()
	if err != nil {
		return "", err
	}
	checkup, err := server.CheckUp(cmd.Context(), h)
	switch {
	case err != nil:
		return "", err
	case checkup.PhoneURL == "" && checkup.SignInURL != "":
		return "", fmt.Errorf("the gate is not signed in to a tailnet; open this link, then pair again:\n%s", checkup.SignInURL)
	case checkup.PhoneURL == "":
		return "", errors.New(checkup.PhoneProblem)
	}
	err = withTokens(cmd, func(tokens *token.Keyring) error {
		_, code, err := tokens.Issue(cmd.Context(), token.Token{Role: token.Link, Paired: true}, server.Owner())
		link = mobileapi.PairingURL(checkup.PhoneURL, code)
		return err
	})
	return link, err
}

func pairElsewhere(cmd *cobra.Command) (string, error) {
	client, err := signedIn(cmd)
	if err != nil {
		return "", err
	}
	link, err := client.Pair(cmd.Context())
	return link.URL, err
}

// printQR sets its own colours, since cameras want dark on light whatever the terminal's theme.
func printQR(cmd *cobra.Command, text string) error {
	code, err := qrcode.New(text, qrcode.Low)
	if err != nil {
		return err
	}
	for line := range strings.Lines(code.ToSmallString(true)) {
		fmt.Fprintf(cmd.OutOrStdout(), "\x1b[30;107m%s\x1b[0m\n", strings.TrimSuffix(line, "\n"))
	}
	return nil
}
