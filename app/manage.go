package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/mobileapi"
)

func grantsCommand() *cobra.Command {
	list := listCommand("grants", "List the grants in force", (*mobileapi.Client).Grants, []string{"ID", "AGENT", "COVERS", "WHERE", "HOW LONG", "BY"},
		func(g mobileapi.Grant) []string {
			return []string{g.ID, g.AgentID, g.Label, grantPlace(g), grantEnd(g), g.CreatedBy}
		})
	list.AddCommand(revokeCommand("grant", (*mobileapi.Client).RevokeGrant))
	return list
}

func grantPlace(grant mobileapi.Grant) string {
	if grant.AnyProject {
		return "in any project"
	}
	return "in " + cmp.Or(grant.Project, "no project")
}

func grantEnd(grant mobileapi.Grant) string {
	switch {
	case grant.SessionID != "":
		return "for the session"
	case grant.ExpiresAt.IsZero():
		return "until revoked"
	}
	return "until " + localTime(grant.ExpiresAt.Time)
}

func devicesCommand() *cobra.Command {
	list := listCommand("devices", "List the approvers that are signed in", (*mobileapi.Client).Devices, []string{"ID", "NAME", "KIND", "LAST SEEN"},
		func(d mobileapi.Device) []string {
			return []string{d.ID, d.Name, d.Platform, localTime(d.UpdatedAt.Time)}
		})
	list.AddCommand(revokeCommand("device", func(client *mobileapi.Client, ctx context.Context, id string) error {
		// The API calls a mistyped id a success.
		devices, err := client.Devices(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(devices, func(d mobileapi.Device) bool { return d.ID == id }) {
			return &mobileapi.Error{Code: "not_found"}
		}
		return client.RevokeDevice(ctx, id)
	}))
	return list
}

func listCommand[T any](name, short string, fetch func(*mobileapi.Client, context.Context) ([]T, error), heading []string, row func(T) []string) *cobra.Command {
	return approverCommand(&cobra.Command{Use: name, Short: short, Args: cobra.NoArgs},
		func(cmd *cobra.Command, client *mobileapi.Client, _ []string) error {
			items, err := fetch(client, cmd.Context())
			if err != nil {
				return err
			}
			return printTable(cmd, items, "No "+name+".", heading, row)
		})
}

func revokeCommand(what string, revoke func(*mobileapi.Client, context.Context, string) error) *cobra.Command {
	return approverCommand(&cobra.Command{Use: "revoke ID", Short: "Revoke a " + what, Args: cobra.ExactArgs(1)},
		func(cmd *cobra.Command, client *mobileapi.Client, args []string) error {
			if err := revoke(client, cmd.Context(), args[0]); failedWith(err, "not_found") {
				return fmt.Errorf("no %s has the id %q; airlock %[1]ss lists them", what, args[0])
			} else if err != nil {
				return fmt.Errorf("revoke the %s: %w", what, err)
			}
			say(cmd, "Revoked %s.", args[0])
			return nil
		})
}

func pauseCommand() *cobra.Command {
	return switchCommand("pause", "Deny every request and every call until resume", "Paused. Every call is denied until airlock resume.", (*mobileapi.Client).Pause)
}

func resumeCommand() *cobra.Command {
	return switchCommand("resume", "End a pause", "Resumed.", (*mobileapi.Client).Resume)
}

func switchCommand(name, short, done string, flip func(*mobileapi.Client, context.Context) error) *cobra.Command {
	return approverCommand(&cobra.Command{Use: name, Short: short, Args: cobra.NoArgs},
		func(cmd *cobra.Command, client *mobileapi.Client, _ []string) error {
			err := flip(client, cmd.Context())
			if err == nil {
				say(cmd, "%s", done)
			}
			return err
		})
}
