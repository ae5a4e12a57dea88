// Package app is the program: its commands, a file each.
package app

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/gateway"
)

// addDesktop makes the bare command open the menu-bar app. It is nil in the headless build.
var addDesktop func(root *cobra.Command)

// Main runs the command line and returns the exit status.
func Main() int {
	// A hook starts on every tool call, so it skips building the other commands.
	if len(os.Args) > 1 && os.Args[1] == "hook" && !slices.ContainsFunc(os.Args, isHelp) {
		return runHook(os.Args[2:])
	}
	cobra.MousetrapHelpText = "" // the app is meant to be opened from Explorer
	cobra.EnableCommandSorting = false
	if err := rootCommand().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "airlock:", gateway.Visible(err.Error()))
		return 1
	}
	return 0
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "airlock",
		Short:         "Your agent asks before it acts; you answer from the menu bar or a browser",
		Version:       server.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	if addDesktop != nil {
		addDesktop(root)
	}
	acceptAgentFlag(root)
	root.PersistentFlags().String("config", "", "the config `file` (default: airlock.yaml in $AIRLOCK_HOME)")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("The gate",
		serveCommand(),
		initCommand(),
		checkCommand(),
		explainCommand(),
		tokenCommand(),
		linkCommand(),
		auditCommand(),
	)
	group("Agents",
		connectCommand(),
		disconnectCommand(),
		doctorCommand(),
		hookCommand(),
		mcpCommand(),
		demoCommand(),
	)
	group("Approvers",
		loginCommand(),
		logoutCommand(),
		pendingCommand(),
		approveCommand(),
		denyCommand(),
		grantsCommand(),
		pairCommand(),
		devicesCommand(),
		pauseCommand(),
		resumeCommand(),
		dashboardCommand(),
	)
	root.AddCommand(versionCommand())
	visit(root, showUsageForWrongArguments)
	addCompletions(root)
	return root
}

// visit calls act on cmd and on every command below it.
func visit(cmd *cobra.Command, act func(*cobra.Command)) {
	act(cmd)
	for _, child := range cmd.Commands() {
		visit(child, act)
	}
}

func showUsageForWrongArguments(command *cobra.Command) {
	if check := command.Args; check != nil {
		command.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w\nUsage: %s; --help says more", err, cmd.UseLine())
			}
			return nil
		}
	}
}

// untilInterrupted returns a context that ends on the first Ctrl-C or SIGTERM.
// A second one kills the process.
func untilInterrupted(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
