package connect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/airlock/airlock/app/config"
)

// Move puts the client's MCP servers behind the gate whose config is at configPath,
// and one entry for the gate in their place. The notes name each one that stays.
func (m MCPClient) Move(o Options, configPath string) (Change, error) {
	i, err := o.invocation(Client{ID: m.ID})
	if err != nil {
		return Change{}, err
	}
	x, err := m.begin(o.Home)
	if err != nil {
		return Change{}, err
	}
	servers, err := x.servers()
	if err != nil {
		return Change{}, err
	}
	relay, hasRelay := servers[relayName]
	delete(servers, relayName)
	x.noteProjectServers()
	agent := cmp.Or(i.Agent, m.ID)
	isFirst := len(x.ledger.Servers) == 0
	if isFirst {
		x.ledger.ConfigPath = configPath
	}
	switch {
	case isFirst && len(servers) == 0:
		return x.change(""), nil
	case o.URL != "":
		x.note("Its MCP servers stay where they are, since they run on this machine and the gate does not.")
		return x.change(""), nil
	case hasRelay && !x.isRelayFor(relay, agent):
		x.note("Its MCP servers stay where they are, since its server %q is not this gate's for the agent %s. To change the agent, disconnect first.", relayName, agent)
		return x.change(""), nil
	}
	if err := x.prepareGate(); err != nil {
		return Change{}, err
	}
	var moved []string
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if err := x.move(name, servers[name], agent); err != nil {
			x.note("The MCP server %q stays where it is: %v.", name, err)
		} else {
			moved = append(moved, name)
		}
	}
	if len(x.ledger.Servers) == 0 {
		return x.change(""), nil
	}
	if err := x.putRelay(relay, isFirst, i, agent); err != nil {
		return Change{}, fmt.Errorf("cannot use %s: %w", x.path, err)
	}
	if x.summary == nil {
		return x.change(""), nil
	}
	if err := x.checkAgent(agent, moved); err != nil {
		return Change{}, err
	}
	return x.saveMove(isFirst)
}

func (x *migration) prepareGate() error {
	if err := x.home.Create(); err != nil {
		return err
	}
	if x.ledger.ConfigPath == x.home.Config() {
		if err := config.WriteStarter(x.ledger.ConfigPath); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	if _, err := config.Load(x.ledger.ConfigPath, x.home); err != nil {
		return fmt.Errorf("no MCP server was moved: %w", err)
	}
	return x.readGate()
}

func (x *migration) noteProjectServers() {
	if x.ID != "claude-code" {
		return
	}
	for _, project := range membersOf(settingAt(x.path, "projects")) {
		for _, server := range membersOf(member(&project.Value, jsonServersKey)) {
			x.note("The MCP server %q stays where it is: it belongs to the project %s alone.", textOf(&server.Name), textOf(&project.Name))
		}
	}
}

// move changes nothing if it fails.
func (x *migration) move(name string, e entry, agent string) error {
	p, secrets, err := x.translate(name, e)
	if err != nil {
		return err
	}
	file, text, err := x.format.take(x.file, name)
	if err != nil {
		return err
	}
	gate := x.gate
	if err := gate.addProvider(name, p, agent); err != nil {
		return err
	}
	lines, err := gate.addSecrets(secrets)
	if err != nil {
		return err
	}
	x.file, x.gate, x.ledger.Servers[name] = file, gate, movedServer{text, agent, p, lines}
	x.summary = append(x.summary, "- "+name+": "+p.String())
	return nil
}

func (x *migration) checkAgent(agent string, moved []string) error {
	if !x.gate.has("agents", agent) {
		if err := x.gate.add("agents", agent, map[string]string{"default": "ask"}); err != nil {
			return err
		}
	}
	loaded, err := x.check()
	if err != nil || moved == nil {
		return err
	}
	for _, name := range moved {
		if !loaded.Policy.Lists(agent, name+"/") {
			x.note(`The agent %s is denied the tools of %s that no rule names. To be asked instead, add "%s/*" to its ask list.`, agent, name, name)
		}
	}
	x.note("Now behind the gate: %s. They start there, without the client's folder or environment, and their secrets are in %s.", strings.Join(moved, ", "), x.home.Secrets())
	if x.timeoutKey == "" {
		x.note(`%s's time limit for a tool cannot be raised. If it gives up before you answer, set "approval_mode: hybrid" on the agent %s.`, x.Name, agent)
	}
	return nil
}

// saveMove goes in an order in which, wherever it stops, every server is in at least one place.
func (x *migration) saveMove(isFirst bool) (Change, error) {
	if err := errors.Join(writable(x.path), writable(x.ledger.ConfigPath), writable(x.home.Secrets())); err != nil {
		return Change{}, err
	}
	backup, err := x.backUpAll()
	if err != nil {
		return Change{}, err
	}
	if isFirst {
		x.ledger.Original = backup
	} else if x.ledger.Written != digestOf(x.fileWas) {
		x.ledger.Original = ""
	}
	x.ledger.Written = digestOf(x.file)
	return x.change(backup), inTurn(x.saveLedger, x.saveSecrets, x.saveConfig, x.saveFile)
}
