package connect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/app/home"
)

// Restore gives the client back the servers that [MCPClient.Move] took.
func (m MCPClient) Restore(h home.Home) (Change, error) {
	x, err := m.begin(h)
	if err != nil || len(x.ledger.Servers) == 0 {
		return Change{Path: m.path}, err
	}
	servers, err := x.servers()
	if err = cmp.Or(err, x.readGate()); err != nil {
		return Change{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(x.ledger.Servers)) {
		if err := x.restore(name, servers[name]); err != nil {
			return Change{}, fmt.Errorf("cannot use %s: %w", x.path, err)
		}
	}
	if len(x.ledger.Servers) == 0 {
		if err := x.takeRelay(servers[relayName] != nil); err != nil {
			return Change{}, fmt.Errorf("cannot use %s: %w", x.path, err)
		}
	}
	backup, err := x.backUpAll()
	if err != nil {
		return Change{}, err
	}
	return x.change(backup), inTurn(x.saveFile, x.saveConfig, x.saveSecrets, x.saveLedger)
}

func (x *migration) restore(name string, present entry) (err error) {
	moved := x.ledger.Servers[name]
	if present != nil && !x.reads(name, moved.Text, present) {
		x.note("The MCP server %q stays behind the gate, since %s now has another of that name. Rename that one and disconnect again.", name, x.Name)
		return nil
	}
	if present == nil {
		x.file, err = x.format.put(x.file, name, moved.Text)
		x.summary = append(x.summary, "+ "+name+": "+moved.Provider.String())
	}
	delete(x.ledger.Servers, name)
	unchanged := x.gate.changeAgents(name, moved.Provider, func(agents []string) []string { return withoutAgent(agents, moved.Agent) })
	if !unchanged && x.gate.has("providers", name) {
		x.note("%s has %q back as it was. The provider of that name has been edited, so it is still in %s too.", x.Name, name, x.ledger.ConfigPath)
	}
	x.gate.dropSecrets(moved.Secrets)
	for variable, line := range moved.Secrets {
		if !strings.Contains(x.gateWas.secrets, line) {
			x.note("%s has %q back as it was, without your change to %s in %s.", x.Name, name, variable, x.home.Secrets())
		}
	}
	return err
}
