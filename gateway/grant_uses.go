package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
)

// countedUse stands among a verdict's rules for a use that the call took, which
// is still its own when the grant has run out.
const countedUse = "\x00use"

// GrantTool lets an agent call one tool, in any project, for a time and, unless
// uses is 0, that many times. Like any grant of a tool, it lifts no ask of a shell,
// path or argument rule.
func (g *Gate) GrantTool(agent, tool string, duration time.Duration, uses int, by Approver) (Result, error) {
	if agent == "" || tool == "" || strings.Contains(tool, "*") || duration <= 0 || uses < 0 {
		return Result{}, fmt.Errorf("%w: a grant needs an agent, one tool's exact name and a time", ErrBadDecision)
	}
	grants := []Grant{{
		ID: newID(), Agent: agent, Scope: Scope{Kind: ScopeTool, Value: tool}, AnyProject: true,
		CreatedAt: now(), ExpiresAt: now().Add(duration), UsesLeft: uses, By: by,
	}}
	if err := g.addGrants(grants, Change{Sync: true}, g.journal.commit); err != nil {
		return Result{}, err
	}
	return Result{Grants: grants, Cleared: g.clearGranted(by)}, nil
}

// counted returns the verdict of judge, having taken one use from each limited grant that allows it.
func (g *Gate) counted(judge func() Verdict) Verdict {
	for {
		verdict := judge()
		if verdict.Action != Allow {
			return verdict
		}
		var err error
		verdict.Counted, err = g.takeUses(verdict.Causes)
		if errors.Is(err, ErrConflict) || errors.Is(err, ErrNotFound) {
			if err = g.loadGrants(context.Background()); err == nil {
				continue // another call took the last use
			}
		}
		if err != nil {
			return Verdict{Rule: "grant", Reason: "the use of a grant could not be recorded: " + err.Error()}
		}
		return verdict
	}
}

func (g *Gate) takeUses(causes []Cause) (took bool, err error) {
	var change Change
	left := map[string]int{}
	grants := *g.grants.Load()
	for _, cause := range causes {
		if _, taken := left[cause.Grant]; taken || cause.Grant == "" ||
			slices.ContainsFunc(grants, func(gr Grant) bool { return gr.ID == cause.Grant && gr.UsesLeft == 0 }) {
			continue
		}
		item, err := g.store.Item(context.Background(), grantKind, cause.Grant)
		if err != nil {
			return false, err
		}
		var grant Grant
		if err := jsonv2.Unmarshal(item.Value, &grant); err != nil {
			return false, err
		}
		change.Remove = append(change.Remove, item)
		grant.UsesLeft--
		if left[grant.ID] = grant.UsesLeft; grant.UsesLeft > 0 {
			change.Put = append(change.Put, itemOf(grantKind, grant.ID, grant))
		}
	}
	if change.Remove == nil {
		return false, nil
	}
	if err := g.journal.commit(change); err != nil {
		return false, err
	}
	g.noteUses(left)
	return true, nil
}

// noteUses brings the gate's own list down to the uses that are left, by grant.
func (g *Gate) noteUses(left map[string]int) {
	g.controls.Lock()
	defer g.controls.Unlock()
	grants := slices.Clone(*g.grants.Load())
	for id, uses := range left {
		switch i := slices.IndexFunc(grants, func(gr Grant) bool { return gr.ID == id }); {
		case i < 0:
		case uses == 0:
			grants = slices.Delete(grants, i, i+1)
		default:
			grants[i].UsesLeft = min(grants[i].UsesLeft, uses) // a later call may have got here first
		}
	}
	g.setGrants(grants)
}
