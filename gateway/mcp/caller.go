package mcp

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/gateway"
)

// An owner is who a request belongs to, as closely as the gateway can tell.
type owner struct {
	agent, client, session, project string
}

// A caller is the client's end of one request.
type caller struct {
	owner
	gateway   *Gateway
	stateless bool
	// capabilities is the JSON object that the client declared, or nil.
	capabilities []byte
	logLevel     string      // empty if the client has set none
	mirrored     http.Header // nil unless its headers have to repeat some arguments
	// reply is replaced each time that a stateless client comes back with input.
	reply  atomic.Pointer[reply]
	flight *flight // nil unless it may have to
	// mayDefer lets a held call return at once, with the rest of it in deferred.
	mayDefer bool
	deferred func() (answer, error)
}

func (g *Gateway) newCaller(r *http.Request, agent string, message object) *caller {
	meta := metaOf(message)
	c := &caller{owner: owner{agent, clientOf(r), sessionOf(r, meta), projectOf(r)}, gateway: g, stateless: isStateless(r)}
	if !c.stateless {
		_, declared, _ := strings.Cut(headerOf(r, clientHeader), ".")
		c.capabilities, _ = base64.RawURLEncoding.DecodeString(declared)
		c.logLevel = g.watchers.logLevel(clientKey{agent, c.client})
		return c
	}
	c.capabilities, c.logLevel = meta.find(sdk.MetaKeyClientCapabilities).value, meta.text(metaLogLevel)
	if headerOf(r, relayHeader) == "" {
		c.mirrored = r.Header
	}
	return c
}

func isStateless(r *http.Request) bool { return headerOf(r, revisionHeader) >= statelessRevision }

// maxDeclaredBytes is room for the capabilities in a session id.
const maxDeclaredBytes = 512

// newSessionID holds what the client can be asked for, so that the gateway need not.
func newSessionID(r *http.Request, initialize object) string {
	id := cmp.Or(headerOf(r, relayHeader), rand.Text())
	if declared := inputCapabilities(initialize.find("params").members.find("capabilities").value); len(declared) <= maxDeclaredBytes {
		id += "." + base64.RawURLEncoding.EncodeToString(declared)
	}
	return id
}

// clientOf is empty for a client that cannot be told from the agent's others.
func clientOf(r *http.Request) string {
	id, _, _ := strings.Cut(cmp.Or(headerOf(r, relayHeader), headerOf(r, clientHeader)), ".")
	return id[:min(len(id), maxSessionLength)]
}

func inputCapabilities(declared []byte) []byte {
	fields, _ := parseLenient(declared)
	fields = slices.DeleteFunc(fields, func(m member) bool {
		return !slices.Contains([]string{"sampling", "elicitation", "roots"}, string(m.name))
	})
	return closeObject(fields.appendMembers([]byte{'{'}))
}

// declared is what a stateless upstream is told that the client can do.
func (c *caller) declared() []byte {
	switch {
	case c == nil:
		return []byte("{}")
	case c.stateless:
		return c.capabilities
	}
	return inputCapabilities(c.capabilities)
}

func (c *caller) takesInput() bool { return len(inputCapabilities(c.capabilities)) > len("{}") }

func (c *caller) takes(method string) bool {
	fields, _ := parseLenient(c.capabilities)
	return kind(fields.find(inputCapability(method)).value) == '{'
}

func (c *caller) callOf(tool string, args []byte) gateway.Call {
	return gateway.Call{Agent: c.agent, Tool: tool, Args: args, Session: c.session, Project: c.project}
}

func (c *caller) hold(id string) { c.reply.Load().hold(id) }

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// notify relays an upstream's progress or log message.
func (c *caller) notify(provider string, notice object) {
	params := notice.find("params")
	if notice.text("method") == methodProgress {
		c.reply.Load().progress(params.members)
		return
	}
	loudEnough := slices.Index(logLevels, params.members.text("level")) >= slices.Index(logLevels, cmp.Or(c.logLevel, "info"))
	if loudEnough && params.members != nil && (c.logLevel != "" || !c.stateless) && c.gateway.lists(c.agent, policyName(provider, methodLog)) {
		c.reply.Load().send(notification(methodLog, params.value))
	}
}

func notification(method string, params []byte) []byte {
	return slices.Concat(appendMember([]byte(`{"jsonrpc":"2.0",`), "method", method), []byte(`"params":`), params, []byte{'}'})
}
