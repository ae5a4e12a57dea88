package app

import (
	"bufio"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/witness"
	"github.com/airlock/airlock/gateway"
)

var errNoLog = errors.New("there is no audit log in this store; a gate starts one when it first runs")

// withLog opens the home's store for reading its log, which must not be empty.
func withLog(cmd *cobra.Command, read func(gateway.Store) error) error {
	return withWitness(cmd, func(log witness.Witness) error {
		if last, err := gateway.LastEntry(cmd.Context(), log.Store); err != nil || last.Seq == 0 {
			return cmp.Or(err, errNoLog)
		}
		return read(log.Store)
	})
}

type auditQuery struct {
	agent, tool, event, id string
	since                  time.Duration
	limit                  int
	asJSON                 bool
}

func auditCommand() *cobra.Command {
	var q auditQuery
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "Show or export the audit log",
		Example: "  airlock audit --agent codex --since 2h\n  airlock audit --json > audit.jsonl",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if q.asJSON && !cmd.Flags().Changed("limit") {
				q.limit = 0
			}
			return withLog(cmd, func(store gateway.Store) error { return q.print(cmd, store) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&q.agent, "agent", "", "only this agent")
	flags.StringVar(&q.tool, "tool", "", "only this tool")
	flags.StringVar(&q.event, "event", "", "only this event, such as allowed, blocked, held, approved or denied")
	flags.StringVar(&q.id, "id", "", "only the call with this id, or its start")
	flags.Var((*span)(&q.since), "since", "only this far back, such as 2h or 7d")
	flags.IntVar(&q.limit, "limit", 50, "only the last so many; 0, as with --json, is all")
	flags.BoolVar(&q.asJSON, "json", false, "print whole records with their hashes, as JSON Lines")
	cmd.AddCommand(verifyCommand(), acceptCommand())
	return cmd
}

// print shows the matching entries, oldest first.
func (q auditQuery) print(cmd *cobra.Command, store gateway.Store) error {
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
	var last []gateway.Entry
	found := false
	span := gateway.LogQuery{NewestFirst: q.limit > 0, Containing: cmp.Or(q.id, q.tool, q.agent, q.event)}
	if q.since > 0 {
		span.Since = time.Now().Add(-q.since)
	}
	for entry, err := range store.Log(cmd.Context(), span) {
		if err != nil {
			return err
		}
		if !q.matches(entry, span.Since) {
			continue
		}
		if found = true; q.limit <= 0 {
			q.write(out, entry)
		} else if last = append(last, entry); len(last) == q.limit {
			break
		}
	}
	if !found {
		remark(cmd, "No record matches.")
	}
	for _, entry := range slices.Backward(last) {
		q.write(out, entry)
	}
	return out.Flush()
}

func (q auditQuery) matches(entry gateway.Entry, since time.Time) bool {
	return (q.event == "" || entry.Event() == q.event) &&
		(q.agent == "" || entry.Agent() == q.agent) &&
		(q.tool == "" || entry.Tool() == q.tool) &&
		(q.id == "" || strings.HasPrefix(entry.ID(), q.id)) &&
		(since.IsZero() || !entry.Time().Before(since))
}

func (q auditQuery) write(out *bufio.Writer, entry gateway.Entry) {
	if q.asJSON {
		line := strconv.AppendInt(append(out.AvailableBuffer(), `{"seq":`...), entry.Seq, 10)
		line = append(hex.AppendEncode(append(line, `,"hash":"`...), entry.Hash), `",`...)
		line = append(line, strings.TrimPrefix(gateway.VisibleJSON(string(entry.Body)), "{")...)
		_, _ = out.Write(append(line, '\n')) // Flush reports a failure
		return
	}
	record, err := entry.Record()
	if err != nil {
		record.Event, record.Reason = "damaged", err.Error()
	}
	details := []string{record.Agent, record.Tool, fmt.Sprintf("%.200s", record.Args), string(record.Outcome), record.Reason}
	if record.Rule != "" {
		details = append(details, "["+record.Rule+"]")
	}
	if record.By.Name != "" {
		details = append(details, "by "+record.By.String())
	}
	details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" })
	line := fmt.Sprintf("%s  %-8.8s  %-9s  %s", localTime(record.Time), record.ID, record.Event, strings.Join(details, "  "))
	fmt.Fprintln(out, gateway.VisibleLine(line))
}
