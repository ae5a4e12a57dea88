package app

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/airlock/airlock/gateway"
)

// say prints a line on stdout, with nothing in it that a terminal would act on.
func say(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.OutOrStdout(), gateway.VisibleLine(fmt.Sprintf(format, args...)))
}

// remark is say for stderr, which keeps stdout fit for a pipe.
func remark(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), gateway.VisibleLine(fmt.Sprintf(format, args...)))
}

// printTable prints a row for each item under the heading, or says none.
func printTable[T any](cmd *cobra.Command, items []T, none string, heading []string, row func(T) []string) error {
	if len(items) == 0 {
		say(cmd, "%s", none)
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(heading, "\t"))
	for _, item := range items {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = gateway.VisibleLine(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printJSON prints value as one line. JSON escapes stand for the characters
// that a terminal would act on or hide, so the value is unchanged.
func printJSON(out io.Writer, value any) error {
	line, err := json.Marshal(value, jsontext.PreserveRawStrings(true))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, gateway.VisibleJSON(string(line)))
	return err
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }
