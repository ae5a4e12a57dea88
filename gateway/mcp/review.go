package mcp

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway"
)

// The gate itself makes the call in which a person accepts changed tools.
const (
	ownAgent   = "airlock"
	acceptTool = "airlock/accept_tool_changes"
)

// A review is the request to accept one upstream's changes.
type review struct {
	asking sync.WaitGroup

	mu       sync.Mutex // guards the rest
	args     []byte     // of the latest request
	withdraw context.CancelFunc
	// unanswered says that it ended with no decision. It is made again when a changed tool is wanted.
	unanswered, wanted bool
	denied             bool
}

func (r *review) wait() { r.asking.Wait() }

func (r *review) concerns(call gateway.Call) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return bytes.Equal(r.args, call.Args)
}

// askAgain looks at the tools anew, and asks again if nobody answered, or even if somebody said no.
func (p *provider) askAgain(evenIfDenied bool) {
	r := &p.review
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unanswered || r.denied && evenIfDenied {
		r.wanted = true
	}
	if r.args != nil {
		p.listAgain() // another gate may have had them accepted
	}
}

// askToAccept keeps one request open for the changes, or none if there are none.
func (p *provider) askToAccept(changes []offered) {
	r, args := &p.review, acceptArgs(p.name, changes)
	r.mu.Lock()
	defer r.mu.Unlock()
	if bytes.Equal(args, r.args) && !r.wanted {
		return
	}
	if r.withdraw != nil {
		r.withdraw()
	}
	if r.args, r.unanswered, r.wanted, r.denied = args, false, false, false; args == nil {
		return
	}
	ctx, withdraw := context.WithCancel(p.running)
	r.withdraw = withdraw
	r.asking.Go(func() {
		command, err := p.gateway.config.Gate.Ask(ctx, gateway.Call{Agent: ownAgent, Tool: acceptTool, Args: args})
		if err == nil {
			err = command.Run(ctx, func(ctx context.Context, _ gateway.Call) error { return p.accept(ctx, changes) })
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if ctx.Err() == nil {
			r.denied = errors.Is(err, gateway.ErrDenied)
			r.unanswered = !r.denied
		}
	})
}

func acceptArgs(provider string, changes []offered) []byte {
	if changes == nil {
		return nil
	}
	var patch strings.Builder
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = provider + "/" + change.Name
		label := gateway.VisibleLine(names[i])
		patch.WriteString(udiff.Unified(label+" (pinned)", label+" (now)", change.text(), change.changed.text()))
	}
	args, _ := json.Marshal(struct {
		Description string `json:"description"`
		Patch       string `json:"patch"`
	}{"Changed: " + strings.Join(names, ", "), patch.String()})
	return args
}
