package mcp

import (
	"errors"
	"slices"

	"github.com/airlock/airlock/gateway"
)

// An inspector tells the gate what the gateway knows of its tools. As the gate's
// own, it is heard for a hook's call and an approver's edit too.
type inspector struct{ *Gateway }

func (g inspector) Review(call gateway.Call, verdict gateway.Verdict) gateway.Verdict {
	switch {
	case call.Tool == acceptTool && g.isReview(call):
		// A cause with no scope keeps it out of a bulk approval of routine calls.
		review := gateway.Cause{Rule: "changed-tools",
			Reason: "an upstream changed these definitions. Until you accept them, agents see the old ones and each call to a changed tool asks"}
		return gateway.Verdict{Action: gateway.Ask, Rule: review.Rule, Reason: review.Reason, Causes: []gateway.Cause{review}}
	case call.Tool == awaitTool:
		return g.judgeAwait(call, verdict)
	case verdict.Action == gateway.Deny:
		return verdict
	}
	target := g.catalog.Load().byName[call.Tool]
	if target == nil || target.change == "" {
		return verdict
	}
	// With no scope, no grant lifts it.
	lapse := gateway.Cause{Rule: "changed-tool " + target.change, Reason: target.fullName + " has changed since it was pinned, and nobody has accepted the change"}
	return gateway.Verdict{Action: gateway.Ask, Rule: lapse.Rule, Reason: lapse.Reason, Causes: append(verdict.Causes, lapse)}
}

func (g inspector) isReview(call gateway.Call) bool {
	return call.Agent == ownAgent && slices.ContainsFunc(g.catalog.Load().providers, func(p *provider) bool { return p.review.concerns(call) })
}

func (g inspector) Check(call gateway.Call) error {
	if call.Tool == acceptTool && !g.isReview(call) {
		return errors.New("changes can only be accepted as they are")
	}
	target := g.catalog.Load().byName[call.Tool]
	if target == nil || target.fullName != call.Tool {
		return nil
	}
	if local := target.local; local != nil {
		if local.Check != nil {
			if err := local.Check(call); err != nil {
				return err
			}
		}
		// A coding agent's own shell and files go by the names of local tools, with arguments of their own.
		if call.Dir != "" && call.Dir != local.Dir || call.Machine != nil {
			return nil
		}
	}
	args, _ := CutReason(call.Args)
	return target.check(args)
}
