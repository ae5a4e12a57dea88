package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

type table struct {
	rows   []string
	misses []error
}

// compare adds a figure beside the same for a yardstick, which is named by against.
func (t *table) compare(what, unit string, ours, theirs float64, against string) {
	t.rows = append(t.rows, fmt.Sprintf("%s\t%s\t%s, %s\t%.2f×", what, figure(ours, unit), figure(theirs, unit), against, ours/theirs))
}

// time adds a duration. A limit of zero is none.
func (t *table) time(what string, took, limit time.Duration) {
	var against string
	if limit > 0 {
		against = "limit " + limit.String()
	}
	if limit > 0 && took > limit {
		t.misses = append(t.misses, fmt.Errorf("%s: %s is over the limit of %s", what, took, limit))
	}
	shown := figure(took.Seconds()*1e3, "ms")
	if took < 100*time.Microsecond {
		shown = figure(took.Seconds()*1e6, "µs")
	}
	t.rows = append(t.rows, fmt.Sprintf("%s\t%s\t%s\t", what, shown, against))
}

// size adds an amount of memory.
func (t *table) size(what string, bytes, limit int) {
	shown := figure(float64(bytes)/(1<<20), "MiB")
	if bytes > limit {
		t.misses = append(t.misses, fmt.Errorf("%s: %s is over the limit of %d MiB", what, shown, limit>>20))
	}
	t.rows = append(t.rows, fmt.Sprintf("%s\t%s\tlimit %d MiB\t", what, shown, limit>>20))
}

func figure(value float64, unit string) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f %s", value, unit)
	}
	return fmt.Sprintf("%.3g %s", value, unit)
}

// print returns the limits that were missed.
func (t *table) print(w io.Writer) error {
	columns := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(columns, "\tMeasured\tAgainst\tRatio")
	for _, row := range t.rows {
		fmt.Fprintln(columns, row)
	}
	return errors.Join(append(t.misses, columns.Flush())...)
}

// percentile needs at least one sample.
func percentile[T float64 | time.Duration](samples []T, p int) T {
	return slices.Sorted(slices.Values(samples))[len(samples)*p/100]
}
