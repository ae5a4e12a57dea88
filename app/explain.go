package app

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/policy"
)

type explainer struct {
	policy           *policy.Policy
	agent, tool, cwd string
	asJSON, replay   bool
}

func explainCommand() *cobra.Command {
	var e explainer
	cmd := &cobra.Command{
		Use:   "explain [COMMAND | --tool TOOL ARGUMENTS]",
		Short: "Show what the policy would do with a call, and why",
		Long:  "Show what the policy would do with a call, and why. Nothing is run, no gate is needed, and grants are not applied.",
		Example: `  airlock explain 'git add -A && git push'
  airlock explain --agent codex --tool file/read '{"path": ".env"}'
  airlock explain --agent codex --json < calls.jsonl
  airlock explain --replay --config new.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			e.policy = loaded.Policy
			return e.run(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // the options after a command's name are its own
	flags.StringVar(&e.agent, "agent", "", "the agent that makes the call (default: the first in alphabetical order)")
	flags.StringVar(&e.tool, "tool", "", "explain a call of this `tool`, with its arguments as JSON")
	flags.StringVar(&e.cwd, "cwd", "", "the project `folder` (default: the current one)")
	flags.BoolVar(&e.asJSON, "json", false, `for each line {"tool","args","cwd"} of stdin, print a line {"verdict","rule","reason"}`)
	flags.BoolVar(&e.replay, "replay", false, "list the logged calls that this config judges differently")
	return cmd
}

func (e *explainer) run(cmd *cobra.Command, args []string) error {
	agents := e.policy.Agents()
	switch {
	case e.replay && (len(args) > 0 || e.tool != ""):
		return errors.New("--replay reads the audit log, and takes no call")
	case e.replay:
		return withLog(cmd, func(store gateway.Store) error { return e.replayLog(cmd, store) })
	case len(agents) == 0:
		return errors.New("the config has no agents, so every call is denied")
	}
	e.agent = cmp.Or(e.agent, agents[0])
	var err error
	if e.cwd, err = filepath.Abs(e.cwd); err != nil {
		return err
	}
	if e.asJSON && len(args) == 0 && e.tool == "" {
		return e.explainLines(cmd.InOrStdin(), cmd.OutOrStdout())
	}
	if !slices.Contains(agents, e.agent) {
		return fmt.Errorf("the config has no agent %q: use one of %s", e.agent, strings.Join(agents, ", "))
	}
	call, err := e.callOf(args)
	if err != nil {
		return err
	}
	verdict := e.policy.Judge(call)
	if e.asJSON {
		return printJSON(cmd.OutOrStdout(), briefVerdict(verdict))
	}
	describeVerdict(cmd, call, verdict)
	return nil
}

// callOf makes a call from the command line's words.
func (e *explainer) callOf(words []string) (gateway.Call, error) {
	text := strings.Join(words, " ")
	if e.tool != "" {
		return e.call(e.tool, []byte(text), "")
	}
	if len(words) == 0 {
		return gateway.Call{}, errors.New(`give a command in quotes, as in: airlock explain 'git push'`)
	}
	if len(words) > 1 && slices.ContainsFunc(words, func(w string) bool { return strings.ContainsAny(w, " \t\n'\"\\$`|&;<>()") }) {
		return gateway.Call{}, errors.New("put the whole command in one pair of quotes, after any flags, so that its own quoting is kept")
	}
	args, err := json.Marshal(map[string]string{"command": text})
	if err != nil {
		return gateway.Call{}, err
	}
	return e.call("exec/run", args, "")
}

func (e *explainer) call(tool string, args []byte, cwd string) (gateway.Call, error) {
	project, err := filepath.Abs(cmp.Or(cwd, e.cwd))
	call := gateway.Call{Agent: e.agent, Tool: tool, Args: args, Dir: project, Project: project}
	return call, cmp.Or(err, call.Check())
}

func briefVerdict(verdict gateway.Verdict) gateway.Verdict {
	verdict.Causes = nil
	return verdict
}

// explainLines answers each line as soon as it is read. A bad line is denied, as its call would be.
func (e *explainer) explainLines(in io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, 2*gateway.MaxCallBytes)
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		verdict, err := e.judgeLine(lines.Bytes())
		if err != nil {
			verdict = gateway.Verdict{Rule: gateway.RuleBadCall, Reason: err.Error()}
		}
		if err := printJSON(out, briefVerdict(verdict)); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is far over the limit of %d MiB for a call", gateway.MaxCallBytes>>20)
	}
	return lines.Err()
}

func (e *explainer) judgeLine(line []byte) (gateway.Verdict, error) {
	var given struct {
		Tool string         `json:"tool"`
		Args jsontext.Value `json:"args"`
		Cwd  string         `json:"cwd"`
	}
	if err := json.Unmarshal(line, &given); err != nil {
		return gateway.Verdict{}, fmt.Errorf(`a line must be JSON like {"tool":"exec/run","args":{"command":"ls"},"cwd":"/project"}: %.200s`, err.Error())
	}
	call, err := e.call(given.Tool, given.Args, given.Cwd)
	if err != nil {
		return gateway.Verdict{}, err
	}
	return e.policy.Judge(call), nil
}

func describeVerdict(cmd *cobra.Command, call gateway.Call, verdict gateway.Verdict) {
	say(cmd, "%s, for %s in %s", verdict.Action, call.Agent, call.Project)
	causes := verdict.Causes
	if causes == nil {
		causes = []gateway.Cause{{Rule: verdict.Rule, Reason: verdict.Reason}}
	}
	for _, cause := range causes {
		say(cmd, "")
		if part := cmp.Or(cause.Part, cause.Arg); part != "" {
			say(cmd, "  part   %.200s", part)
		}
		say(cmd, "  why    %s", cause.Reason)
		say(cmd, "  rule   %s", cause.Rule)
		if cause.Scope.Kind != "" {
			say(cmd, "  grant  %s", cause.Scope)
		}
	}
	if verdict.Action == gateway.Ask && verdict.Offer() == nil {
		say(cmd, "")
		say(cmd, "No grant can cover this call: it needs a person every time.")
	}
}
