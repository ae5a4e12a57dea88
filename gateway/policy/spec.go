package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/gateway"
)

// A Spec is the policy as the config file spells it.
type Spec struct {
	Agents   map[string]Agent   `yaml:"agents"`
	Profiles map[string]Profile `yaml:"profiles"`
	// DefaultProfile goes in front of every agent's Extends.
	DefaultProfile string `yaml:"default_profile"`
}

// A Profile is a set of rules that agents and other profiles can extend.
type Profile struct {
	Extends []string `yaml:"extends"`
	// Patterns holds tool-name patterns. With no Default, an unlisted tool is denied.
	Patterns `yaml:",inline"`
}

// An Agent is one caller's rules and credential.
type Agent struct {
	Profile `yaml:",inline"`
	// InheritDefault set to false leaves out the Spec's DefaultProfile.
	InheritDefault *bool `yaml:"inherit_default"`
	// The policy does not read the credential.
	Token       string `yaml:"token"`
	TokenSHA256 string `yaml:"token_sha256"`
}

// Patterns sorts patterns by the verdict they give.
type Patterns struct {
	Allow []string `yaml:"allow"`
	Ask   []string `yaml:"ask"`
	Deny  []string `yaml:"deny"`
	// Default is the verdict when nothing matches. Nil inherits it.
	Default *gateway.Action `yaml:"default"`
}

// each calls add for every pattern, and says where in the Spec one fails.
func (l Patterns) each(at location, add func(gateway.Action, string) error) error {
	for action, patterns := range [][]string{gateway.Deny: l.Deny, gateway.Ask: l.Ask, gateway.Allow: l.Allow} {
		action := gateway.Action(action)
		for i, pattern := range patterns {
			if err := add(action, pattern); err != nil {
				return at.key(action.String()).index(i).errorf("%v", err)
			}
		}
	}
	return nil
}

// A SpecError is a mistake in a [Spec].
type SpecError struct {
	// Path leads to the YAML node, with list indexes in decimal.
	Path    []string
	Message string
}

func (e *SpecError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Message }

// A location is the path of a node in the Spec.
type location []string

func (l location) key(keys ...string) location { return slices.Concat(l, keys) }

func (l location) index(i int) location { return l.key(strconv.Itoa(i)) }

func (l location) errorf(format string, args ...any) error {
	return &SpecError{Path: l, Message: fmt.Sprintf(format, args...)}
}
