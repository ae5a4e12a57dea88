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
	g.handovers.add(cmd, toolUseID)
}

// handedOver returns the command for call, or nil. A hook's call was judged by what
// the agent said of its own computer and folder, but this one runs here.
func (g *Gateway) handedOver(call gateway.Call, toolUseID string) *gateway.ApprovedCommand {
	command := g.handovers.claim(call, toolUseID)
	if command != nil && g.config.Gate.Judge(call).Action == gateway.Deny {
		command.Discard("policy denies it at the MCP gateway")
		return nil
	}
	return command
}

type handovers struct {
	mu      sync.Mutex
	waiting map[string][]*handover // by handoverKey, oldest first
	closed  bool
}

type handover struct {
	command   *gateway.ApprovedCommand
	toolUseID string
	expiry    *time.Timer
}

// handoverKey leaves out the session and directory, which a hook knows and an MCP call need not.
func handoverKey(call gateway.Call) string {
	args, _ := CutReason(call.Args)
	return gateway.Call{Agent: call.Agent, Tool: call.Tool, Args: args}.Fingerprint()
}

func (h *handovers) add(command *gateway.ApprovedCommand, toolUseID string) {
	key, added := handoverKey(command.Call()), &handover{command: command, toolUseID: toolUseID}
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
func (h *handovers) claim(call gateway.Call, toolUseID string) *gateway.ApprovedCommand {
	h.mu.Lock()
	none := len(h.waiting) == 0
	h.mu.Unlock()
	if none {
		return nil
	}
	key := handoverKey(call)
	if command := h.take(key, func(other *handover) bool { return other.toolUseID == toolUseID }); command != nil {
		return command
	}
	return h.take(key, func(other *handover) bool { return other.toolUseID == "" || toolUseID == "" })
}

func (h *handovers) take(key string, matches func(*handover) bool) *gateway.ApprovedCommand {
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
	return taken.command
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
