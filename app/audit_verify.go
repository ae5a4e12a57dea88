package app

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/connect"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/app/witness"
	"github.com/airlock/airlock/gateway"
)

func withWitness(cmd *cobra.Command, use func(witness.Witness) error) error {
	h, err := home.Find()
	if err != nil {
		return err
	}
	return server.WithLog(cmd.Context(), h, configFlag(cmd), use)
}

func verifyCommand() *cobra.Command {
	var kept []string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the log's hash chain and its recorded head; exit 0 if it is whole",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			heads := make([]gateway.Head, len(kept))
			for i, text := range kept {
				if err := heads[i].UnmarshalText([]byte(text)); err != nil {
					return fmt.Errorf("--head: %w", err)
				}
			}
			return withWitness(cmd, func(log witness.Witness) error { return verify(cmd, log, heads) })
		},
	}
	cmd.Flags().StringArrayVar(&kept, "head", nil, "also check against a `NUMBER:HASH` that this command printed earlier")
	return cmd
}

func verify(cmd *cobra.Command, log witness.Witness, heads []gateway.Head) error {
	report, err := log.Verify(cmd.Context(), heads...)
	switch {
	case errors.Is(err, gateway.ErrBroken) && len(heads) == 0:
		return fmt.Errorf("%w.\n%s", err, server.BrokenLogAdvice)
	case err != nil:
		return err
	case report.Last.Seq == 0:
		return errNoLog
	}
	say(cmd, "The audit log is whole from entry %d to %d.", max(report.Start.Seq+1, report.Accepted.Seq), report.Last.Seq)
	if report.Start.Seq > 0 {
		say(cmd, "The entries up to %d were trimmed.", report.Start.Seq)
	}
	if report.Accepted.Seq > report.Start.Seq {
		say(cmd, "Entry %d accepted a break in the chain, and those before it are not checked.", report.Accepted.Seq)
	}
	if report.Head.Seq >= max(report.Start.Seq, 1) {
		say(cmd, "It agrees with the head that was recorded at entry %d, on %s.", report.Head.Seq, localTime(report.At))
	} else if len(heads) == 0 {
		say(cmd, "%s has no head to check against, so a log that was cut short or made again would pass.", log.Path)
	}
	say(cmd, "Head: %s", report.Last)
	return nil
}

func acceptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "accept",
		Short: "Go on from a log that fails to verify, as after restoring a backup",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withWitness(cmd, func(log witness.Witness) error {
				problem, err := log.Accept(cmd.Context(), server.Owner())
				if err == nil && problem == "" {
					say(cmd, "The audit log is whole, so there is nothing to accept.")
				} else if err == nil {
					say(cmd, "Accepted, and recorded in the log: %s.", problem)
				}
				return err
			})
		},
	}
}

// examineLog is doctor's check. It reports nothing where no gate has run.
func examineLog(cmd *cobra.Command, h home.Home, shared bool, report func(subject, fine string, problems []connect.Problem)) {
	_, noDatabase := os.Stat(h.Database())
	_, noHead := os.Stat(h.AuditHead(""))
	if !shared && noDatabase != nil && noHead != nil {
		return
	}
	var problems []connect.Problem
	err := withWitness(cmd, func(log witness.Witness) error {
		_, err := log.Verify(cmd.Context())
		return err
	})
	if errors.Is(err, gateway.ErrBroken) {
		problems = append(problems, connect.Problem{What: err.Error(), Fix: server.BrokenLogAdvice})
	} else if err != nil {
		problems = append(problems, connect.Problem{What: err.Error(), Fix: "It cannot be checked until the store can be read"})
	}
	report("Audit log", "whole", problems)
}
