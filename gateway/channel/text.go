package channel

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/airlock/airlock/gateway"
)

// Join is the text of a message with these prompts.
func Join(prompts []Prompt) string {
	var texts []string
	if len(prompts) > 1 {
		texts = append(texts, fmt.Sprintf("%d requests", len(prompts)))
	}
	for _, prompt := range prompts {
		texts = append(texts, prompt.Text)
	}
	return strings.Join(texts, Separator)
}

// Separator stands between the prompts of one message.
const Separator = "\n---\n"

// Summaries is the text of a notice that these requests have ended.
func Summaries(prompts []Prompt) string {
	lines := make([]string, len(prompts))
	for i, prompt := range prompts {
		lines[i] = prompt.Summary()
	}
	return strings.Join(lines, "\n")
}

// FitBytes returns how many prompts, from the first, [Join] can put in so many bytes.
func FitBytes(prompts []Prompt, room int) int {
	room -= len("10000 requests")
	for i, prompt := range prompts {
		if room -= len(Separator) + len(prompt.Text); room < 0 {
			return i
		}
	}
	return len(prompts)
}

// Printable returns text on one line, with the given secrets and any of a known shape masked.
func Printable(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, gateway.Mask)
		}
	}
	return gateway.VisibleLine(gateway.RedactText(text))
}

// Shorten returns text in at most so many bytes, ending in "…" if it was cut.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return gateway.Truncate(text, max(limit-len("…"), 0)) + "…"
}

const continued = "│↳ "

// Wrap breaks text into lines of at most room, as width measures characters. The
// rest of a broken line goes behind the gutter, so padding cannot start a line.
func Wrap(text string, room int, width func(rune) int) []string {
	indent := utf8.RuneCountInString(continued)
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		prefix, start, used := "", 0, 0
		for i, r := range line {
			w := width(r)
			if used+w > room && i > start {
				lines = append(lines, prefix+line[start:i])
				prefix, start, used = continued, i, indent
			}
			used += w
		}
		lines = append(lines, prefix+line[start:])
	}
	return lines
}
