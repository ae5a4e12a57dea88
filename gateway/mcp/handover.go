package mcp

import (
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/gateway"
)

// handoverWindow leaves time for a client's own prompt between its hook and its call.
const handoverWindow = 2 * time.Minute

// HandOver takes an unspent command for one of the gateway's tools, so that a call
// which passes both a hook and the gateway is asked about once. The agent's next
// call to that tool with equal arguments runs the command, provided that their
// tool-use ids match where both have one. If none comes in time, it is discarded.
func (g *Gateway) HandOver(cmd *gateway.ApprovedCommand, toolUseID string) {
	g.handovers.add(&handover{command: cmd, toolUseID: toolUseID, change: g.changeOf(cmd.Call().Tool)})
}

// handedOver returns the command for call, or nil. A hook's call was judged by what
// the agent said of its own computer and folder, but this one runs here.
func (g *Gateway) handedOver(call gateway.Call, toolUseID string) *gateway.ApprovedCommand {
	switch handed := g.handovers.claim(call, toolUseID); {
	case handed == nil:
	case g.config.Gate.Judge(call).Action == gateway.Deny:
		handed.command.Discard("policy denies it at the MCP gateway")
	case !g.holdsHere(handed.command.Call()):
		handed.command.Discard("its paths lead elsewhere on the gate's machine")
	case g.changeOf(call.Tool) != "" && (g.changeOf(call.Tool) != handed.change || !approvedByHand(handed.command)):
		handed.command.Discard("the tool changed after its hook was answered")
	default:
		return handed.command
	}
	return nil
}

// holdsHere reports whether this machine's files add nothing to what was shown of a hook's call.
func (g *Gateway) holdsHere(hooked gateway.Call) bool {
	if hooked.Machine == nil {
		return true
	}
	shown := g.config.Gate.Judge(hooked)
	hooked.Machine = nil
	here := g.config.Gate.Judge(hooked)
	return here.Action >= shown.Action && shown.Shows(here)
}

func approvedByHand(command *gateway.ApprovedCommand) bool {
	_, approved := command.Approver()
	return approved
}

type handovers struct {
	mu      sync.Mutex
	waiting map[string][]*handover // by handoverKey, oldest first
	closed  bool
}

type handover struct {
	command   *gateway.ApprovedCommand
	toolUseID string
	change    string // of the tool, when it was handed over
	expiry    *time.Timer
}

// handoverKey leaves out the session and directory, which a hook knows and an MCP call need not.
func handoverKey(call gateway.Call) string {
	args, _ := CutReason(call.Args)
	return gateway.Call{Agent: call.Agent, Tool: call.Tool, Args: args}.Fingerprint()
}

func (h *handovers) add(added *handover) {
	command := added.command
	key := handoverKey(command.Call())
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		command.Discard(gateway.ErrClosed.Error())
		return
	}
	if h.waiting == nil {
		h.waiting = map[string][]*handover{}
	}
	h.waiting[key] = append(h.waiting[key], added)
	added.expiry = time.AfterFunc(handoverWindow, func() {
		if h.take(key, func(other *handover) bool { return other == added }) != nil {
			command.Discard("the agent never made the call")
		}
	})
}

// claim prefers a command with the very same tool-use id.
func (h *handovers) claim(call gateway.Call, toolUseID string) *handover {
	h.mu.Lock()
	none := len(h.waiting) == 0
	h.mu.Unlock()
	if none {
		return nil
	}
	key := handoverKey(call)
	if same := h.take(key, func(other *handover) bool { return other.toolUseID == toolUseID }); same != nil {
		return same
	}
	return h.take(key, func(other *handover) bool { return other.toolUseID == "" || toolUseID == "" })
}

func (h *handovers) take(key string, matches func(*handover) bool) *handover {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := slices.IndexFunc(h.waiting[key], matches)
	if i < 0 {
		return nil
	}
	taken := h.waiting[key][i]
	taken.expiry.Stop()
	if h.waiting[key] = slices.Delete(h.waiting[key], i, i+1); len(h.waiting[key]) == 0 {
		delete(h.waiting, key)
	}
	return taken
}

func (h *handovers) close() {
	h.mu.Lock()
	waiting := h.waiting
	h.waiting, h.closed = nil, true
	h.mu.Unlock()
	for _, same := range waiting {
		for _, left := range same {
			left.expiry.Stop()
			left.command.Discard(gateway.ErrClosed.Error())
		}
	}
}
