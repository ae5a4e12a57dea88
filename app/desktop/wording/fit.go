package wording

import (
	"strings"
	"unicode"
)

const ellipsis = "…"

// fit returns as much of lines as goes into rows, and the rows that it takes.
func (s Space) fit(lines []string, rows int) (shown []string, used int, whole bool) {
	for i, line := range lines {
		room := rows - used
		needed := s.rows(line)
		if needed < room || needed == room && i == len(lines)-1 {
			shown, used = append(shown, line), used+needed
			continue
		}
		if !s.Wraps {
			room = 1
		}
		cut := Cut(line+ellipsis, room*s.Columns)
		for columns := width(cut) - 1; s.rows(cut) > room; columns-- {
			cut = Cut(cut, columns)
		}
		return append(shown, cut), used + s.rows(cut), false
	}
	return shown, used, true
}

// rows counts the rows that line takes when wrapped at spaces, and within a
// word that is longer than a row.
func (s Space) rows(line string) int {
	if !s.Wraps && width(line) > s.Columns {
		return s.Rows + 1
	}
	rows, column := 1, 0
	for word := range strings.SplitSeq(line, " ") {
		if column > 0 && column+width(word) > s.Columns {
			rows, column = rows+1, 0
		}
		for column += width(word); column > s.Columns; column -= s.Columns {
			rows++
		}
		column++
	}
	return rows
}

// Cut shortens line to columns, ending it with an ellipsis if it had to.
func Cut(line string, columns int) string {
	if width(line) <= columns {
		return line
	}
	for i, r := range line {
		if columns -= runeWidth(r); columns < 1 {
			return line[:i] + ellipsis
		}
	}
	return line
}

func width(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

// runeWidth errs on the wide side: the font is unknown and proportional, and
// text that is wider than counted would hide the end of a call.
func runeWidth(r rune) int {
	switch {
	case strings.ContainsRune("MW@%", r):
		return 2
	case r <= unicode.MaxLatin1, strings.ContainsRune("‹›…", r):
		return 1
	case unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul):
		return 2
	case r < '\u0800', r >= '\u2000' && r < '\u2800', r >= '\U0001F000' && r < '\U00020000':
		return 3
	default:
		// Some single characters, such as U+FDFD, are as wide as a phrase.
		return 20
	}
}
