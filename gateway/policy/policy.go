// Package policy turns the config's rules into verdicts.
//
// [Compile] checks a [Spec] once; the resulting [Policy.Judge] is a
// [gateway.Policy]. docs/policy.md describes the rules.
package policy

import (
	"encoding/json"
	"fmt"

	"github.com/airlock/airlock/gateway"
)

// Options are the facts about the gate that a [Spec] does not hold.
type Options struct {
	// Protected lists Airlock's own files and folders on the gate's machine.
	Protected []string
}

// A Policy is a compiled [Spec]. It is safe for concurrent use.
type Policy struct {
	agents  map[string]*agentRules
	options Options
}

type agentRules struct {
	tools toolRules
}

// Compile checks spec. A mistake in it is a [*SpecError].
func Compile(spec Spec, options Options) (*Policy, error) {
	policy := &Policy{agents: map[string]*agentRules{}, options: options}
	for _, name := range sortedKeys(spec.Agents) {
		layers, err := spec.agentLayers(name)
		if err != nil {
			return nil, err
		}
		tools, err := compileTools(layers)
		if err != nil {
			return nil, err
		}
		policy.agents[name] = &agentRules{tools: tools}
	}
	for _, name := range sortedKeys(spec.Profiles) {
		if _, err := spec.profileLayers(name, nil); err != nil {
			return nil, err
		}
	}
	return policy, nil
}

// Agents returns the agents' names, sorted.
func (p *Policy) Agents() []string { return sortedKeys(p.agents) }

// Lists reports whether the agent may see the tool: false when its name is denied.
func (p *Policy) Lists(agent, tool string) bool {
	rules := p.agents[agent]
	return rules != nil && rules.tools.judge(tool).action != gateway.Deny
}

// Judge gives the verdict on a call that has passed [gateway.Call.Check].
func (p *Policy) Judge(call gateway.Call) gateway.Verdict {
	rules := p.agents[call.Agent]
	if rules == nil {
		return gateway.Verdict{Rule: "unknown-agent", Reason: fmt.Sprintf("the config has no agent %q: add it under agents", call.Agent)}
	}
	r := rules.tools.judge(call.Tool)
	verdict := gateway.Verdict{Action: r.action, Rule: r.rule, Reason: r.reason(call.Tool)}
	if r.action != gateway.Allow {
		verdict.Causes = []gateway.Cause{{Rule: verdict.Rule, Reason: verdict.Reason}}
	}
	if r.action == gateway.Ask {
		verdict.Causes[0].Scope = gateway.Scope{Kind: gateway.ScopeTool, Value: call.Tool}
	}
	return verdict
}

// Unreachable is the Machine of a call from another computer that brought none.
var Unreachable = json.RawMessage(`{"remote":true}`)

// Survey returns the call's Machine. It runs on the agent's computer; remote
// says that the gate is on another, and protected lists Airlock's files here.
func Survey(_ gateway.Call, remote bool, _ []string) json.RawMessage {
	if remote {
		return Unreachable
	}
	return nil
}
