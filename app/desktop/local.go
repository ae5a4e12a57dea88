package desktop

import (
	"context"
	"errors"
	"os"

	"golang.org/x/term"

	"github.com/airlock/airlock/app/desktop/host"
	"github.com/airlock/airlock/app/desktop/link"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
)

// localOpener returns a function that starts the home's gate in this process,
// or attaches to the one that already has the home.
func localOpener(options Options) func(context.Context) (link.Gate, error) {
	// From a terminal the PATH is already the person's.
	hasPath := term.IsTerminal(int(os.Stdin.Fd()))
	return func(ctx context.Context) (link.Gate, error) {
		if !hasPath {
			hasPath = true
			if err := host.AdoptLoginPath(ctx); err != nil {
				options.Logger.Warn("keeping the desktop's PATH", "error", err)
			}
		}
		name := server.Owner().Name
		gate, err := server.Start(ctx, server.Options{Home: options.Home, ConfigPath: options.ConfigPath, Logger: options.Logger})
		if err == nil {
			return link.Gate{Client: gate.Client(name), Embedded: true, Close: func() {
				if err := gate.Close(); err != nil {
					options.Logger.Error("the gate did not stop cleanly", "error", err)
				}
			}}, nil
		}
		if _, busy := errors.AsType[*home.BusyError](err); !busy {
			return link.Gate{}, err
		}
		// A gate with another config than the one asked for would enforce other rules.
		if other, listening := options.Home.Running(); !listening || options.ConfigPath != "" && options.ConfigPath != other.ConfigPath {
			return link.Gate{}, err
		}
		client, detach, err := server.Attach(ctx, options.Home, name)
		return link.Gate{Client: client, Close: detach}, err
	}
}
