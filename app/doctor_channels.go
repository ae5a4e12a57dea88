package app

import (
	"cmp"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/mobileapi"
)

// examineChannels reports how the running gate reaches approvers.
func (d *doctor) examineChannels(h home.Home) {
	push, _ := d.cmd.Flags().GetBool("push")
	if _, running := h.Running(); !running {
		if push {
			d.say("problem", "Test push", "only a running gate can send one, and there is none in "+h.Dir)
		}
		return
	}
	checkup, err := server.CheckUp(d.cmd.Context(), h)
	d.reportParts("Channel", checkup.Channels, err)
	if !push {
		return
	}
	devices, err := server.TestPush(d.cmd.Context(), h)
	if len(devices) == 0 {
		devices = []mobileapi.Part{{Name: "nobody", State: "down", Detail: "no device gets pushes; run airlock pair, and turn notifications on in the phone's app"}}
	}
	d.reportParts("Test push to", devices, err)
}

func (d *doctor) reportParts(kind string, parts []mobileapi.Part, err error) {
	if err != nil {
		parts = []mobileapi.Part{{Name: "unknown", State: "down", Detail: err.Error()}}
	}
	labels := map[string]string{"ok": "ok", "starting": "note", "down": "problem"}
	for _, part := range parts {
		d.say(labels[part.State], kind+" "+part.Name, cmp.Or(part.Detail, part.State))
	}
}
