package gateway

import (
	"fmt"
	"strings"
	"unicode"
)

// Visible returns text with every character that could hide, reorder or fake
// other text spelt out, as in ‹U+202E›. Line breaks and tabs are kept; use
// [VisibleLine] where they could forge a line.
func Visible(text string) string { return spellOut(text, "\n\t") }

// VisibleLine is [Visible] for text that must stay on one line.
func VisibleLine(text string) string { return spellOut(text, "") }

func spellOut(text, keep string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case strings.ContainsRune(keep, r) || !hidden(r):
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`‹\n›`)
		default:
			fmt.Fprintf(&out, "‹U+%04X›", r)
		}
	}
	return out.String()
}

func hidden(r rune) bool {
	const brailleBlank = '\u2800'
	return !unicode.IsPrint(r) || r == brailleBlank ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
