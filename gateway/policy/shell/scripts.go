package shell

import (
	"strings"
	"unicode/utf8"
)

// isPlainAwk reports whether an awk program surely only reads its input and prints.
func isPlainAwk(script string) bool {
	for _, word := range []string{"system", "getline", "ENVIRON", "ARGV", "SYMTAB", "extension", "@", "\\\n"} {
		if strings.Contains(script, word) {
			return false
		}
	}
	// Only print and printf can be redirected.
	_, printed, _ := strings.Cut(withoutAwkStrings(script), "print")
	printed = strings.ReplaceAll(strings.ReplaceAll(printed, "||", ""), ">=", "")
	return !strings.ContainsAny(printed, ">|")
}

// withoutAwkStrings empties the strings before the first "/" or "#". After one, a quote may not start a string.
func withoutAwkStrings(script string) string {
	var code strings.Builder
	inString := false
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
			code.WriteByte(c)
		case inString && c == '\n', c >= utf8.RuneSelf && i+1 < len(script) && script[i+1] == '\\': // in some encodings that is no backslash
			return script
		case inString:
		case c == '/' || c == '#':
			return code.String() + script[i:]
		default:
			code.WriteByte(c)
		}
	}
	return code.String()
}

// isPlainJq reports whether a jq filter surely reads only its input.
func isPlainJq(filter string) bool {
	words := strings.FieldsFuncSeq(filter, func(r rune) bool { return r != '.' && r != '_' && (r|0x20 < 'a' || r|0x20 > 'z') })
	for word := range words {
		if name, _, _ := strings.Cut(word, "."); name == "env" || name == "ENV" || name == "import" || name == "include" {
			return false
		}
	}
	return true
}

// isPlainSed reports whether a sed script surely has no command that reads or
// writes a file or runs a program, in GNU's and in BSD's reading of it.
func isPlainSed(script string) bool {
	s := sedScanner{rest: script}
	for {
		if s.skip(" \t\n;"); s.rest == "" {
			// BSD's labels run to the end of the line, and could swallow an "a\".
			return !s.hasLabel || !s.hasText
		}
		if !s.address() || s.take(",") && !s.address() || !s.command() {
			return false
		}
	}
}

type sedScanner struct {
	rest              string
	hasLabel, hasText bool
}

func (s *sedScanner) skip(chars string) { s.rest = strings.TrimLeft(s.rest, chars) }

func (s *sedScanner) take(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

func (s *sedScanner) address() bool {
	s.skip(" ")
	if s.take("/") {
		if !s.until('/', true) {
			return false
		}
		s.skip("IM")
	}
	s.skip("0123456789$+~ ")
	return true
}

// until moves past the next delimiter. It fails on one inside [...], where
// versions of sed disagree.
func (s *sedScanner) until(delimiter byte, isRegexp bool) bool {
	bracket := -1 // where the contents of an open [...] start
	for i := 0; i < len(s.rest); i++ {
		switch c := s.rest[i]; {
		case c == '\n':
			return false
		case c == delimiter:
			s.rest = s.rest[i+1:]
			return bracket < 0
		case bracket < 0 && c == '\\':
			i++
		case bracket < 0 && c == '[' && isRegexp:
			if bracket = i + 1; strings.HasPrefix(s.rest[bracket:], "^") {
				bracket++
			}
		case bracket >= 0 && c == '[' && i+1 < len(s.rest) && strings.IndexByte(":.=", s.rest[i+1]) >= 0:
			class, _, closed := strings.Cut(s.rest[i+2:], s.rest[i+1:i+2]+"]")
			if !closed || strings.IndexByte(class, delimiter) >= 0 {
				return false
			}
			i += len(class) + 3
		case bracket >= 0 && c == ']' && i > bracket:
			bracket = -1
		}
	}
	return false
}

func (s *sedScanner) command() bool {
	if s.skip("! "); s.rest == "" {
		return false
	}
	name := s.rest[0]
	s.rest = s.rest[1:]
	switch name {
	case '{':
		return true
	case '#':
		_, s.rest, _ = strings.Cut(s.rest, "\n")
		return true
	case 'a', 'i', 'c':
		s.hasText = true
		s.skipText()
		return true
	case 's', 'y':
		if s.rest == "" || !strings.Contains("/|#,:@!%;_~+", s.rest[:1]) {
			return false
		}
		delimiter := s.rest[0]
		if s.rest = s.rest[1:]; !s.until(delimiter, name == 's') || !s.until(delimiter, false) {
			return false
		}
		s.skip("gpiImM0123456789")
	case ':', 'b', 't', 'T':
		s.hasLabel = true
		s.skip(" ")
		s.skip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
	case 'q', 'Q', 'l':
		s.skip(" 0123456789")
	case '}', '=', 'p', 'P', 'd', 'D', 'n', 'N', 'g', 'G', 'h', 'H', 'x', 'z', 'F':
	default:
		return false
	}
	s.skip(" \t")
	return s.rest == "" || strings.Contains(";\n}", s.rest[:1])
}

// skipText moves to the first line break that no backslash continues.
func (s *sedScanner) skipText() {
	i := 0
	for ; i < len(s.rest) && s.rest[i] != '\n'; i++ {
		if s.rest[i] == '\\' {
			i++
		}
	}
	s.rest = s.rest[min(i, len(s.rest)):]
}
