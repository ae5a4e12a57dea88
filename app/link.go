package app

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

func linkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "link",
		Short: "Print a one-time link that signs a browser or an app in",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, gate, err := runningGate()
			if err != nil {
				return err
			}
			if gate.DashboardURL == "" {
				return fmt.Errorf("the dashboard is switched off in %s", gate.ConfigPath)
			}
			return printLink(cmd, h, gate.DashboardURL)
		},
	}
}

func printLink(cmd *cobra.Command, h home.Home, dashboard string) error {
	return server.WithTokens(cmd.Context(), h, configFlag(cmd), func(tokens *token.Keyring) error {
		_, code, err := tokens.Issue(cmd.Context(), token.Token{Role: token.Link}, server.Owner())
		if err == nil {
			sayLink(cmd, dashboard, code)
		}
		return err
	})
}

func sayLink(cmd *cobra.Command, dashboard, code string) {
	remark(cmd, "Open the dashboard with this link. It works once, for five minutes.")
	say(cmd, "%s", mobileapi.LinkURL(dashboard, code))
}
