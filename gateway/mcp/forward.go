package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/internal/wait"
)

const (
	inputRequired = "input_required"
	// maxRounds bounds how often one call goes back to its upstream with input.
	maxRounds = 32
)

// forward sends a judged call upstream, and sees it through to its answer.
func (g *Gateway) forward(ctx context.Context, link *link, call gateway.Call, req request) (answer, error) {
	params, change := req.params, g.changeOf(call.Tool)
	for range maxRounds {
		if req.caller.logLevel != "" {
			link.wantLogs(ctx)
		}
		result, err := link.request(ctx, req)
		switch {
		case errors.Is(err, errSessionGone):
			link, err = g.connect(ctx, link.name)
		case err != nil || result.members.text("resultType") != inputRequired:
			return result, err
		default:
			var input []byte
			input, err = req.caller.inputFor(ctx, link.name, result.members)
			req.params = slices.Concat(withoutInput(params), input)
		}
		if err != nil {
			return answer{}, err
		}
		if g.config.Gate.Judge(call).Action == gateway.Deny || g.changeOf(call.Tool) != change {
			return answer{}, fmt.Errorf("%w: the policy or the tool changed before the call was complete", gateway.ErrBlocked)
		}
	}
	return answer{}, fmt.Errorf("upstream %q had not completed the call after %d rounds", link.name, maxRounds)
}

// inputFor returns the members of params that give a stateless upstream what it asked for.
func (c *caller) inputFor(ctx context.Context, provider string, result object) ([]byte, error) {
	var requests map[string]inputRequest
	if asked := result.find("inputRequests").value; asked != nil && json.Unmarshal(asked, &requests) != nil {
		return nil, fmt.Errorf("upstream %q asked for input in a way that cannot be read", provider)
	}
	if len(requests) == 0 {
		wait.Sleep(ctx, firstBackoff) // it is only busy
	}
	results, err := c.ask(ctx, provider, requests)
	if err != nil {
		return nil, fmt.Errorf("upstream %q needs input to go on: %s", provider, err.Error())
	}
	encoded, err := json.Marshal(results)
	input := slices.Concat([]byte(`"inputResponses":`), encoded, []byte{','})
	if state := result.text("requestState"); state != "" {
		input = appendMember(input, "requestState", state)
	}
	return input, err
}

func withoutInput(params []byte) []byte {
	fields, _ := parseLenient(closeObject(slices.Concat([]byte{'{'}, params)))
	return fields.appendMembers(nil, "inputResponses")
}

// changeOf is empty unless name is a tool that differs from its pin.
func (g *Gateway) changeOf(name string) string {
	if t := g.catalog.Load().byName[name]; t != nil {
		return t.change
	}
	return ""
}

// unjudged are the members of params that are not part of what is asked for.
var unjudged = []string{"_meta", "inputResponses", "requestState"}

func splitParams(params []byte) (judged []byte, all object) {
	message, _ := parseLenient(slices.Concat([]byte(`{"params":`), params, []byte{'}'}))
	all = message.find("params").members
	return closeObject(all.appendMembers([]byte{'{'}, unjudged...)), all
}

// relay has the gate judge a request other than a tool's, with its params as the arguments, and sends it on.
func (g *Gateway) relay(ctx context.Context, c *caller, p *provider, method string, params []byte) (result answer, err error) {
	judged, all := splitParams(params)
	err = g.judged(ctx, c, p, method, judged, func(ctx context.Context, link *link, approved gateway.Call) (err error) {
		fields, _ := parseLenient(approved.Args)
		req := request{method: method, params: fields.appendMembers(nil, unjudged...), meta: all.find("_meta").members, caller: c}
		if input := all.find("inputResponses"); input.value != nil {
			req.params = object{input}.appendMembers(req.params)
		}
		req.subject = subjectIn(method, fields)
		if result, err = g.forward(ctx, link, approved, req); err != nil {
			return err
		}
		if err = result.err(); gateway.DecisionOf(ctx).Args != nil {
			result = result.withNote(method, editNote(approved), false)
		}
		return err
	})
	if result.value == nil {
		return result, err
	}
	return result, nil
}

func (g *Gateway) judged(ctx context.Context, c *caller, p *provider, method string, args []byte, run func(context.Context, *link, gateway.Call) error) error {
	command, err := g.config.Gate.Ask(ctx, c.callOf(policyName(p.name, method), args), gateway.OnHold(c.hold))
	if c.reply.Load().release(); err != nil {
		return err
	}
	link, err := g.connect(ctx, p.name)
	if err != nil {
		command.Discard(err.Error())
		return err
	}
	return command.Run(ctx, func(ctx context.Context, approved gateway.Call) error { return run(ctx, link, approved) })
}
