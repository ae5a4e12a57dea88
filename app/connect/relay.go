package connect

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// relayName is the server name by which a hook knows a call that is on its way to the gate.
const relayName = "airlock"

// isRelayFor reports whether an entry runs `airlock mcp` for the agent, on a gate of this machine.
func (x *migration) isRelayFor(e entry, agent string) bool {
	env, _ := e["env"].(map[string]any)
	args := x.relayArgs(agent)
	return env["AIRLOCK_URL"] == nil && slices.Contains([]string{fmt.Sprint(args), fmt.Sprint(args[1:])}, fmt.Sprint(e["args"]))
}

// relayArgs name the config unless it is the home's, since the relay may have to start the gate.
func (x *migration) relayArgs(agent string) []string {
	args := []string{"mcp", "--agent", agent}
	if x.ledger.ConfigPath != x.home.Config() {
		args = append(args, "--config", x.ledger.ConfigPath)
	}
	return args
}

// putRelay adds the entry for the gate, or brings the present one up to date.
func (x *migration) putRelay(present entry, isFirst bool, i Invocation, agent string) error {
	relay := entry{}
	maps.Copy(relay, x.required)
	maps.Copy(relay, present)
	env := map[string]any{}
	if own, ok := present["env"].(map[string]any); ok {
		maps.Copy(env, own)
	}
	env["AIRLOCK_HOME"] = i.Home
	relay["command"], relay["args"], relay["env"] = i.Program, x.relayArgs(agent), env
	if x.timeoutKey != "" {
		relay[x.timeoutKey] = int64((i.Deadline + timeoutMargin) / x.timeoutUnit)
	}
	text, err := x.format.encode(relayName, relay)
	if err != nil {
		return err
	}
	if present != nil {
		file, was, err := x.format.take(x.file, relayName)
		if err != nil {
			return err
		}
		if isFirst {
			x.ledger.OwnRelay = was
		}
		if x.reads(relayName, text, present) {
			return nil
		}
		x.file = file
	}
	x.summary = append(x.summary, "+ "+relayName+": "+i.Program+" "+strings.Join(x.relayArgs(agent), " "))
	x.file, err = x.format.put(x.file, relayName, text)
	return err
}

func (x *migration) takeRelay(present bool) (err error) {
	if present && x.ledger.OwnRelay == "" {
		x.summary = append(x.summary, "- "+relayName)
	}
	if original, err := os.ReadFile(x.ledger.Original); err == nil && x.ledger.Written == digestOf(x.fileWas) {
		x.file = original
		return nil
	}
	if present {
		x.file, _, err = x.format.take(x.file, relayName)
	}
	if err == nil && present && x.ledger.OwnRelay != "" {
		x.file, err = x.format.put(x.file, relayName, x.ledger.OwnRelay)
	}
	return err
}
