package mcp

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway/mcp/signin"
)

// An Upstream is an MCP server behind the gateway. It has a Command or a URL.
type Upstream struct {
	// Command is run, and talked to over stdio.
	Command string
	Args    []string
	// Env is added to the few variables that it inherits, such as PATH and HOME.
	Env map[string]string

	// URL speaks Streamable HTTP or, with SSE, the older transport of that name.
	URL     string
	SSE     bool
	Headers map[string]string
	// Account, if set, gets the bearer token.
	Account *signin.Account
	// Timeout limits each request. Zero leaves that to the client.
	Timeout time.Duration

	// NoPrefix serves its tools and prompts under their own names.
	NoPrefix bool
	// Instructions are told to the agents that can use it, before the server's own.
	Instructions          string
	IgnoreOwnInstructions bool
}

// secrets are the values that may hold its keys.
func (u Upstream) secrets() []string {
	secrets := slices.Collect(maps.Values(u.Env))
	for _, value := range u.Headers {
		secrets = append(secrets, strings.Fields(value)...)
	}
	if parsed, err := url.Parse(u.URL); err == nil {
		secrets = append(secrets, u.URL, parsed.RawQuery)
	}
	return secrets
}
