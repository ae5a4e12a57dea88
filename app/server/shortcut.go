package server

import (
	"io"
	"net/http"

	"github.com/airlock/airlock/app/shortcut"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/hook"
	"github.com/airlock/airlock/gateway/policy"
)

// standIn runs a local hook in its place. An empty response leaves the hook to run by itself.
func standIn(hooks *hook.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, gateway.MaxCallBytes))
		run, ok := shortcut.Read(body)
		if err != nil || !ok {
			return
		}
		survey := func(call gateway.Call) []byte { return policy.Survey(call, run.Process, false, run.Home) }
		command := hook.Command{Client: run.Client, Agent: run.Agent, Process: run.Process, Survey: survey}
		if output, ok := hooks.StandIn(r.Context(), command, run.Input); ok {
			_, _ = w.Write(shortcut.Reply(output)) // without it the hook asks again
		}
	}
}
