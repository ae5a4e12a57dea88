package app

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
)

func tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Issue, list and revoke credentials, on the gate's own machine",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(tokenCreateCommand(), &cobra.Command{
		Use:   "list",
		Short: "List the tokens that were issued",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withTokens(cmd, func(tokens *token.Keyring) error {
				return printTable(cmd, tokens.List(), "No tokens.", []string{"ID", "CREATED", "WHAT"},
					func(t token.Token) []string { return []string{t.ID, localTime(t.CreatedAt), t.Describe()} })
			})
		},
	}, &cobra.Command{
		Use:   "revoke ID",
		Short: "Revoke a token",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := withTokens(cmd, func(tokens *token.Keyring) error { return tokens.Revoke(cmd.Context(), args[0], server.Owner()) })
			if errors.Is(err, gateway.ErrNotFound) {
				return errors.New("no token has that id; airlock token list shows them")
			} else if err == nil {
				say(cmd, "Revoked %s.", args[0])
			}
			return err
		},
	})
	return cmd
}

func tokenCreateCommand() *cobra.Command {
	var admin bool
	var agent, name string
	cmd := &cobra.Command{
		Use:   "create (--admin | --agent NAME)",
		Short: "Issue a token, and print it once",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			wanted := token.Token{Role: token.Agent, Name: agent}
			if admin {
				wanted = token.Token{Role: token.Admin, Name: cmp.Or(name, server.Owner().Name)}
			} else if agent == "" {
				return errors.New("say whose token this is: --admin, or --agent NAME")
			} else if loaded, err := loadConfig(cmd); err == nil && !loaded.Policy.Knows(agent) {
				// The running gate may have another config, so this is no error.
				remark(cmd, "Warning: %s has no agent %q, so its calls would be denied.", loaded.Path, agent)
			}
			var secret string
			err := withTokens(cmd, func(tokens *token.Keyring) (err error) {
				wanted, secret, err = tokens.Issue(cmd.Context(), wanted, server.Owner())
				return err
			})
			if err != nil {
				return err
			}
			remark(cmd, "This is the %s (id %s). It will not be shown again.", wanted.Describe(), wanted.ID)
			say(cmd, "%s", secret)
			return nil
		},
	}
	cmd.Flags().BoolVar(&admin, "admin", false, "for an approver")
	cmd.Flags().StringVar(&agent, "agent", "", "for the agent of this `name`")
	cmd.Flags().StringVar(&name, "name", "", "the approver's `name` on decisions (default: your user name)")
	cmd.MarkFlagsMutuallyExclusive("admin", "agent")
	cmd.MarkFlagsMutuallyExclusive("name", "agent")
	return cmd
}

func withTokens(cmd *cobra.Command, change func(*token.Keyring) error) error {
	h, err := home.Find()
	if err != nil {
		return err
	}
	return server.WithTokens(cmd.Context(), h, configFlag(cmd), change)
}
