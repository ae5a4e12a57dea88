package app

import (
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/app/server/memory"
	"github.com/airlock/airlock/gateway/channel"
)

func serveCommand() *cobra.Command {
	var withLink bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gate without the desktop app",
		Args:  cobra.NoArgs,
		RunE: inHome(func(cmd *cobra.Command, h home.Home) error {
			ctx, stop := untilInterrupted(cmd)
			defer stop()
			console := &channel.Console{In: os.Stdin, Out: cmd.ErrOrStderr(), Interrupt: stop}
			log := slog.New(slog.NewTextHandler(console, nil))
			gate, err := server.Start(ctx, server.Options{Home: h, ConfigPath: configFlag(cmd), Logger: log, Console: console})
			if err != nil {
				return err
			}
			go memory.GiveBack(ctx) // in the desktop app, WebKit dwarfs what this could save
			agents, dashboard, management := gate.URLs()
			log.Info("the gate is up", "agents", agents, "dashboard", dashboard, "management", management)
			// A link in a log file would be a way in for whoever reads the log.
			if dashboard != "" && (withLink || term.IsTerminal(int(os.Stdout.Fd())) && !gate.TakesScreen()) {
				if err := printLink(cmd, h, dashboard); err != nil {
					return errors.Join(err, gate.Close())
				}
			}
			<-ctx.Done()
			return gate.Close()
		}),
	}
	cmd.Flags().BoolVar(&withLink, "link", false, "print a one-time dashboard link even if stdout is not a terminal")
	return cmd
}
