package app

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/connect"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/hook"
)

// clientCommand completes a command that acts on one coding agent.
func clientCommand(cmd *cobra.Command, run func(*cobra.Command, connect.Client, home.Home) error) *cobra.Command {
	cmd.ValidArgs = hook.Clients()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("name one client: %s", strings.Join(hook.Clients(), ", "))
		}
		client, err := connect.Find(args[0])
		if err != nil {
			return err
		}
		h, err := home.Find()
		if err != nil {
			return err
		}
		return run(cmd, client, h)
	}
	return cmd
}

func connectCommand() *cobra.Command {
	var options connect.Options
	cmd := clientCommand(&cobra.Command{
		Use:   "connect CLIENT",
		Short: "Gate a coding agent's own tools",
		Long: `Installs Airlock's hook in the settings of ` + strings.Join(hook.Clients(), ", ") + `.
It backs the file up, keeps all else in it, and shows the change.

With --url it reads the agent's token from AIRLOCK_TOKEN or stdin, and keeps it in a private file.`,
		Example: "  airlock connect claude-code\n  airlock connect codex --url https://gate.example.com",
	}, func(cmd *cobra.Command, client connect.Client, h home.Home) error {
		options.Home, options.URL = h, strings.TrimSuffix(options.URL, "/")
		if options.URL != "" {
			options.Token = agentToken(cmd, connect.StoredToken(h, client.ID, options.URL))
		}
		change, err := client.Connect(options)
		if err != nil {
			return err
		}
		showChange(cmd, change, "Installed the hook for "+client.Name+".", "The hook is already in "+change.Path+".")
		invocation, _ := client.Hook()
		for _, problem := range invocation.Probe(cmd.Context()) {
			say(cmd, "%s", problem)
		}
		return nil
	})
	cmd.Flags().StringVar(&options.Agent, "agent", "", "the agent's `name` in the config (default: the client's name, or the token's)")
	cmd.Flags().StringVar(&options.URL, "url", "", "the `address` of a gate elsewhere: its agent listener")
	cmd.Flags().DurationVar(&options.Deadline, "deadline", connect.DefaultDeadline, "the longest that a call may wait for a person")
	return cmd
}

// agentToken returns a new token if one is given, and otherwise the stored one.
func agentToken(cmd *cobra.Command, stored string) string {
	if token := strings.TrimSpace(os.Getenv("AIRLOCK_TOKEN")); token != "" {
		return token
	}
	prompt := "The agent's token: "
	if stored != "" {
		prompt = "The agent's token (Enter keeps the stored one): "
	}
	token, _ := readSecret(cmd, prompt) // Connect says what to do about having none
	return cmp.Or(token, stored)
}

func disconnectCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "disconnect CLIENT",
		Short: "Remove the hook from a coding agent",
	}, func(cmd *cobra.Command, client connect.Client, h home.Home) error {
		change, err := client.Disconnect(h)
		if err == nil {
			showChange(cmd, change, "Disconnected "+client.Name+".", client.Name+" is not connected in "+change.Path+".")
		}
		return err
	})
}

func showChange(cmd *cobra.Command, change connect.Change, changed, unchanged string) {
	if change.Diff == "" {
		say(cmd, "%s", unchanged)
	} else {
		fmt.Fprintln(cmd.OutOrStdout(), gateway.Visible(change.Diff))
		say(cmd, "%s", changed)
	}
	if change.Backup != "" {
		say(cmd, "The file as it was is in %s.", change.Backup)
	}
	for _, note := range change.Notes {
		say(cmd, "%s", note)
	}
}
