package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/airlock/airlock/gateway"
)

const (
	// inputWindow is how long a stateless client has to come back with input.
	inputWindow = 30 * time.Minute
	maxParked   = 1000
)

// A flight is a stateless client's request that may need its input. Such a client
// cannot be sent a request: it gets "input_required" and calls again. The flight
// spans those calls, so that they are one call to the upstream, the approver and the log.
type flight struct {
	caller    *caller
	first     object // the message that began it
	cancel    context.CancelFunc
	questions chan question
	held      chan *gateway.Held
	done      chan outcome
}

type question struct {
	requests map[string]inputRequest
	results  chan map[string]jsontext.Value
}

type outcome struct {
	answer answer
	err    error
}

func (f *flight) ask(ctx context.Context, requests map[string]inputRequest) (map[string]jsontext.Value, error) {
	q := question{requests, make(chan map[string]jsontext.Value, 1)}
	for questions := f.questions; ; questions = nil {
		select {
		case questions <- q:
		case results := <-q.results:
			return results, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (g *Gateway) fly(ctx context.Context, c *caller, message object, handle handler) (answer, error) {
	flying, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c.flight = &flight{caller: c, first: message, cancel: cancel, questions: make(chan question), held: make(chan *gateway.Held), done: make(chan outcome, 1)}
	go func() {
		answer, err := handle(g, flying, c, message.find("params").members)
		if held, ok := errors.AsType[*gateway.Held](err); ok {
			c.flight.held <- held
		} else {
			c.flight.land(answer, err)
		}
	}()
	return g.attend(ctx, c.flight)
}

func (f *flight) land(answer answer, err error) {
	f.done <- outcome{answer, err}
	f.cancel()
}

// attend returns the flight's outcome or its next question.
func (g *Gateway) attend(ctx context.Context, f *flight) (answer, error) {
	defer context.AfterFunc(ctx, f.cancel)()
	select {
	case out := <-f.done:
		return out.answer, out.err
	case held := <-f.held:
		rest := f.caller.deferred
		f.caller.deferred = func() (answer, error) {
			defer context.AfterFunc(ctx, f.cancel)()
			held.Wait()
			go func() { f.land(rest()) }()
			return g.attend(ctx, f)
		}
		return answer{}, nil
	case q := <-f.questions:
		state, err := g.parked.add(f, q)
		if err != nil {
			f.cancel()
			return answer{}, err
		}
		result, err := json.Marshal(map[string]any{"resultType": inputRequired, "inputRequests": q.requests, "requestState": state}, json.Deterministic(true))
		return newAnswer("result", result), err
	}
}

// resume goes on with the flight that a client's requestState names. An upstream's
// own never leaves the gateway, since it could stand for arguments that were not judged.
func (g *Gateway) resume(ctx context.Context, c *caller, message object) (answer, error) {
	params := message.find("params").members
	var results map[string]jsontext.Value
	if given := params.find("inputResponses").value; given != nil && json.Unmarshal(given, &results) != nil {
		return answer{}, fault(jsonrpc.CodeInvalidParams, "inputResponses must be an object")
	}
	stop := g.parked.take(params.text("requestState"), identityOf(c.agent, message))
	if stop == nil {
		return answer{}, fault(jsonrpc.CodeInvalidParams, "this requestState is not for this call, or has been used or has expired: make the call again without it")
	}
	stop.flight.caller.reply.Store(c.reply.Load())
	stop.question.results <- results
	return g.attend(ctx, stop.flight)
}

func identityOf(agent string, message object) string {
	args, _ := argumentsOf(message.find("params").members)
	return gateway.Call{Agent: agent, Tool: message.text("method") + " " + subjectOf(message), Args: args}.Fingerprint()
}

// parked are the flights that wait for their clients to call again.
type parked struct {
	mu      sync.Mutex
	byState map[string]*stopover
}

type stopover struct {
	flight   *flight
	question question
	identity string
	expiry   *time.Timer
}

func (p *parked) add(f *flight, q question) (state string, err error) {
	state, stop := rand.Text(), &stopover{flight: f, question: q, identity: identityOf(f.caller.agent, f.first)}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.byState) == maxParked {
		return "", errors.New("too many calls are waiting for a client's input")
	} else if p.byState == nil {
		p.byState = map[string]*stopover{}
	}
	p.byState[state] = stop
	stop.expiry = time.AfterFunc(inputWindow, func() {
		if p.take(state, stop.identity) != nil {
			f.cancel()
		}
	})
	return state, nil
}

func (p *parked) take(state, identity string) *stopover {
	p.mu.Lock()
	defer p.mu.Unlock()
	stop := p.byState[state]
	if stop == nil || stop.identity != identity {
		return nil
	}
	stop.expiry.Stop()
	delete(p.byState, state)
	return stop
}

func (p *parked) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, stop := range p.byState {
		stop.expiry.Stop()
		stop.flight.cancel()
	}
	clear(p.byState)
}
