package connect

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/airlock/airlock/app/config"
)

// secretPrefix starts the names that connect makes up in secrets.env.
const secretPrefix = "MCP_"

// A gateConfig is the text of airlock.yaml and secrets.env. It is edited line by
// line, since encoding YAML again would lose its layout.
type gateConfig struct{ yaml, secrets string }

// section returns a top-level key of the config and its value, or nils.
func (g gateConfig) section(name string) (key, value *yaml.Node, err error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(g.yaml), &doc); err != nil {
		return nil, nil, err
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode || doc.Content[0].Style != 0 || strings.Contains(g.yaml, "\x00") {
		return nil, nil, errors.New("the gate's config is not UTF-8 in indented blocks, so it cannot be edited")
	}
	key, value = pairOf(doc.Content[0], name)
	return key, value, nil
}

func pairOf(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

// block returns the lines of one member of a section, indented as its others are.
func (g gateConfig) block(section *yaml.Node, name string, value any) string {
	var text, indented strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(map[string]any{name: value}) // it is all strings
	indent := 2
	if section != nil && len(section.Content) > 0 {
		indent = section.Content[0].Column - 1
	}
	for line := range strings.Lines(text.String()) {
		indented.WriteString(strings.Repeat(" ", indent) + strings.TrimSuffix(line, "\n") + newlineOf(g.yaml))
	}
	return indented.String()
}

// add makes value the first member of a section.
func (g *gateConfig) add(sectionName, name string, value any) error {
	key, section, err := g.section(sectionName)
	if err != nil {
		return err
	}
	newline := newlineOf(g.yaml)
	if !strings.HasSuffix(g.yaml, "\n") {
		g.yaml += newline
	}
	if key == nil {
		g.yaml += newline + sectionName + ":" + newline + g.block(nil, name, value)
		return nil
	}
	lines := slices.Collect(strings.Lines(g.yaml))
	if len(section.Content) == 0 {
		lines[key.Line-1] = strings.Replace(lines[key.Line-1], " {}", "", 1)
	} else if section.Style != 0 {
		return fmt.Errorf("%s in Airlock's config is written in braces, so it cannot be edited", sectionName)
	}
	g.yaml = strings.Join(slices.Insert(lines, key.Line, g.block(section, name, value)), "")
	return nil
}

func (g gateConfig) has(sectionName, name string) bool {
	_, section, _ := g.section(sectionName)
	key, _ := pairOf(section, name)
	return key != nil
}

// changeAgents rewrites the list of a provider's agents, and drops the provider with
// the last. It returns false if the provider is other than p, by so much as a comment.
func (g *gateConfig) changeAgents(name string, p provider, change func([]string) []string) bool {
	_, section, _ := g.section("providers")
	_, node := pairOf(section, name)
	_, agents := pairOf(node, "agents")
	if agents == nil || agents.Decode(&p.Agents) != nil {
		return false
	}
	block := g.block(section, name, p)
	var have, want map[string]any
	if section.Decode(&have) != nil || yaml.Unmarshal([]byte(block), &want) != nil || !reflect.DeepEqual(have[name], want[name]) || !strings.Contains(g.yaml, "\n"+block) {
		return false
	}
	changed := ""
	if p.Agents = change(p.Agents); len(p.Agents) > 0 {
		changed = g.block(section, name, p)
	}
	g.yaml = strings.Replace(g.yaml, "\n"+block, "\n"+changed, 1)
	return true
}

// addProvider shares the provider that another client has already brought, if it is the same.
func (g *gateConfig) addProvider(name string, p provider, agent string) error {
	if !g.has("providers", name) {
		p.Agents = []string{agent}
		return g.add("providers", name, p)
	}
	if !g.changeAgents(name, p, func(agents []string) []string { return append(withoutAgent(agents, agent), agent) }) {
		return errors.New("the gate already has a different provider of that name")
	}
	return nil
}

func withoutAgent(agents []string, agent string) []string {
	return slices.DeleteFunc(agents, func(other string) bool { return other == agent })
}

// addSecrets returns, by name, the lines that are connect's to remove later.
func (g *gateConfig) addSecrets(secrets map[string]string) (map[string]string, error) {
	kept, err := config.ParseSecrets([]byte(g.secrets))
	if err != nil {
		return nil, err
	}
	lines := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		value, isKept := kept[name]
		line, ok := secretLine(name, secrets[name])
		switch {
		case isKept && value != secrets[name]:
			return nil, fmt.Errorf("the gate already has a different %s", name)
		case !ok:
			return nil, fmt.Errorf("secrets.env cannot hold the value of %s", name)
		case !isKept && g.secrets != "" && !strings.HasSuffix(g.secrets, "\n"):
			g.secrets += "\n" + line
		case !isKept:
			g.secrets += line
		}
		if !isKept || strings.HasPrefix(name, secretPrefix) {
			lines[name] = line
		}
	}
	return lines, nil
}

// secretLine returns a line that reads back as exactly value.
func secretLine(name, value string) (string, bool) {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(value)
	for _, quoted := range []string{"'" + value + "'", `"` + escaped + `"`, value} {
		line := name + "=" + quoted + "\n"
		if read, err := config.ParseSecrets([]byte(line)); err == nil && maps.Equal(read, map[string]string{name: value}) {
			return line, true
		}
	}
	return "", false
}

// dropSecrets leaves those that the config still uses, or that have been changed.
func (g *gateConfig) dropSecrets(lines map[string]string) {
	for name, line := range lines {
		if !strings.Contains(g.yaml, "${"+name+"}") {
			g.secrets = strings.Replace("\n"+g.secrets, "\n"+line, "\n", 1)[1:]
		}
	}
}
