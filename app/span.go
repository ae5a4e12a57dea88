package app

import (
	"cmp"
	"errors"
	"strings"
	"time"
)

// A span is a flag's length of time, which unlike a [time.Duration] can be in days.
type span time.Duration

func (s *span) Set(text string) error {
	const longest = 100 * 365 * 24 * time.Hour
	days, rest, inDays := strings.Cut(text, "d")
	if !inDays {
		days, rest = "0", text
	}
	perDay, badDays := time.ParseDuration(days + "h")
	more, badRest := time.ParseDuration(cmp.Or(rest, "0"))
	if badDays != nil || badRest != nil || strings.Trim(days, "0123456789.") != "" || perDay > longest/24 || more < 0 || more > longest || perDay+more == 0 {
		return errors.New("write a length of time, such as 15m, 2h or 7d")
	}
	*s = span(24*perDay + more)
	return nil
}

func (s *span) String() string {
	if *s == 0 {
		return ""
	}
	return time.Duration(*s).String()
}

func (*span) Type() string { return "duration" }
