package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway"
)

// aliases returns the target of every alias. A name means one tool throughout a
// config, so that an approver, a grant and the log all know what it stands for.
func (s *Spec) aliases() (map[string]string, error) {
	var all []layer
	for _, name := range sortedKeys(s.Profiles) {
		all = append(all, layer{s.Profiles[name], location{"profiles", name}})
	}
	for _, name := range sortedKeys(s.Agents) {
		all = append(all, layer{s.Agents[name].Profile, location{"agents", name}})
	}
	targets, targeted := map[string]string{}, map[string]bool{}
	for _, l := range all {
		for _, name := range sortedKeys(l.ToolOverrides) {
			at, target := l.at.key("tool_overrides", name), l.ToolOverrides[name].AliasOf
			_, isFileTool := fileToolMode(name)
			switch {
			case name == "" || strings.ContainsAny(name, "* \t"):
				return nil, at.errorf("%q is not the name of one tool: write it in full, as in files/read_file", name)
			case target == "":
				continue
			case !strings.Contains(target, "/") || strings.Contains(target, "*"):
				return nil, at.key("alias_of").errorf("%q is not the name of one tool: write it in full, as in files/read_file", target)
			case name == execTool || isFileTool || strings.HasPrefix(name, "airlock/") || strings.HasPrefix(name, "bash/"):
				return nil, at.errorf("%s has a meaning of its own: give the alias another name", name)
			case strings.HasPrefix(target, "airlock/"):
				return nil, at.key("alias_of").errorf("Airlock's own tools cannot have aliases: allow %s itself", target)
			case name == target || targets[target] != "" || targeted[name]:
				return nil, at.key("alias_of").errorf("an alias cannot stand for an alias: name the tool itself")
			case cmp.Or(targets[name], target) != target:
				return nil, at.key("alias_of").errorf("%s is an alias of %s elsewhere: give one of the two another name", name, targets[name])
			}
			targets[name], targeted[target] = target, true
		}
	}
	return targets, nil
}

// mergeOverrides leaves out the arguments, which become constraints.
func mergeOverrides(layers []layer) map[string]Override {
	merged := map[string]Override{}
	for _, l := range layers {
		for name, later := range l.ToolOverrides {
			earlier := merged[name]
			merged[name] = Override{
				AliasOf:           cmp.Or(later.AliasOf, earlier.AliasOf),
				Description:       cmp.Or(later.Description, earlier.Description),
				DescriptionAppend: paragraphs(earlier.DescriptionAppend, later.DescriptionAppend),
			}
		}
	}
	return merged
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

// Aliases returns the tool that each alias stands for, whichever agent has it.
func (p *Policy) Aliases() map[string]string { return maps.Clone(p.aliases) }

// Describe returns what rewords a tool's own description for an agent, or nil if it has no override.
func (p *Policy) Describe(agent, tool string) func(own string) string {
	rules := p.agents[agent]
	if rules == nil {
		return nil
	}
	override, ok := rules.overrides[tool]
	if !ok {
		return nil
	}
	return func(own string) string {
		return paragraphs(cmp.Or(override.Description, own), override.DescriptionAppend)
	}
}

// withheld reports whether a tool is an alias or a provider of other agents only.
func (p *Policy) withheld(agent, tool string) bool {
	if target := p.aliases[tool]; target != "" {
		if p.agents[agent].overrides[tool].AliasOf == "" {
			return true
		}
		tool = target
	}
	provider, _, _ := strings.Cut(tool, "/")
	owners, owned := p.owners[provider]
	return owned && !slices.Contains(owners, agent)
}

// runAlias permits an alias under its own name, and then judges the call as its
// target's, under the argument rules of both.
func (t *trial) runAlias(target string) gateway.Verdict {
	t.alias, t.call.Tool = t.call.Tool, target
	t.run()
	verdict := t.verdict()
	// The approver must know what would run.
	if verdict.Action == gateway.Ask {
		note := " (" + brief(t.alias) + " runs " + brief(target) + ")"
		verdict.Reason += note
		verdict.Causes[0].Reason += note
	}
	return verdict
}

// isFor reports whether a rule on arguments applies to the call.
func (t *trial) isFor(matches func(tool string) bool) bool {
	return matches(t.call.Tool) || t.alias != "" && matches(t.alias)
}
