package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/app/connect"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/hook"
)

// clientCommand completes a command that acts on one client.
func clientCommand(cmd *cobra.Command, run func(*cobra.Command, connect.MCPClient, home.Home) error) *cobra.Command {
	cmd.ValidArgs = append(hook.Clients(), connect.ClaudeDesktop)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("name one client: %s", strings.Join(cmd.ValidArgs, ", "))
		}
		if !slices.Contains(cmd.ValidArgs, args[0]) {
			return fmt.Errorf("unknown client %q: use one of %s", args[0], strings.Join(cmd.ValidArgs, ", "))
		}
		client, err := connect.FindMCP(args[0])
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
	options := connect.Options{Deadline: connect.DefaultDeadline}
	var hookOnly bool
	cmd := clientCommand(&cobra.Command{
		Use:   "connect CLIENT",
		Short: "Gate a client's own tools and its MCP servers",
		Long: `Installs Airlock's hook in the settings of ` + strings.Join(hook.Clients(), ", ") + `,
and moves their MCP servers, or those of claude-desktop, behind the gate.
It backs the files up, keeps all else in them, and shows the change.

With --url it reads the agent's token from AIRLOCK_TOKEN or stdin, and keeps it in a private file.`,
		Example: "  airlock connect claude-code\n  airlock connect codex --url https://gate.example.com",
	}, func(cmd *cobra.Command, client connect.MCPClient, h home.Home) error {
		if hookOnly && client.ID == connect.ClaudeDesktop {
			return errors.New("leave out --hook-only: Claude Desktop has no hooks, so it is gated only by moving its MCP servers")
		}
		options.Home, options.URL = h, strings.TrimSuffix(options.URL, "/")
		if options.URL != "" {
			options.Token = agentToken(cmd, connect.StoredToken(h, client.ID, options.URL))
		}
		// The servers go first, so that the hook's backup of a shared file has none of their secrets.
		var moving error
		if !hookOnly {
			moving = moveServers(cmd, client, options)
		}
		hooked, err := connect.Find(client.ID)
		if err != nil {
			return moving
		}
		// Whatever became of the servers, the hook gates their calls.
		return cmp.Or(installHook(cmd, hooked, options), moving)
	})
	cmd.Flags().BoolVar(&hookOnly, "hook-only", false, "leave the client's MCP servers where they are")
	cmd.Flags().StringVar(&options.Agent, "agent", "", "the agent's `name` in the config (default: the client's name, or the token's)")
	cmd.Flags().StringVar(&options.URL, "url", "", "the `address` of a gate elsewhere: its agent listener")
	cmd.Flags().Var((*span)(&options.Deadline), "deadline", "the longest that a call may wait for a person")
	return cmd
}

func moveServers(cmd *cobra.Command, client connect.MCPClient, options connect.Options) error {
	running, _ := options.Home.Running()
	path, err := config.Locate(cmp.Or(configFlag(cmd), running.ConfigPath), options.Home)
	if err != nil {
		return err
	}
	change, err := client.Move(options, path)
	if err != nil {
		return err
	}
	unchanged := ""
	if client.ID == connect.ClaudeDesktop {
		unchanged = "There is no MCP server to move in " + change.Path + "."
	}
	showChange(cmd, change, client.Name+" now reaches its MCP servers through the gate.", unchanged)
	return nil
}

func installHook(cmd *cobra.Command, client connect.Client, options connect.Options) error {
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
		Short: "Remove the hook from a client, and give it its MCP servers back",
	}, func(cmd *cobra.Command, client connect.MCPClient, h home.Home) error {
		unchanged := client.Name + " has no MCP servers behind the gate."
		if hooked, err := connect.Find(client.ID); err == nil {
			// The servers went to the gate that the hook asks.
			if installed, _ := hooked.Hook(); installed.Home != "" {
				h.Dir = installed.Home
			}
			change, err := hooked.Disconnect(h)
			if err != nil {
				return err
			}
			showChange(cmd, change, "Disconnected "+client.Name+".", client.Name+" is not connected in "+change.Path+".")
			unchanged = ""
		}
		change, err := client.Restore(h)
		if err == nil {
			showChange(cmd, change, "Gave "+client.Name+" its MCP servers back.", unchanged)
		}
		return err
	})
}

func showChange(cmd *cobra.Command, change connect.Change, changed, unchanged string) {
	if change.Diff != "" {
		fmt.Fprintln(cmd.OutOrStdout(), gateway.Visible(change.Diff))
		say(cmd, "%s", changed)
	} else if unchanged != "" {
		say(cmd, "%s", unchanged)
	}
	if change.Backup != "" {
		say(cmd, "The file as it was is in %s.", change.Backup)
	}
	for _, note := range change.Notes {
		say(cmd, "%s", note)
	}
}
