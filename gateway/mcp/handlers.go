package mcp

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/detach"
)

// A handler answers one method. An error means that no upstream did.
type handler func(g *Gateway, ctx context.Context, c *caller, params object) (answer, error)

// handlerFor returns nil for what is left to the SDK, which also refuses the methods of another revision.
func handlerFor(method string, stateless bool) handler {
	switch method {
	case methodCall:
		return (*Gateway).callTool
	case methodListTools:
		return (*Gateway).listTools
	case methodListPrompts:
		return (*Gateway).listPrompts
	case methodGetPrompt:
		return (*Gateway).getPrompt
	case methodListResources:
		return (*Gateway).listResources
	case methodListTemplates:
		return (*Gateway).listTemplates
	case methodRead:
		return (*Gateway).readResource
	case methodComplete:
		return (*Gateway).complete
	}
	if stateless {
		return map[string]handler{methodListen: (*Gateway).listen}[method]
	}
	return map[string]handler{methodSetLevel: (*Gateway).setLevel, methodSubscribe: (*Gateway).subscribe, methodUnsubscribe: (*Gateway).unsubscribe}[method]
}

func (g *Gateway) listTools(ctx context.Context, c *caller, _ object) (answer, error) {
	return g.toolList(ctx, c.agent).result, nil
}

func (g *Gateway) serveRequest(w http.ResponseWriter, r *http.Request, agent string, message object, handle handler) {
	id, method, params := message.find("id").value, message.text("method"), message.find("params").members
	if why := checkRequest(r.Header, message); why != nil {
		writeJSON(w, http.StatusBadRequest, errorResponse(id, why))
		return
	}
	ctx, untrack := g.calls.track(r.Context(), newCallKey(r, agent, id))
	c := g.newCaller(r, agent, message)
	reply := newReply(w, id, metaOf(message).find("progressToken").value, c.stateless)
	done := func() {
		reply.abandon()
		untrack()
	}
	defer func() {
		if c.deferred == nil {
			done()
		}
	}()
	c.reply.Store(reply)
	c.mayDefer = true

	var result answer
	var err error
	switch isList := strings.HasSuffix(method, "/list"); {
	case isList && params.text("cursor") != "":
		err = fault(jsonrpc.CodeInvalidParams, "the gate gave out no such cursor: its lists have one page")
	case c.stateless && params.text("requestState") != "" && subjectOf(message) != "":
		result, err = g.resume(ctx, c, message)
	case c.stateless && subjectOf(message) != "" && c.takesInput():
		result, err = g.fly(ctx, c, message, handle)
	default:
		result, err = handle(g, ctx, c, params)
	}
	if c.deferred == nil {
		c.respond(ctx, reply, method, result, err)
		return
	}
	detach.Finish(w, func() {
		defer done()
		result, err := c.deferred()
		c.respond(ctx, reply, method, result, err)
	})
}

func (c *caller) respond(ctx context.Context, reply *reply, method string, result answer, err error) {
	switch {
	case ctx.Err() != nil:
		reply.drop()
	case err != nil:
		reply.answer(explain(method, err))
	case c.stateless && (method == methodRead || strings.HasSuffix(method, "/list")):
		reply.answer(result.uncached())
	default:
		reply.answer(result)
	}
}

// explain tells a model why its tool call did not work in a result, which it gets to read.
func explain(method string, err error) answer {
	_, isFault := errors.AsType[*jsonrpc.Error](err)
	switch {
	case errors.Is(err, ErrUnknownTool), errors.Is(err, gateway.ErrInvalid):
		return refusal(jsonrpc.CodeInvalidParams, err)
	case method == methodCall && !isFault:
		return failure(err)
	}
	return refusal(jsonrpc.CodeInternalError, err)
}

// uncached keeps a result from being kept or shared, since policy may differ for the next request.
// It sets only the members, which [answer.response] writes for a result with no resultType.
func (a answer) uncached() answer {
	if !a.isResult() || a.members.text("resultType") == inputRequired {
		return a
	}
	terms, _ := parseLenient([]byte(`{"ttlMs":0,"cacheScope":"private"}`))
	for _, m := range a.members {
		if name := string(m.name); name != "resultType" && terms.find(name).value == nil {
			terms = append(terms, m)
		}
	}
	a.members = terms
	return a
}
