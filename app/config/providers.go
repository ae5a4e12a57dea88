package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/airlock/airlock/gateway/builtin"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/gateway/mcp/signin"
)

// defaultCallbackPort is for a client that was registered beforehand, with a fixed address to come back to.
const defaultCallbackPort = 18432

// A provider is an MCP server behind the gate.
type provider struct {
	Type                 providerType `yaml:"type"`
	Enabled              *bool        `yaml:"enabled"`
	Agents               []string     `yaml:"agents"`
	Prefix               *bool        `yaml:"prefix"`
	Instructions         string       `yaml:"instructions"`
	UpstreamInstructions string       `yaml:"upstream_instructions"`
	RequestTimeoutMs     int64        `yaml:"request_timeout_ms"`
	program              `yaml:",inline"`
	remote               `yaml:",inline"`
}

type program struct {
	Command string            `yaml:"command"`
	Args    []string          `yaml:"args"`
	Env     map[string]string `yaml:"env"`
}

type remote struct {
	URL               string            `yaml:"url"`
	Headers           map[string]string `yaml:"headers"`
	OAuth             bool              `yaml:"oauth"`
	OAuthCallbackPort int               `yaml:"oauth_callback_port"`
	OAuthCallbackURL  string            `yaml:"oauth_callback_url"`
	ClientID          string            `yaml:"client_id"`
	ClientSecret      string            `yaml:"client_secret"`
	ClientCredentials *struct {
		TokenURL     string `yaml:"token_url"`
		ClientID     string `yaml:"client_id"`
		ClientSecret string `yaml:"client_secret"`
		Scope        string `yaml:"scope"`
	} `yaml:"client_credentials"`
}

type providerType string

func (t *providerType) UnmarshalText(text []byte) error {
	if *t = providerType(text); !slices.Contains(t.choices(), string(text)) {
		return fmt.Errorf("the provider type %q is not supported: use stdio, http, sse or builtin", text)
	}
	return nil
}

func (providerType) choices() []string { return []string{"stdio", "http", "sse", builtinType} }

func (f *file) upstreams(c *Config) error {
	c.Upstreams = map[string]mcp.Upstream{}
	var unprefixed string
	for _, name := range slices.Sorted(maps.Keys(f.Providers)) {
		p := f.Providers[name]
		upstream, err := p.upstream(name)
		switch {
		case err != nil:
			return err
		case !on(p.Enabled):
			continue
		case p.Type == builtinType && name == builtin.ExecProvider && runtime.GOOS == "windows":
			return wrong(at("providers", name), "the built-in exec needs a Unix shell, so it does not work on Windows: remove it, or run the gate in WSL")
		case p.Type == builtinType:
			c.Builtins = append(c.Builtins, name)
			continue
		case upstream.NoPrefix && unprefixed != "":
			return wrong(at("providers", name, "prefix"), "only one provider can go without a prefix, and %q already does", unprefixed)
		case upstream.NoPrefix:
			unprefixed = name
		}
		c.Upstreams[name] = upstream
	}
	return nil
}

func (p provider) upstream(name string) (upstream mcp.Upstream, err error) {
	upstream = mcp.Upstream{
		Command: p.Command, Args: p.Args, Env: p.Env, URL: p.URL, SSE: p.Type == "sse", Headers: p.Headers,
		Timeout: time.Duration(p.RequestTimeoutMs) * time.Millisecond, NoPrefix: !on(p.Prefix),
		Instructions: p.Instructions, IgnoreOwnInstructions: p.UpstreamInstructions == "ignore",
	}
	switch {
	case name == "" || strings.ContainsAny(name, "/* \t"):
		err = wrong(at("providers", name), "a provider's name starts the names of its tools, so it cannot have a slash, a star or a space")
	case p.Type == builtinType:
		err = p.checkBuiltin(name)
	case p.Type == "":
		err = wrong(at("providers", name), `the provider %q has no type: add "type: stdio" for a command, or "type: http" for a url`, name)
	case !slices.Contains([]string{"", "include", "ignore"}, p.UpstreamInstructions):
		err = wrong(at("providers", name, "upstream_instructions"), "upstream_instructions must be include or ignore")
	case p.RequestTimeoutMs < 0 || p.RequestTimeoutMs > maxTimeout.Milliseconds():
		err = wrong(at("providers", name, "request_timeout_ms"), "request_timeout_ms must be between 1 and a year, or 0 for no limit")
	case p.Type == "stdio" && !reflect.ValueOf(p.remote).IsZero():
		err = wrong(at("providers", name, "type"), `a stdio provider has no url, headers or sign-in: remove them, or use "type: http"`)
	case p.Type == "stdio" && p.Command == "":
		err = wrong(at("providers", name), `the provider %q has no command: add the program that starts it, such as "command: npx"`, name)
	case p.Type == "stdio":
	case !reflect.ValueOf(p.program).IsZero():
		err = wrong(at("providers", name, "type"), `an %s provider has no command, args or env: remove them, or use "type: stdio"`, p.Type)
	default:
		if err = p.check(name); err == nil {
			upstream.Account, err = p.account(name)
		}
	}
	return upstream, err
}

func (r remote) check(name string) error {
	if !isWebAddress(r.URL) {
		return wrong(at("providers", name, "url"), `the provider %q needs a url that starts with https:// or http://`, name)
	}
	for _, header := range slices.Sorted(maps.Keys(r.Headers)) {
		if !httpguts.ValidHeaderFieldName(header) || !httpguts.ValidHeaderFieldValue(r.Headers[header]) {
			return wrong(at("providers", name, "headers", header), "a header's name is one word, and its value one line")
		}
	}
	return nil
}

func (r remote) account(name string) (*signin.Account, error) {
	switch credentials := r.ClientCredentials; {
	case r.OAuth && credentials != nil:
		return nil, wrong(at("providers", name, "client_credentials"), "oauth has a person sign in, and client_credentials does without: keep one of the two")
	case !r.OAuth && (r.ClientID+r.ClientSecret+r.OAuthCallbackURL != "" || r.OAuthCallbackPort != 0):
		return nil, wrong(at("providers", name), `client_id, client_secret and the oauth_callback keys are for a person's sign-in: add "oauth: true", or remove them`)
	case r.OAuthCallbackPort < 0 || r.OAuthCallbackPort > 65535:
		return nil, wrong(at("providers", name, "oauth_callback_port"), "%d is not a port: use 1 to 65535", r.OAuthCallbackPort)
	case r.OAuthCallbackURL != "" && !isWebAddress(r.OAuthCallbackURL):
		return nil, wrong(at("providers", name, "oauth_callback_url"), "oauth_callback_url must start with https:// or http://")
	case r.ClientSecret != "" && r.ClientID == "":
		return nil, wrong(at("providers", name, "client_secret"), "a client_secret needs its client_id")
	case r.OAuth:
		account := &signin.Account{ClientID: r.ClientID, ClientSecret: r.ClientSecret, CallbackPort: r.OAuthCallbackPort, CallbackURL: r.OAuthCallbackURL}
		if r.ClientID != "" || r.OAuthCallbackURL != "" {
			account.CallbackPort = cmp.Or(r.OAuthCallbackPort, defaultCallbackPort)
		}
		return account, nil
	case credentials == nil:
		return nil, nil
	case !isWebAddress(credentials.TokenURL) || credentials.ClientID == "" || credentials.ClientSecret == "":
		return nil, wrong(at("providers", name, "client_credentials"), "client_credentials needs a token_url that starts with https:// or http://, a client_id and a client_secret")
	default:
		return &signin.Account{TokenURL: credentials.TokenURL, ClientID: credentials.ClientID, ClientSecret: credentials.ClientSecret, Scope: credentials.Scope}, nil
	}
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}
