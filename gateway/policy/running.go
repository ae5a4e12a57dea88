package policy

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway"
)

// Settings are how the gate runs one agent's calls, merged from its profiles.
// They have no part in a verdict. Treat them as read-only.
type Settings struct {
	ExecEnv     map[string]string
	ExecTimeout time.Duration

	// Domains is empty if any will do.
	Domains          []string
	MaxResponseBytes int64
	HTTPTimeout      time.Duration

	// Limits has nil for what the agent leaves to the whole gate's limits.
	Limits Limits
}

const (
	defaultToolTimeout   = 30 * time.Second
	defaultResponseBytes = 1 << 20
	maxMilliseconds      = int64(365 * 24 * time.Hour / time.Millisecond)
)

// shellVariables would make bash do other than what was judged.
var shellVariables = []string{"HOME", "PWD", "OLDPWD", "CDPATH", "ENV", "IFS", "GLOBIGNORE", "SHELLOPTS", "BASHOPTS", "POSIXLY_CORRECT", "POSIX_PEDANTIC"}

// Settings returns an agent's settings. Those of an unknown agent are zero.
func (p *Policy) Settings(agent string) Settings {
	if rules := p.agents[agent]; rules != nil {
		return rules.settings
	}
	return Settings{}
}

func compileSettings(layers []layer) (Settings, error) {
	s := Settings{ExecEnv: map[string]string{}, ExecTimeout: defaultToolTimeout, HTTPTimeout: defaultToolTimeout, MaxResponseBytes: defaultResponseBytes}
	for _, l := range layers {
		exec := cmp.Or(l.Exec, new(Exec))
		if err := cmp.Or(
			checkVariables(exec.Env, l.at.key("exec", "env")),
			inRange(exec.DefaultTimeoutMs, 1, maxMilliseconds, l.at.key("exec", "default_timeout_ms")),
			inRange(l.HTTP.TimeoutMs, 1, maxMilliseconds, l.at.key("http", "timeout_ms")),
			inRange(l.HTTP.MaxResponseBytes, 1, gateway.MaxCallBytes, l.at.key("http", "max_response_bytes")),
			checkDomains(l.HTTP.DomainAllowlist, l.at.key("http", "domain_allowlist")),
			l.Limits.Check(l.at.key("limits")...),
		); err != nil {
			return s, err
		}
		maps.Copy(s.ExecEnv, exec.Env)
		s.ExecTimeout, s.HTTPTimeout = milliseconds(exec.DefaultTimeoutMs, s.ExecTimeout), milliseconds(l.HTTP.TimeoutMs, s.HTTPTimeout)
		s.Domains = append(s.Domains, l.HTTP.DomainAllowlist...)
		s.MaxResponseBytes = *cmp.Or(l.HTTP.MaxResponseBytes, new(s.MaxResponseBytes))
		s.Limits = l.Limits.Or(s.Limits)
	}
	return s, nil
}

func checkVariables(env map[string]string, at location) error {
	for _, name := range sortedKeys(env) {
		if name == "" || strings.Contains(name, "=") || strings.Contains(name+env[name], "\x00") {
			return at.key(name).errorf("%q cannot be a variable: write NAME: value", name)
		}
		if slices.Contains(shellVariables, name) || strings.HasPrefix(name, "BASH_") {
			return at.key(name).errorf("%s would make the shell read a command differently from the policy that judged it: remove it", name)
		}
	}
	return nil
}

func checkDomains(domains []string, at location) error {
	for i, domain := range domains {
		if err := CheckHost(domain); err != nil {
			return at.index(i).errorf("%v", err)
		}
	}
	return nil
}

// CheckHost says why text is not a host, with or without "*." in front.
func CheckHost(text string) error {
	host := strings.TrimPrefix(text, "*.")
	isIPv6 := strings.Count(host, ":") > 1 && strings.Trim(host, "0123456789abcdefABCDEF:.") == ""
	if host == "" || host[0] == '.' || !isIPv6 && strings.Trim(strings.ToLower(host), "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return errors.New(strconv.Quote(text) + " is not a host: write example.com or *.example.com in ASCII, with no scheme, port or path")
	}
	return nil
}

func inRange(value *int64, least, most int64, at location) error {
	if value != nil && (*value < least || *value > most) {
		return at.errorf("%s must be from %d to %d", at[len(at)-1], least, most)
	}
	return nil
}

func milliseconds(value *int64, otherwise time.Duration) time.Duration {
	if value == nil {
		return otherwise
	}
	return time.Duration(*value) * time.Millisecond
}

// Check returns a [*SpecError] for a limit that is out of range. path leads to the block.
func (l Limits) Check(path ...string) error {
	return cmp.Or(
		inRange(l.MaxConcurrentCalls, 0, 1_000_000, location(path).key("max_concurrent_calls_per_agent")),
		inRange(l.CallTimeoutMs, 0, maxMilliseconds, location(path).key("call_execution_timeout_ms")),
	)
}

// Or fills in what l leaves unset.
func (l Limits) Or(other Limits) Limits {
	return Limits{cmp.Or(l.MaxConcurrentCalls, other.MaxConcurrentCalls), cmp.Or(l.CallTimeoutMs, other.CallTimeoutMs)}
}
