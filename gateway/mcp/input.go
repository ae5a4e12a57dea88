package mcp

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/airlock/airlock/gateway"
)

// An inputRequest is what an upstream wants of a client: a sample, a person's answer or its roots.
type inputRequest struct {
	Method string         `json:"method"`
	Params jsontext.Value `json:"params,omitzero"`
}

// ask judges an upstream's requests as calls of the agent's, and gets the client's results.
func (c *caller) ask(ctx context.Context, provider string, requests map[string]inputRequest) (map[string]jsontext.Value, error) {
	keys := slices.Sorted(maps.Keys(requests))
	for _, key := range keys {
		req := requests[key]
		if inputCapability(req.Method) == "" || !c.takes(req.Method) {
			return nil, fault(jsonrpc.CodeMethodNotFound, fmt.Sprintf("the agent's client does not take %.64q", req.Method))
		}
		command, err := c.gateway.config.Gate.Ask(ctx, c.callOf(policyName(provider, req.Method), req.Params), gateway.OnHold(c.hold))
		if c.reply.Load().release(); err != nil {
			return nil, err
		}
		approved, err := command.Release(ctx)
		if err != nil {
			return nil, err
		}
		requests[key] = inputRequest{req.Method, jsontext.Value(approved.Args)}
	}
	if c.flight != nil {
		return c.flight.ask(ctx, requests)
	}
	results := map[string]jsontext.Value{}
	for _, key := range keys {
		var err error
		if results[key], err = c.askOnStream(ctx, requests[key]); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// questions are the requests that clients with a session have yet to answer, as chan object by callKey.
type questions struct{ sync.Map }

// askOnStream sends a request among the events of the call that caused it.
func (c *caller) askOnStream(ctx context.Context, req inputRequest) (jsontext.Value, error) {
	id, responses := appendString(nil, "airlock-"+rand.Text()), make(chan object, 1)
	key := callKey{agent: c.agent, id: idKey(id)}
	c.gateway.questions.Store(key, responses)
	defer c.gateway.questions.Delete(key)
	c.reply.Load().send(slices.Concat(appendMember(appendEnvelope(nil, id), "method", req.Method), []byte(`"params":`), req.Params, []byte{'}'}))
	select {
	case <-ctx.Done():
		c.reply.Load().send(notification(methodCancelled, fmt.Appendf(nil, `{"requestId":%s}`, id)))
		return nil, ctx.Err()
	case response := <-responses:
		if result := response.find("result").value; kind(result) == '{' {
			return result, nil
		}
		refused := fault(jsonrpc.CodeInternalError, "the client gave no result")
		_ = json.Unmarshal(response.find("error").value, refused)
		return nil, refused
	}
}

// serveResponse ignores an answer to no question of this agent's.
func (g *Gateway) serveResponse(w http.ResponseWriter, agent string, response object) {
	if responses, ok := g.questions.LoadAndDelete(callKey{agent: agent, id: idKey(response.find("id").value)}); ok {
		responses.(chan object) <- response
	}
	w.WriteHeader(http.StatusAccepted)
}
