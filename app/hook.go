package app

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/connect"
	"github.com/airlock/airlock/app/shortcut"
	"github.com/airlock/airlock/gateway/hook"
)

// hookCommand is there for the help. [Main] starts the hook without it.
func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook CLIENT",
		Short: "Answer a coding agent before a tool call; connect installs this",
		Long: `Reads one tool call from stdin, asks the gate, and prints the answer as the client expects it.
Whatever goes wrong, it denies the call.`,
		ValidArgs:          hook.Clients(),
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.ContainsFunc(args, isHelp) {
				os.Exit(runHook(args)) // most clients run the tool after an exit status of 1
			}
			return cmd.Help()
		},
	}
	cmd.Flags().AddFlagSet(new(connect.Invocation).Flags())
	return cmd
}

func isHelp(arg string) bool { return arg == "--help" || arg == "-h" }

func runHook(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	var invocation connect.Invocation
	if err := invocation.Parse(args); err != nil {
		return hook.Refuse(os.Stderr, fmt.Errorf("the hook's command line is wrong: %w", err))
	}
	command, err := invocation.Command()
	if err != nil {
		return hook.Refuse(os.Stderr, err)
	}
	command.Spent = time.Since(shortcut.Began)
	command.Connected = func(id string) bool {
		client, err := connect.Find(id)
		return err == nil && client.Connected() && len(client.Problems()) == 0
	}
	return command.Run(hook.WhileHeard(ctx, os.Stdout), new(shortcut.Stdin), os.Stdout, os.Stderr)
}
