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
	// ValueSets holds lists of values, or blocks of "values" and "expose_values".
	ValueSets     map[string]any       `yaml:"value_sets"`
	ArgDimensions map[string]Dimension `yaml:"arg_dimensions"`
}

// A Profile is a set of rules that agents and other profiles can extend.
type Profile struct {
	Extends []string `yaml:"extends"`
	// Patterns holds tool-name patterns. With no Default, an unlisted tool is denied.
	Patterns `yaml:",inline"`
	// Exec holds patterns for the simple commands of exec/run.
	Exec  *Exec `yaml:"exec"`
	Paths Paths `yaml:"paths"`
	// ArgPolicy and CommandPolicy are keyed by tool, then by argument.
	ArgPolicy     map[string]map[string]OneOrMany[Constraint] `yaml:"arg_policy"`
	CommandPolicy map[string]map[string]Patterns              `yaml:"command_policy"`
	// ArgScope names the value sets that each of the Spec's ArgDimensions may take.
	ArgScope map[string]OneOrMany[string] `yaml:"arg_scope"`
	Rules    []Rule                       `yaml:"rules"`
	// ToolOverrides is keyed by the name of a tool, or of an alias.
	ToolOverrides map[string]Override `yaml:"tool_overrides"`
	HTTP          HTTP                `yaml:"http"`
	Limits        Limits              `yaml:"limits"`
}

// Exec holds the patterns for commands, and the settings of the built-in exec/run.
type Exec struct {
	Patterns         `yaml:",inline"`
	Env              map[string]string `yaml:"env"`
	DefaultTimeoutMs *int64            `yaml:"default_timeout_ms"`
}

// HTTP holds the settings of the built-in HTTP tools.
type HTTP struct {
	DomainAllowlist  []string `yaml:"domain_allowlist"`
	MaxResponseBytes *int64   `yaml:"max_response_bytes"`
	TimeoutMs        *int64   `yaml:"timeout_ms"`
}

// Limits bound the calls that the gate itself runs or relays. Zero is no limit.
type Limits struct {
	MaxConcurrentCalls *int64 `yaml:"max_concurrent_calls_per_agent"`
	CallTimeoutMs      *int64 `yaml:"call_execution_timeout_ms"`
}

// An Override changes how an agent sees a tool, or makes an alias.
type Override struct {
	Description       string `yaml:"description"`
	DescriptionAppend string `yaml:"description_append"`
	// AliasOf names the tool that runs when this name is called.
	AliasOf string                           `yaml:"alias_of"`
	Args    map[string]OneOrMany[Constraint] `yaml:"args"`
}

// Paths holds globs for the files that calls read and write.
type Paths struct {
	Read  *Patterns `yaml:"read"`
	Write *Patterns `yaml:"write"`
}

// A Constraint limits one argument. It has exactly one of the first seven fields.
type Constraint struct {
	Equals    any    `yaml:"equals"`
	Allow     []any  `yaml:"allow"`
	GlobAllow []any  `yaml:"glob_allow"`
	EachAllow []any  `yaml:"each_allow"`
	In        string `yaml:"in"`
	GlobIn    string `yaml:"glob_in"`
	EachIn    string `yaml:"each_in"`

	// Required set to false lets the argument be absent.
	Required *bool `yaml:"required"`
	// Label, or else ValueSet, names the allowed values in a denial.
	Label    string `yaml:"label"`
	ValueSet string `yaml:"value_set"`
	// ExposeValues set to false keeps the allowed values out of a denial.
	ExposeValues *bool `yaml:"expose_values"`
	// Path, such as "to[].address", replaces the argument's name.
	Path      string            `yaml:"path"`
	Normalize OneOrMany[string] `yaml:"normalize"`
}

// A Dimension is one idea, such as a repository, that tools name differently.
type Dimension struct {
	// Match is "in", which is the default, "glob_in" or "each_in".
	Match     string            `yaml:"match"`
	Normalize OneOrMany[string] `yaml:"normalize"`
	// Bindings maps a tool to the path of its argument.
	Bindings map[string]string `yaml:"bindings"`
}

// A Rule gives a verdict on the calls for which a CEL expression is true.
type Rule struct {
	Name string `yaml:"name"`
	// Tool holds the patterns of the tools it applies to. Empty means all.
	Tool    OneOrMany[string] `yaml:"tool"`
	When    string            `yaml:"when"`
	Verdict *gateway.Action   `yaml:"verdict"`
	Reason  string            `yaml:"reason"`
}

// OneOrMany is a list that the config may give as a single value.
type OneOrMany[T any] []T

// OneOrMany marks the type for the config loader.
func (OneOrMany[T]) OneOrMany() {}

// An Agent is one caller's rules and credential.
type Agent struct {
	Profile `yaml:",inline"`
	// These three say how long its MCP calls are held, which the policy does not read.
	ApprovalMode     string `yaml:"approval_mode"`
	SyncWaitMs       *int64 `yaml:"sync_wait_ms"`
	ExecuteOnApprove bool   `yaml:"execute_on_approve"`
	// InheritDefault set to false leaves out the Spec's DefaultProfile.
	InheritDefault *bool `yaml:"inherit_default"`
	// The policy does not read the rest.
	ExposeToolsAPI bool   `yaml:"expose_tools_api"`
	Token          string `yaml:"token"`
	TokenSHA256    string `yaml:"token_sha256"`
}

// Patterns sorts patterns by the verdict they give.
type Patterns struct {
	Allow []string `yaml:"allow"`
	Ask   []string `yaml:"ask"`
	Deny  []string `yaml:"deny"`
	// Default is the verdict when nothing matches. Nil inherits it.
	Default *gateway.Action `yaml:"default"`
}

func (l Patterns) byAction() [][]string {
	return [][]string{gateway.Deny: l.Deny, gateway.Ask: l.Ask, gateway.Allow: l.Allow}
}

// each calls add for every pattern, and says where in the Spec one fails.
func (l Patterns) each(at location, add func(gateway.Action, string) error) error {
	for action, patterns := range l.byAction() {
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
