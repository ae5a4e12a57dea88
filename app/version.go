package app

import (
	"regexp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/server"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and what it was built from",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			say(cmd, "airlock  %s", server.Version())
			if info, ok := debug.ReadBuildInfo(); ok && commitOf(info) != "" {
				say(cmd, "commit   %s", commitOf(info))
			}
			say(cmd, "go       %s", runtime.Version())
			say(cmd, "platform %s/%s", runtime.GOOS, runtime.GOARCH)
		},
	}
}

// commitOf is empty after `go install` of a tag, which records only the tag.
func commitOf(info *debug.BuildInfo) string {
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			return setting.Value
		}
	}
	if pseudo := regexp.MustCompile(`\d{14}-([0-9a-f]{12})$`).FindStringSubmatch(info.Main.Version); pseudo != nil {
		return pseudo[1]
	}
	return ""
}
