package connect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/app/config"
)

// A provider is a server as airlock.yaml has it, with variables in place of its secrets.
type provider struct {
	Type    string            `yaml:"type"`
	Command string            `yaml:"command,omitempty"`
	Args    []string          `yaml:"args,omitempty,flow"`
	Env     map[string]string `yaml:"env,omitempty"`
	URL     string            `yaml:"url,omitempty"`
	Headers map[string]string `yaml:"headers,omitempty"`
	Agents  []string          `yaml:"agents,omitempty,flow"`
}

func (p provider) String() string {
	return strings.Join(append([]string{cmp.Or(p.URL, p.Command)}, p.Args...), " ")
}

// A server has what the clients' entries say that a provider can say too.
type server struct {
	Type        string            `json:"type"`
	Command     string            `json:"command"`
	Args        []string          `json:"args"`
	Env         map[string]string `json:"env"`
	URL         string            `json:"url"`
	HTTPURL     string            `json:"httpUrl"`
	Headers     map[string]string `json:"headers"`
	HTTPHeaders map[string]string `json:"http_headers"`
}

// isGate finds the entries that, once moved, could have the gate serve its own tools to itself.
func (s server) isGate() bool {
	return strings.TrimSuffix(filepath.Base(s.Command), ".exe") == relayName ||
		regexp.MustCompile(`/agents/[^/]+/(mcp|sse)($|\?)`).MatchString(cmp.Or(s.HTTPURL, s.URL))
}

var serverKeys = []string{"type", "command", "args", "env", "url", "httpUrl", "headers", "http_headers"}

// takenNames would give a server's tools the rules of a coding agent's own.
var takenNames = []string{"exec", "bash", "file", "notebook", "http", "agent", relayName}

// A translation turns one server into a provider. Its errors say why the server must stay.
type translation struct {
	client  MCPClient
	name    string
	secrets map[string]string
	err     error
}

func (m MCPClient) translate(name string, e entry) (provider, map[string]string, error) {
	var s server
	data, _ := json.Marshal(e)
	switch {
	case e == nil || json.Unmarshal(data, &s) != nil:
		return provider{}, nil, errors.New("its entry is not in the usual form")
	case slices.Contains(takenNames, strings.ToLower(name)) || !regexp.MustCompile(`^[\w.-]+$`).MatchString(name):
		return provider{}, nil, errors.New("a provider cannot have its name; rename it")
	case s.isGate():
		return provider{}, nil, errors.New("it is an Airlock gate itself")
	case m.restricts(name):
		return provider{}, nil, errors.New(m.Name + " has settings that restrict it by name, which would stop applying")
	}
	for _, key := range slices.Sorted(maps.Keys(e)) {
		switch setting := key + "=" + fmt.Sprint(e[key]); {
		case slices.Contains(serverKeys, key):
		case setting == "enabled=false" || setting == "disabled=true":
			return provider{}, nil, errors.New("it is switched off")
		case !strings.Contains(key, "timeout") && key != "description" && !slices.Contains([]string{"enabled=true", "disabled=false", "trust=false", "tools=[*]"}, setting):
			return provider{}, nil, fmt.Errorf("the gate has nothing like its setting %q", key)
		}
	}
	t := translation{client: m, name: name, secrets: map[string]string{}}
	translate := t.remote
	if s.Command != "" {
		translate = t.program
	}
	p, err := translate(s)
	return p, t.secrets, cmp.Or(t.err, err)
}

func (t *translation) program(s server) (provider, error) {
	p := provider{Type: "stdio", Command: t.text(s.Command), Env: t.hideAll(s.Env)}
	if !slices.Contains([]string{"", "stdio", "local"}, s.Type) || s.URL+s.HTTPURL != "" {
		return p, errors.New("its entry is not in the usual form")
	}
	if strings.ContainsAny(s.Command, `/\`) && !filepath.IsAbs(s.Command) && s.Command[0] != '$' {
		return p, errors.New("its command depends on the folder that it starts in")
	}
	var previous string
	for i, arg := range s.Args {
		_, isSet := s.Env[arg]
		switch {
		case isRelativePath(arg):
			return p, errors.New("an argument of its command depends on the folder that it starts in")
		case !isSet && passesVariableOn(previous, arg):
			return p, fmt.Errorf("it takes %s from the client's environment, which the gate does not pass on", arg)
		case t.mayBeSecret(previous, arg):
			p.Args = append(p.Args, t.hide(fmt.Sprint("ARG", i+1), arg))
		default:
			p.Args = append(p.Args, t.text(arg))
		}
		previous = arg
	}
	return p, nil
}

func isRelativePath(arg string) bool {
	return regexp.MustCompile(`(^|=)\.\.?($|[/\\])|^[\w-][\w./\\-]*\.([cm]?js|ts|py|rb|sh|jar|json|ya?ml|toml|db|sqlite3?)$|\$\(?(PWD|pwd)`).MatchString(arg)
}

// passesVariableOn finds the likes of `docker run -e NAME`.
func passesVariableOn(option, arg string) bool {
	return (option == "-e" || option == "--env") && regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`).MatchString(arg)
}

func (t *translation) remote(s server) (provider, error) {
	headers := s.Headers
	if headers == nil {
		headers = s.HTTPHeaders
	}
	written := cmp.Or(s.HTTPURL, s.URL)
	p := provider{Type: "http", URL: t.text(written), Headers: t.hideAll(headers)}
	if s.Type == "sse" || s.Type == "" && (t.client.urlIsSSE && s.HTTPURL == "" || strings.HasSuffix(written, "/sse")) {
		p.Type = "sse"
	}
	if !isPlainURL(written) {
		p.URL = t.hide("URL", written)
	}
	address, err := url.Parse(written)
	switch {
	case err != nil || address.Host == "" || !slices.Contains([]string{"", "http", "sse", "streamable-http"}, s.Type) || len(s.Env)+len(s.Args) > 0:
		return p, errors.New("its entry is not in the usual form")
	case s.Type == "" && t.client.urlIsSSE && s.HTTPURL == "" && !strings.HasSuffix(address.Path, "/sse"):
		return p, errors.New(`its entry does not say which transport it speaks; add "type": "http" or "sse"`)
	case !config.IsLoopback(address.Hostname()) && !regexp.MustCompile(`(?i)auth|key|token`).MatchString(strings.Join(slices.Collect(maps.Keys(headers)), " ")+address.RawQuery):
		return p, errors.New("it may rely on a sign-in that only " + t.client.Name + " has; to gate it, add it under providers, with oauth: true if it needs one")
	}
	return p, nil
}
