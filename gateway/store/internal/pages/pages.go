// Package pages reads a long result a page at a time, so that a slow reader holds
// nothing open in the store, and little in memory.
package pages

import "iter"

// Pages grow, since most readers want only the first few rows.
const (
	firstSize   = 16
	largestSize = 1024
)

// Read yields the rows of each page. Fetch returns up to size of them and moves
// its own cursor past them; it reports whether there may be more.
func Read[T any](fetch func(size int) (page []T, more bool, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for size := firstSize; ; size = min(4*size, largestSize) {
			page, more, err := fetch(size)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, row := range page {
				if !yield(row, nil) {
					return
				}
			}
			if !more {
				return
			}
		}
	}
}
