package config

// refusedKeys are upstream Airlock's keys that mean nothing here, each with what
// to do instead. docs/switching.md lists them all.
func refusedKeys() map[string]string {
	const (
		noSandbox  = "commands are judged, not confined, so run the gate in a container or under another account"
		noSessions = "remove it, since the gate does not ration sessions or streams"
	)
	return map[string]string{
		"clis":                        "use exec: builtin, with exec patterns for the program",
		"apis":                        "use http: builtin, or an MCP server for the API",
		"sandbox":                     noSandbox,
		"sandbox_presets":             noSandbox,
		"middleware":                  "results are passed on as they are, so remove it",
		"lint":                        "airlock check reports every mistake, so remove it",
		"uploads":                     "files are not staged, so remove it",
		"events":                      "no events are relayed, so remove it",
		"tier":                        "a grant covers what its request showed, so remove it",
		"previews":                    "approvers see the call itself, so remove it",
		"grants":                      "the approver chooses how long each grant lasts, so remove it",
		"remember_allow":              "move its tools to allow, or grant them when asked",
		"credential_probe":            "the gate calls no tool of its own accord, so remove it",
		"db_path":                     "the log is airlock.db in Airlock's home, so remove it",
		"expose_management_api":       "use server.management_api.enabled",
		"expose_hook_api":             "/hook is always on the agents' listener, so remove it",
		"max_sessions_per_agent":      noSessions,
		"max_sessions_global":         noSessions,
		"session_idle_ms":             noSessions,
		"session_max_lifetime_ms":     noSessions,
		"new_session_max":             noSessions,
		"new_session_window_ms":       noSessions,
		"max_event_streams_per_agent": noSessions,
		"max_event_streams_global":    noSessions,
	}
}
