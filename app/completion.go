package app

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// completionLimit keeps Tab from hanging on a gate that does not answer.
const completionLimit = 2 * time.Second

// addCompletions adds to cobra's completion of commands and flags. Only --config offers files.
func addCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	_ = root.MarkPersistentFlagFilename("config", "yaml", "yml") // fails only without the flag
	visit(root, func(cmd *cobra.Command) {
		_ = cmd.RegisterFlagCompletionFunc("agent", completeAgents) // likewise
	})
}

func completeAgents(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	loaded, err := loadConfig(cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return loaded.Policy.Agents(), cobra.ShellCompDirectiveNoFileComp
}

// completeCode finishes a code that the person has begun, and so has seen with
// its call. A bare Tab would pick whichever request happened to be waiting.
func completeCode(cmd *cobra.Command, args []string, begun string) (codes []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 || begun == "" {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	client, err := signedIn(cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionLimit)
	defer cancel()
	pending, _ := client.Pending(ctx) // the command itself will say what is wrong
	for _, request := range pending {
		if strings.HasPrefix(request.Code, begun) {
			codes = append(codes, request.Code)
		}
	}
	return codes, cobra.ShellCompDirectiveNoFileComp
}
