package app

import (
	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/mobileapi"
)

// examineChannels reports how the running gate reaches approvers, and whether all is well.
func examineChannels(cmd *cobra.Command, h home.Home) (healthy bool) {
	if _, running := h.Running(); !running {
		return cmd.Flag("push").Value.String() != "true"
	}
	healthy = true
	report := func(kind string, parts []mobileapi.Part, err error) {
		if err != nil {
			parts = []mobileapi.Part{{Name: "unknown", State: "down", Detail: err.Error()}}
		}
		for _, part := range parts {
			label := map[string]string{"ok": "ok", "starting": "note", "down": "problem"}[part.State]
			if healthy = healthy && part.State != "down"; part.Detail == "" {
				part.Detail = part.State
			}
			say(cmd, "%-8s %s %s: %s", label, kind, part.Name, part.Detail)
		}
	}
	checkup, err := server.CheckUp(cmd.Context(), h)
	report("Channel", checkup.Channels, err)
	if cmd.Flag("push").Value.String() == "true" {
		devices, err := server.TestPush(cmd.Context(), h)
		if len(devices) == 0 {
			devices = []mobileapi.Part{{Name: "nobody", State: "down", Detail: "no device gets pushes; run airlock pair, and turn notifications on in the phone's app"}}
		}
		report("Test push to", devices, err)
	}
	return healthy
}
