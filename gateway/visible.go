package gateway

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Visible returns text with every character that could hide, reorder or fake
// other text spelt out, as in ‹U+202E›. Line breaks and tabs are kept; use
// [VisibleLine] where they could forge a line.
func Visible(text string) string { return spellOut(text, "\n\t") }

// VisibleLine is [Visible] for text that must stay on one line.
func VisibleLine(text string) string { return spellOut(text, "") }

// plainASCII spares most text a look at each rune.
func plainASCII(text string) bool {
	for i := range len(text) {
		if text[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

func spellOut(text, keep string) string {
	if plainASCII(text) {
		return text
	}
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

// VisibleJSON is [VisibleLine] for compact JSON. It uses JSON's own escapes, so
// the value is unchanged.
func VisibleJSON(text string) string {
	if plainASCII(text) || !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if !hidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func hidden(r rune) bool {
	if r <= unicode.MaxASCII {
		return unicode.IsControl(r)
	}
	const brailleBlank = '\u2800'
	return !unicode.IsPrint(r) || r == brailleBlank ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// Truncate returns at most the first n bytes of text, and splits no character.
func Truncate[Text string | []byte](text Text, n int) Text {
	if len(text) <= n {
		return text
	}
	for end := n; end >= 0 && end > n-utf8.UTFMax; end-- {
		if utf8.RuneStart(text[end]) {
			return text[:end]
		}
	}
	return text[:n] // it is not UTF-8
}
