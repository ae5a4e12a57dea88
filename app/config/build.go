package config

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy"
	"github.com/airlock/airlock/gateway/token"
)

const maxTimeout = 365 * 24 * time.Hour

// wrong reports a mistake in the node that path leads to.
func wrong(path []string, format string, args ...any) error {
	return &policy.SpecError{Path: path, Message: fmt.Sprintf(format, args...)}
}

func at(path ...string) []string { return path }

// build checks what the file's types cannot, and fills in c.
func (f *file) build(c *Config, options policy.Options) (err error) {
	options.Protected = append(options.Protected, f.locateKeys(c.Path)...)
	for _, step := range []func(*Config) error{f.upstreams, f.tools, f.approvals, f.patience, f.channels, f.listeners, f.origins, f.credentials, f.redaction, f.retention, f.store, f.tailnet, f.webPush} {
		if err := step(c); err != nil {
			return err
		}
	}
	options.Owners = f.owners()
	c.Policy, err = policy.Compile(f.Spec, options)
	return err
}

func (f *file) approvals(c *Config) error {
	switch ms := f.Approvals.TimeoutMs; {
	case ms == nil:
		c.Timeout = gateway.DefaultTimeout
	case *ms == 0:
		c.Timeout = gateway.NoTimeout
	case *ms < 0 || *ms > maxTimeout.Milliseconds():
		return wrong(at("approvals", "timeout_ms"), "timeout_ms must be between 1 and a year: use 300000 for five minutes, or 0 for no limit")
	default:
		c.Timeout = time.Duration(*ms) * time.Millisecond
	}
	return nil
}

func (f *file) listeners(c *Config) error {
	dashboard, dashboardPath, err := f.dashboard()
	if err != nil {
		return err
	}
	management := f.Server.ManagementAPI
	if on(management.Enabled) && management.Host != "" && !IsLoopback(management.Host) && !management.InsecureRemoteBind {
		return wrong(at("server", "management_api", "host"),
			`approvers' tokens would cross the network unencrypted: use 127.0.0.1, or add "insecure_remote_bind: true" if a proxy or a private network protects the port`)
	}
	var taken []string
	for _, listener := range []struct {
		into    *string
		enabled bool
		address string
		path    []string
	}{
		{&c.Listeners.Agents, true, f.Server.orDefault(4111), at("server", "port")},
		{&c.Listeners.Dashboard, dashboard != "", dashboard, dashboardPath},
		{&c.Listeners.Management, on(management.Enabled), management.orDefault(4113), at("server", "management_api", "port")},
	} {
		if !listener.enabled {
			continue
		}
		host, port, _ := net.SplitHostPort(listener.address)
		if _, err := netip.ParseAddr(host); err != nil && !regexp.MustCompile(`^[\w.-]+$`).MatchString(host) {
			return wrong(append(listener.path[:len(listener.path)-1], "host"), "a host is a name or an address alone, such as 127.0.0.1 or ::1: the port has a key of its own")
		}
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return wrong(listener.path, "%s is not a port: use 1 to 65535, or 0 for any free one", port)
		}
		if port != "0" && slices.Contains(taken, port) {
			return wrong(listener.path, "two listeners have the port %s: give agents, the dashboard and the management API one each", port)
		}
		*listener.into, taken = listener.address, append(taken, port)
	}
	return nil
}

func (f *file) origins(c *Config) error {
	for i, origin := range f.Server.AllowedOrigins {
		u, err := url.Parse(strings.ToLower(strings.TrimSuffix(origin, "/")))
		if err != nil || u.Scheme == "" || u.Host == "" || u.Path != "" || strings.Contains(u.Host, "*") {
			return wrong(at("server", "allowed_origins", strconv.Itoa(i)), "%q is not an origin: write a scheme and a host, as in https://airlock.example.com", origin)
		}
		c.AllowedOrigins = append(c.AllowedOrigins, u.Scheme+"://"+u.Host)
	}
	return nil
}

func (f *file) credentials(c *Config) error {
	if !on(f.Server.AuthRequired) {
		return wrong(at("server", "auth_required"), `over TCP an agent always needs a token: remove this key, and use "airlock mcp" or "airlock token create --agent"`)
	}
	owners := map[string]string{}
	claim := func(hash string, path []string) error {
		if owner, shared := owners[hash]; shared {
			return wrong(path, "this is the same secret as %s: give each its own, so that one cannot act as the other", owner)
		}
		owners[hash] = strings.Join(path, ".")
		return nil
	}
	if secret := f.Server.APISecret; secret != "" {
		owners[token.Hash(secret)] = "server.api_secret"
		if !f.Server.RequireAgentTokens {
			c.SharedAgentHash = token.Hash(secret)
		}
	}
	if secret := f.Server.ManagementAPI.APISecret; secret != "" {
		if err := claim(token.Hash(secret), at("server", "management_api", "api_secret")); err != nil {
			return err
		}
		c.Tokens = append(c.Tokens, token.Token{ID: "config", Role: token.Admin, Name: "api_secret", Hash: token.Hash(secret), Short: len(secret) < token.ShortSecret})
	}
	for _, name := range slices.Sorted(maps.Keys(f.Agents)) {
		agent := f.Agents[name]
		hash, path := strings.ToLower(agent.TokenSHA256), at("agents", name, "token_sha256")
		switch {
		case agent.Token != "" && hash != "":
			return wrong(path, "an agent has either token or token_sha256: remove one")
		case agent.Token != "":
			hash, path = token.Hash(agent.Token), at("agents", name, "token")
		case hash == "":
			continue
		case !regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString(hash):
			return wrong(path, "token_sha256 must be 64 hex digits: printf %%s TOKEN | sha256sum")
		}
		if err := claim(hash, path); err != nil {
			return err
		}
		c.Tokens = append(c.Tokens, token.Token{ID: "config", Role: token.Agent, Name: name, Hash: hash})
	}
	return nil
}

func (f *file) redaction(c *Config) error {
	if f.Audit.RedactFields == nil {
		return nil
	}
	c.Redactor.Keys = []string{}
	for i, word := range f.Audit.RedactFields {
		if word == "" {
			return wrong(at("audit", "redact_fields", strconv.Itoa(i)), "an empty word would mask every argument: remove it")
		}
		if strings.ContainsAny(word, "*,") {
			return wrong(at("audit", "redact_fields", strconv.Itoa(i)), "%q would mask nothing: list plain words, one an item; any name that contains one is masked", word)
		}
		c.Redactor.Keys = append(c.Redactor.Keys, strings.ToLower(word))
	}
	return nil
}
