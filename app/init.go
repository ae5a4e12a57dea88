package app

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/app/home"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write the starter config",
		Args:  cobra.NoArgs,
		RunE: inHome(func(cmd *cobra.Command, h home.Home) error {
			path, err := config.Locate(configFlag(cmd), h)
			if err != nil {
				return err
			}
			if err := h.Create(); err != nil {
				return err
			}
			if err := config.WriteStarter(path); errors.Is(err, os.ErrExist) {
				return fmt.Errorf("%s already exists, and was left as it is", path)
			} else if err != nil {
				return err
			}
			say(cmd, "Wrote %s", path)
			say(cmd, "Next: open the app or run airlock serve, then try airlock demo.")
			return nil
		}),
	}
}

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Check the config for mistakes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			loaded, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			list := func(names []string) string {
				if len(names) == 0 {
					return "none"
				}
				return strings.Join(names, ", ")
			}
			say(cmd, "%s is valid.", loaded.Path)
			say(cmd, "Agents: %s", list(loaded.Policy.Agents()))
			say(cmd, "Upstreams: %s", list(slices.Sorted(maps.Keys(loaded.Upstreams))))
			return nil
		},
	}
}
