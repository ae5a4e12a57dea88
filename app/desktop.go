//go:build desktop

package app

import (
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/app/desktop"
	"github.com/airlock/airlock/app/home"
)

func init() {
	addDesktop = func(root *cobra.Command) {
		hidden := root.Flags().Bool("hidden", false, "start in the tray, without the window")
		dir := root.Flags().String("home", "", "the `folder` to use as $AIRLOCK_HOME, which a login item cannot set")
		root.RunE = func(cmd *cobra.Command, _ []string) error { return openDesktop(cmd, *dir, *hidden) }
	}
}

func openDesktop(cmd *cobra.Command, dir string, hidden bool) error {
	h, err := home.Find()
	if dir != "" {
		h.Dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	options := desktop.Options{
		Home:         h,
		Logger:       slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)),
		Hidden:       hidden,
		LoginCommand: []string{program, "--hidden", "--home", h.Dir},
	}
	if configFlag(cmd) != "" {
		if options.ConfigPath, err = config.Locate(configFlag(cmd), h); err != nil {
			return err
		}
		options.LoginCommand = append(options.LoginCommand, "--config", options.ConfigPath)
	}
	return desktop.Run(options)
}
