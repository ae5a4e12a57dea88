package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/airlock/airlock/gateway"
)

// serveCall is the only way to an upstream's tools.
func (g *Gateway) serveCall(w http.ResponseWriter, r *http.Request, agent string, message object) {
	id, params := message.find("id").value, message.find("params").members
	if why := checkCall(r.Header, message); why != nil {
		writeJSON(w, http.StatusBadRequest, errorResponse(id, why))
		return
	}
	meta := params.find("_meta").members
	ctx, done := g.calls.track(r.Context(), newCallKey(r, agent, id))
	defer done()
	reply := newReply(w, id, meta.find("progressToken").value, r.Header.Get(revisionHeader) >= statelessRevision)

	call := gateway.Call{Agent: agent, Tool: params.text("name"), Args: []byte("{}"), Session: sessionOf(r, meta), Project: projectOf(r)}
	if args := params.find("arguments").value; args != nil && kind(args) != 'n' {
		call.Args, call.Reason = CutReason(args)
	}
	answer, err := g.call(ctx, call, params, reply)
	switch {
	case ctx.Err() != nil:
		reply.drop()
	case errors.Is(err, ErrUnknownTool), errors.Is(err, gateway.ErrInvalid):
		reply.refuse(fault(jsonrpc.CodeInvalidParams, err.Error()))
	case err != nil:
		reply.answer(failure(err))
	default:
		reply.answer(answer)
	}
}

// call judges a call and runs it. An error means that it was not sent upstream.
func (g *Gateway) call(ctx context.Context, call gateway.Call, params object, reply *reply) (answer, error) {
	target, err := g.find(ctx, call.Tool)
	if err != nil {
		return answer{}, err
	}
	call.Tool = target.fullName
	command := g.handedOver(call, toolUseIDOf(params.find("_meta").members))
	if command == nil {
		if command, err = g.config.Gate.Ask(ctx, call, gateway.OnHold(reply.hold)); err != nil {
			return answer{}, err
		}
		reply.release()
	}
	// The wait comes before Run, which checks last that the caller and the policy still agree.
	var link *link
	if target.local == nil {
		if link, err = g.connect(ctx, target.provider.name); err != nil {
			command.Discard(err.Error())
			return answer{}, err
		}
	}
	var result answer
	err = command.Run(ctx, func(ctx context.Context, approved gateway.Call) error {
		args, _ := CutReason(approved.Args) // a hook's command may still have it
		var err error
		if approved.Args = args; target.local != nil {
			result, err = target.local.run(ctx, approved)
		} else {
			result, err = link.callTool(ctx, target.ownName, args, params, reply.upstreamProgress())
		}
		if err != nil {
			result = failure(err)
		} else {
			err = result.err()
		}
		if command.Edited() {
			result = result.withNote("The approver edited this call, replacing its arguments with: "+string(args), takesNote(target.listing.OutputSchema))
		}
		return err
	})
	if result.value == nil {
		return result, err
	}
	return result, nil
}

// find returns the tool that clients know by name, waiting if its upstream is still starting.
func (g *Gateway) find(ctx context.Context, name string) (*tool, error) {
	tools := g.catalog.Load()
	if found := tools.byName[name]; found != nil {
		return found, nil
	}
	why := fmt.Errorf("%w %.128q", ErrUnknownTool, name)
	for _, p := range tools.candidates(name) {
		if _, err := p.awaitLink(ctx); err != nil {
			why = err
		}
		if found := g.catalog.Load().byName[name]; found != nil {
			return found, nil
		}
	}
	return nil, why
}

// connect looks the provider up again, since a reload may have replaced it while a call was held.
func (g *Gateway) connect(ctx context.Context, name string) (*link, error) {
	for _, p := range g.catalog.Load().providers {
		if p.name == name {
			return p.awaitLink(ctx)
		}
	}
	return nil, fmt.Errorf("the call was not run: upstream %q was removed", name)
}
