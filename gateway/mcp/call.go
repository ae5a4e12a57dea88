package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/airlock/airlock/gateway"
)

// ErrUnknownTool means that no upstream or local tool has the name that was called.
var ErrUnknownTool = errors.New("unknown tool")

// Call does what tools/call does, without MCP's framing. call.Tool is "provider/tool"
// or the name that clients know. It returns the tool's result, which may have
// isError, or else why there is none: [ErrUnknownTool], an error of the gate's, or
// the upstream's refusal. A [*gateway.PendingError] comes with what an MCP client would be told.
func (g *Gateway) Call(ctx context.Context, call gateway.Call) (json.RawMessage, error) {
	finish, _ := g.Begin(ctx, call)
	return finish()
}

// Begin is [Gateway.Call] in two steps. If the call is held, finish does the waiting. Call it once.
func (g *Gateway) Begin(ctx context.Context, call gateway.Call) (finish func() (json.RawMessage, error), held bool) {
	if len(call.Args) == 0 {
		call.Args = []byte("{}")
	}
	if args, reason := CutReason(call.Args); len(args) != len(call.Args) {
		call.Args, call.Reason = args, reason
	}
	c := &caller{owner: owner{agent: call.Agent, session: call.Session, project: call.Project}, gateway: g, mayDefer: true}
	c.reply.Store(new(reply))
	result, err := g.call(ctx, c, call, nil)
	return func() (json.RawMessage, error) {
		if c.deferred != nil {
			result, err = c.deferred()
		}
		if err == nil && !result.isResult() {
			return nil, result.err()
		}
		return result.value, err
	}, c.deferred != nil
}

func (g *Gateway) callTool(ctx context.Context, c *caller, params object) (answer, error) {
	call := c.callOf(params.text("name"), nil)
	call.Args, call.Reason = argumentsOf(params)
	result, err := g.call(ctx, c, call, params)
	if errors.Is(err, gateway.ErrPending) {
		return result, nil
	}
	return result, err
}

func argumentsOf(params object) (args []byte, reason string) {
	if args := params.find("arguments").value; args != nil && kind(args) != 'n' {
		return CutReason(args)
	}
	return []byte("{}"), ""
}

// call is the only way to a tool. It judges a call and runs it. An error means that it did not run.
func (g *Gateway) call(ctx context.Context, c *caller, call gateway.Call, params object) (answer, error) {
	target, err := g.find(ctx, call.Tool)
	if err != nil {
		return answer{}, err
	}
	if call.Tool = target.fullName; target.local != nil && call.Dir+call.Project == "" {
		call.Dir = target.local.Dir
	}
	if c.mirrored != nil {
		if err := target.mirrors().check(c.mirrored, call.Args); err != nil {
			return answer{}, err
		}
	}
	command, err := g.clear(ctx, c, call, toolUseIDOf(params.find("_meta").members))
	if held, ok := errors.AsType[*gateway.Held](err); ok {
		call := call // only a held call's goes on the heap
		c.mayDefer, c.deferred = false, func() (answer, error) {
			command, err := held.Await()
			return g.carryOut(ctx, c, call, params, target, command, err)
		}
		return answer{}, err
	}
	return g.carryOut(ctx, c, call, params, target, command, err)
}

// carryOut runs the command for a call, unless err says why there is none.
func (g *Gateway) carryOut(ctx context.Context, c *caller, call gateway.Call, params object, target *tool, command *gateway.ApprovedCommand, err error) (answer, error) {
	c.reply.Load().release()
	if pending, ok := errors.AsType[*gateway.PendingError](err); ok {
		return pendingResult(target, pending), err
	} else if err != nil {
		return answer{}, err
	}
	// The wait comes before Run, which checks last that the caller and the policy still agree.
	var link *link
	if target.local != nil {
		args, _ := CutReason(command.Call().Args)
		if err := target.check(args); err != nil {
			command.Discard("the arguments do not fit the tool's schema") // err may quote a secret
			return answer{}, fmt.Errorf("%w: %w", gateway.ErrBlocked, err)
		}
	} else if link, err = g.connect(ctx, target.provider.name); err == nil {
		if now := g.changeOf(call.Tool); now != "" && now != target.change {
			command.Discard("the tool changed while its upstream started")
			return g.call(ctx, c, call, params)
		}
	}
	if err != nil {
		command.Discard(err.Error())
		return answer{}, err
	}
	limits := g.limitsOf(call)
	defer g.turns.take(ctx, call.Agent, limits.Concurrent)()
	var result answer
	err = command.Run(ctx, func(ctx context.Context, approved gateway.Call) (err error) {
		approved.Args, _ = CutReason(approved.Args) // a hook's command may still have it
		result, err = limits.within(ctx, func(ctx context.Context) (answer, error) {
			if target.local != nil {
				return target.local.run(ctx, approved)
			}
			return g.forward(ctx, link, approved, target.request(c, approved.Args, params))
		})
		if err != nil {
			result = failure(err)
		} else {
			err = result.err()
		}
		if command.Edited() {
			result = result.withNote(methodCall, editNote(approved), target.listing().takesNote)
		}
		return err
	})
	if result.value == nil {
		return result, err
	}
	return result, nil
}

// clear gets the command for a call: a hook's, or else the gate's.
func (g *Gateway) clear(ctx context.Context, c *caller, call gateway.Call, toolUseID string) (*gateway.ApprovedCommand, error) {
	if t := g.catalog.Load().byName[call.Tool]; t != nil && t.change != "" {
		t.provider.askAgain(false)
	}
	if command := g.handedOver(call, toolUseID); command != nil {
		return command, nil
	}
	if patience, limited := g.patience(call.Agent); limited && patience == 0 {
		return g.askBriefly(ctx, call, gateway.Patience(0)) // there is no wait to tell of
	} else if limited {
		return g.askBriefly(ctx, call, gateway.OnHold(c.hold), gateway.Patience(patience))
	}
	if c.mayDefer {
		return g.config.Gate.Ask(ctx, call, gateway.OnHold(c.hold), gateway.Deferred())
	}
	return g.config.Gate.Ask(ctx, call, gateway.OnHold(c.hold))
}

// request has args as they are, with whatever else the client's params held.
func (t *tool) request(c *caller, args []byte, params object) request {
	req := request{
		method: methodCall, subject: t.ownName, args: args, meta: params.find("_meta").members, caller: c,
		params: params.appendMembers(appendMember(nil, "name", t.ownName), "name", "arguments", "_meta", "requestState"),
	}
	if mirrors := t.mirrors(); mirrors != nil {
		req.header = mirrors.headerFor(args)
	}
	return req
}
