// Package policy turns the config's rules into verdicts.
//
// [Compile] checks a [Spec] once; the resulting [Policy.Judge] is a
// [gateway.Policy]. docs/policy.md describes the rules.
package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy/shell"
	"github.com/airlock/airlock/gateway/process"
)

// Options are the facts about the gate that a [Spec] does not hold.
type Options struct {
	// Protected lists Airlock's own files and folders on the gate's machine.
	Protected []string
	// Owners names, by provider, the only agents that may use it through the gate.
	Owners map[string][]string
}

// A Policy is a compiled [Spec]. It is safe for concurrent use.
type Policy struct {
	agents map[string]*agentRules
	// here describes the gate's own computer.
	here    facts
	aliases map[string]string // every agent's
	owners  map[string][]string
}

type agentRules struct {
	tools       toolRules
	exec        execRules
	read, write *pathRules // nil where the config has none
	constraints []constraint
	textRules   []textRules
	conditions  []condition
	overrides   map[string]Override
	settings    Settings
}

// Compile checks spec. A mistake in it is a [*SpecError].
func Compile(spec Spec, options Options) (*Policy, error) {
	compiler, err := newCompiler(&spec)
	if err != nil {
		return nil, err
	}
	aliases, err := spec.aliases()
	if err != nil {
		return nil, err
	}
	// A profile that nothing extends yet is checked all the same.
	for _, name := range sortedKeys(spec.Profiles) {
		if _, err := compiler.compile(spec.profileLayers(name, nil)); err != nil {
			return nil, err
		}
	}
	policy := &Policy{agents: map[string]*agentRules{}, here: localFacts(process.Self(), options.Protected), aliases: aliases, owners: options.Owners}
	for _, name := range sortedKeys(spec.Agents) {
		if policy.agents[name], err = compiler.compile(spec.agentLayers(name)); err != nil {
			return nil, err
		}
	}
	return policy, nil
}

type compiler struct {
	spec      *Spec
	valueSets map[string]valueSet
	commands  map[string]*shell.Pattern // by their text
}

func newCompiler(spec *Spec) (*compiler, error) {
	if _, ok := spec.Profiles[spec.DefaultProfile]; !ok && spec.DefaultProfile != "" {
		_, err := spec.profileLayers(spec.DefaultProfile, location{"default_profile"})
		return nil, err
	}
	sets, err := compileValueSets(spec.ValueSets)
	return &compiler{spec, sets, map[string]*shell.Pattern{}}, err
}

func (c *compiler) compile(layers []layer, err error) (*agentRules, error) {
	if err != nil {
		return nil, err
	}
	var rules agentRules
	if rules.tools, err = compileTools(layers); err != nil {
		return nil, err
	}
	if rules.exec, err = c.compileExec(layers, &rules.tools); err != nil {
		return nil, err
	}
	if rules.read, err = compilePaths(layers, "read", func(p Paths) *Patterns { return p.Read }); err != nil {
		return nil, err
	}
	if rules.write, err = compilePaths(layers, "write", func(p Paths) *Patterns { return p.Write }); err != nil {
		return nil, err
	}
	if rules.constraints, err = c.compileConstraints(layers); err != nil {
		return nil, err
	}
	if rules.textRules, err = compileTextRules(layers); err != nil {
		return nil, err
	}
	if rules.settings, err = compileSettings(layers); err != nil {
		return nil, err
	}
	rules.overrides = mergeOverrides(layers)
	rules.conditions, err = compileConditions(layers)
	return &rules, err
}

// Agents returns the agents' names, sorted.
func (p *Policy) Agents() []string { return sortedKeys(p.agents) }

// Knows reports whether the policy has the agent.
func (p *Policy) Knows(agent string) bool {
	_, ok := p.agents[agent]
	return ok
}

// Lists reports whether the agent may see the tool: false when its name is denied.
func (p *Policy) Lists(agent, tool string) bool {
	rules := p.agents[agent]
	if rules == nil || p.withheld(agent, tool) {
		return false
	}
	byName := rules.tools.judge(tool)
	return byName.action != gateway.Deny || !byName.listed &&
		slices.ContainsFunc(rules.conditions, func(c condition) bool { return c.action == gateway.Allow && c.appliesTo(tool) })
}

// Judge gives the verdict on a call that has passed [gateway.Call.Check].
func (p *Policy) Judge(call gateway.Call) gateway.Verdict {
	rules := p.agents[call.Agent]
	if rules == nil {
		return gateway.Verdict{Rule: gateway.RuleUnknownAgent, Reason: fmt.Sprintf("the config has no agent %q: add it under agents", call.Agent)}
	}
	// A hook's call may be to the client's own server of the same name.
	if call.Machine == nil && p.withheld(call.Agent, call.Tool) {
		return gateway.Verdict{Rule: "other-agent", Reason: brief(call.Tool) + " is set up for other agents only"}
	}
	machine, err := p.machineOf(call)
	if err != nil {
		return gateway.Verdict{Rule: gateway.RuleBadCall, Reason: "the report on the agent's computer cannot be read: update airlock there"}
	}
	t := trial{call: call, rules: rules, machine: machine}
	if target := rules.overrides[call.Tool].AliasOf; target != "" {
		return t.runAlias(target)
	}
	t.run()
	return t.verdict()
}

// A trial is the judging of one call.
type trial struct {
	call gateway.Call
	// alias is the name that the agent called, if call.Tool is what that stands for.
	alias   string
	rules   *agentRules
	machine *machine
	findings

	args map[string]any // read on first use
	// seen holds the accesses that have been judged.
	seen map[string]bool
}

func (t *trial) run() {
	name, tool := cmp.Or(t.alias, t.call.Tool), t.call.Tool
	byName := t.rules.tools.judge(name)
	if byName.listed && byName.action == gateway.Deny {
		t.add(byName.action, gateway.Cause{Rule: byName.rule, Reason: byName.reason(name)})
		return
	}
	if allowedBy := t.judgeConditions(name); allowedBy != "" && !byName.listed {
		byName = ruling{gateway.Allow, allowedBy, true}
	}
	if t.alias != "" {
		t.judgeConditions(tool)
	}
	// Without exec rules, each command is asked about under the tool's rule.
	asksPerCommand := tool == execTool && byName.action == gateway.Ask && !t.rules.exec.configured
	if !asksPerCommand {
		t.add(byName.action, gateway.Cause{Rule: byName.rule, Reason: byName.reason(name), Scope: gateway.Scope{Kind: gateway.ScopeTool, Value: name}})
	}
	if t.denial != nil {
		return
	}
	t.judgeConstraints()
	t.judgeTextRules()
	switch mode, isFileTool := fileToolMode(tool); {
	case asksPerCommand:
		t.judgeShell(byName)
		if t.causes == nil {
			t.add(gateway.Ask, gateway.Cause{Rule: byName.rule, Reason: byName.reason(name)})
		}
	case tool == execTool:
		t.judgeShell(t.rules.exec.fallback)
	case isFileTool:
		t.judgeFileTool(mode)
	default:
		t.protectFromTool()
	}
}
