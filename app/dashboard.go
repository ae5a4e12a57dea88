package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/mobileapi"
)

func dashboardCommand() *cobra.Command {
	var host string
	var port uint16
	var origins []string
	cmd := &cobra.Command{
		Use:   "dashboard --url ADDRESS",
		Short: "Serve the dashboard alone, for a gate elsewhere",
		Long: `Serves the dashboard and passes its API calls on. It holds no credential: each browser signs in
to the gate itself. If you are signed in to that gate, it prints a one-time link.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			address := urlFlag(cmd)
			if address == "" {
				return errors.New("give the gate's address with --url; for the gate on this machine, airlock link opens its own dashboard")
			}
			gate, err := mobileapi.Remote(address, "")
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(int(port))))
			if err != nil {
				return err
			}
			ctx, stop := untilInterrupted(cmd)
			defer stop()
			offerLink(cmd, server.URLOf(listener))
			handler := server.Guard(listener, func() []string { return origins }, server.Dashboard(gate.Proxy()))
			site := server.NewHTTPServer(handler, slog.Default())
			context.AfterFunc(ctx, func() { site.Close() })
			if err := site.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	}
	addURLFlag(cmd)
	cmd.Flags().StringVar(&host, "host", "127.0.0.1", "the host to listen on")
	cmd.Flags().Uint16Var(&port, "port", 4177, "the port to listen on")
	cmd.Flags().StringSliceVar(&origins, "allow-origin", nil, "the `origin` of a reverse proxy in front of this dashboard")
	return cmd
}

func offerLink(cmd *cobra.Command, dashboard string) {
	var link mobileapi.Link
	client, err := signedIn(cmd)
	if err == nil {
		link, err = client.Link(cmd.Context())
	}
	if err != nil {
		remark(cmd, "No sign-in link (%v). Open this address, and paste a link from the gate's machine.", err)
		say(cmd, "%s", dashboard)
		return
	}
	sayLink(cmd, dashboard, link.Code)
}
