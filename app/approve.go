package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/mobileapi"
)

func pendingCommand() *cobra.Command {
	var asJSON bool
	cmd := approverCommand(&cobra.Command{Use: "pending", Short: "Show the requests that wait for a decision", Args: cobra.NoArgs},
		func(cmd *cobra.Command, client *mobileapi.Client, _ []string) error {
			pending, err := client.Pending(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), mobileapi.Approvals{Approvals: pending})
			}
			if len(pending) == 0 {
				say(cmd, "Nothing is pending.")
			}
			for _, request := range pending {
				printRequest(cmd, request)
			}
			return nil
		})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, as GET /mobile/approvals does")
	return cmd
}

// printRequest shows the whole call. All of an agent's text is indented, so
// none of it can pass for another request.
func printRequest(cmd *cobra.Command, request mobileapi.Approval) {
	left := "no time limit"
	if !request.ExpiresAt.IsZero() {
		left = time.Until(request.ExpiresAt.Time).Round(time.Second).String() + " left"
	}
	say(cmd, "%s  %s wants %s  (%s)", request.Code, request.AgentID, request.Tool, left)
	field := func(label, text string) {
		if text != "" {
			say(cmd, "  %-10s %s", label, text)
		}
	}
	field("id", request.ID)
	field("project", request.Project)
	if request.Dir != request.Project {
		field("directory", request.Dir)
	}
	field("session", request.Session)
	field("held by", request.Rule+": "+request.Why)
	field("agent says", request.Context.Reason)
	for _, scope := range request.Offer {
		field("can grant", scope.Label)
	}
	for key, value := range mobileapi.Arguments(request.Args) {
		if !strings.Contains(value, "\n") {
			say(cmd, "  > %s: %s", key, value)
			continue
		}
		say(cmd, "  > %s:", key)
		for line := range strings.Lines(value) {
			fmt.Fprintln(cmd.OutOrStdout(), "  |  ", gateway.Visible(strings.TrimSuffix(line, "\n")))
		}
	}
	if request.Kind == mobileapi.KindQuestion {
		field("answer", "airlock approve "+request.Code+" --answer TEXT")
	}
	say(cmd, "")
}

func approveCommand() *cobra.Command {
	var edit, answer string
	var allow mobileapi.Allowance
	var duration time.Duration
	cmd := approverCommand(&cobra.Command{
		Use:     "approve CODE",
		Short:   "Approve a request or answer a question, by its code or id",
		Example: "  airlock approve 7QK2M6XD --for 1h\n  airlock approve 7QK2M6XD --args '{\"command\": \"git push --dry-run\"}'\n  airlock approve 7QK2M6XD --answer staging",
		Args:    cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *mobileapi.Client, args []string) error {
		decision := mobileapi.Decision{Decision: string(gateway.Approved), Answer: answer}
		if cmd.Flags().Changed("args") {
			decision.Args = []byte(edit)
			if err := gateway.CheckObject(decision.Args); err != nil {
				return fmt.Errorf("--args must be a JSON object: %w", err)
			}
		}
		if allow.DurationMs = duration.Milliseconds(); duration > 0 || allow.Session || allow.Always {
			decision.Allow = &allow
		} else if allow.AnyProject {
			return errors.New("--any-project widens a grant, so it needs --for, --session or --always")
		}
		return decide(cmd, client, args[0], decision)
	})
	cmd.ValidArgsFunction = completeCode
	flags := cmd.Flags()
	flags.StringVar(&edit, "args", "", "run it with these arguments instead, as a `JSON` object")
	flags.StringVar(&answer, "answer", "", "the `text` of your answer to a question, or one of its choices")
	flags.Var((*span)(&duration), "for", "also grant calls like it for this long, such as 15m or 7d")
	flags.BoolVar(&allow.Session, "session", false, "also grant calls like it for the agent's session, up to a day")
	flags.BoolVar(&allow.Always, "always", false, "also grant calls like it until revoked")
	flags.BoolVar(&allow.AnyProject, "any-project", false, "make the grant hold outside this project too")
	cmd.MarkFlagsMutuallyExclusive("args", "answer", "for", "session", "always")
	return cmd
}

func denyCommand() *cobra.Command {
	var reason string
	cmd := approverCommand(&cobra.Command{
		Use:     "deny CODE [REASON...]",
		Short:   "Deny a request; the agent is told the reason",
		Example: "  airlock deny 7QK2M6XD use the staging database",
		Args:    cobra.MinimumNArgs(1),
	}, func(cmd *cobra.Command, client *mobileapi.Client, args []string) error {
		reason := strings.TrimSpace(reason + " " + strings.Join(args[1:], " "))
		return decide(cmd, client, args[0], mobileapi.Decision{Decision: string(gateway.Denied), Reason: reason})
	})
	cmd.ValidArgsFunction = completeCode
	cmd.Flags().StringVar(&reason, "reason", "", "the reason, as a flag")
	return cmd
}

func decide(cmd *cobra.Command, client *mobileapi.Client, name string, decision mobileapi.Decision) error {
	request, err := findRequest(cmd, client, name)
	if err != nil {
		return err
	}
	// The gate would take it for a yes, which answers nothing.
	if question := request.Question; question != nil && len(question.Choices) > 0 && decision.Answer == "" && decision.Decision == string(gateway.Approved) {
		return fmt.Errorf("this question has choices: give --answer one of %q", question.Choices)
	}
	decision.Surface = "cli"
	result, err := client.Decide(cmd.Context(), request.ID, decision)
	if failedWith(err, "not_found") {
		return fmt.Errorf("no request has the code or id %q; airlock pending lists them", name)
	} else if err != nil {
		return err
	}
	say(cmd, "%s: %s for %s is %s.", request.Code, request.Tool, request.AgentID, decision.Decision)
	for _, grant := range result.Grants {
		say(cmd, "Granted %s, %s, %s.", grant.Label, grantPlace(grant), grantEnd(grant))
	}
	if cleared := len(result.Approved) - 1; cleared > 0 {
		say(cmd, "The grant also approved %d waiting.", cleared)
	}
	return nil
}

// findRequest looks among ended requests too, so that the gate can say who decided.
func findRequest(cmd *cobra.Command, client *mobileapi.Client, name string) (mobileapi.Approval, error) {
	named := func(a mobileapi.Approval) bool { return a.ID == name || strings.EqualFold(a.Code, name) }
	requests, err := client.Pending(cmd.Context())
	if err == nil && !slices.ContainsFunc(requests, named) {
		var past mobileapi.Approvals
		past, err = client.History(cmd.Context(), nil)
		requests = past.Approvals
	}
	if i := slices.IndexFunc(requests, named); i >= 0 {
		return requests[i], err
	}
	return mobileapi.Approval{ID: name}, err
}
