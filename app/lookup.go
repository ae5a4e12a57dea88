package app

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/app/home"
)

// inHome makes a command's RunE from a function that needs Airlock's home.
func inHome(run func(*cobra.Command, home.Home) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		h, err := home.Find()
		if err != nil {
			return err
		}
		return run(cmd, h)
	}
}

func configFlag(cmd *cobra.Command) string { return cmd.Flag("config").Value.String() }

// loadConfig reads the file that --config names, or the home's.
func loadConfig(cmd *cobra.Command) (*config.Config, error) {
	h, err := home.Find()
	if err != nil {
		return nil, err
	}
	return config.Load(configFlag(cmd), h)
}

func runningGate() (home.Home, home.Gate, error) {
	h, err := home.Find()
	if err != nil {
		return h, home.Gate{}, err
	}
	gate, running := h.Running()
	if !running {
		err = fmt.Errorf("no gate is running in %s; open the app, or run airlock serve", h.Dir)
	}
	return h, gate, err
}
