package policy

import (
	"strings"
	"unicode"
)

// lowerCase turns no other letter into an ASCII one: the Kelvin sign must not pass for a "k".
func lowerCase(text string) string {
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); r <= unicode.MaxASCII || lower > unicode.MaxASCII {
			return lower
		}
		return r
	}, text)
}

func normalEmail(text string) string { return lowerCase(strings.TrimSpace(text)) }

func normalPhone(text string) string {
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
	switch {
	case strings.HasPrefix(strings.TrimSpace(text), "+"), len(digits) == 11 && digits[0] == '1':
		return "+" + digits
	case len(digits) == 10:
		return "+1" + digits
	}
	return digits
}

func (c *constraint) normal(value any) any {
	text, ok := value.(string)
	if !ok {
		return value
	}
	for _, step := range c.normalize {
		text = step(text)
	}
	return text
}
