package gateway

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A secretShape is one way that a secret appears in text. Its pattern's last
// matching group is the secret.
type secretShape struct {
	// Every match has one of these, in lower case, on its first line.
	hints   []string
	pattern func() *regexp.Regexp
}

// shape compiles on first use, since a hook starts a process for every call.
func shape(pattern string, hints ...string) secretShape {
	return secretShape{hints, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

const (
	quotes = `'"`
	// A literal has nothing that a shell would act on, so masking one hides no behaviour.
	literal       = `[^\s'"` + "`" + `$;&|<>(){}\[\]\\*?]`
	quotedLiteral = `(?:'([^'\n]+)'|"([^"\n$` + "`" + `\\]+)"|(` + literal + `+))`
	secretName    = `(?:password|passwd|passphrase|secret|token|credentials?|api[-_]?key|access[-_]?key|private[-_]?key|[-_]key|[-_]pwd|[-_]pass)`
)

var secretShapes = []secretShape{
	shape(`(?i)\bbearer[ \t]+(`+literal+`{6,})`, "bearer"),
	shape(`(?i)authorization["']?[ \t]*[:=][ \t]*["']?(?:(?:basic|bearer|token|digest|bot)[ \t]+)?(`+literal+`{7,})`, "authorization"),
	shape(`(?i)`+secretName+`(?:=|["']?:[ \t]*|[ \t]+=[ \t]+)`+quotedLiteral, "pass", "secret", "token", "credential", "key", "pwd"),
	shape(`(?i)(?:^|\s)--?[\w-]*`+secretName+`[ \t]+(?:'([^'\n]+)'|"([^"\n$`+"`"+`\\]+)"|([\w+/.]`+literal+`*))`, "pass", "secret", "token", "key"),
	shape(`://[^\s/:@'"]*:(`+literal+`+)@`, "://"),
	shape(`(?:^|\s)(?:-u|--user)[ \t=]*["']?[\w.@-]+:([^\d\s'"$`+"`"+`;&|<>()]`+literal+`*|\d+[a-zA-Z]`+literal+`*)`, "curl"),
	shape(`\b(?:mysql\w*|mariadb)\b[^\n;&|]*?\s-p`+quotedLiteral, "mysql", "mariadb"),
	shape(`\bsshpass[ \t]+-p[ \t]*`+quotedLiteral, "sshpass"),
	shape(`(?i)cookie:[ \t]*[\w-]+=(`+literal+`+)`, "cookie"),
	shape(`\b((?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|npm_|hf_|tskey-|airlock_(?:admin|agent|mobile|link)_)[\w-]{16,})`,
		"sk-", "k_live", "k_test", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat", "glpat", "xox", "xapp", "npm_", "hf_", "tskey", "airlock_"),
	shape(`\b((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35})`, "akia", "asia", "aiza"),
	shape(`\b(eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?)`, "eyj"),
	shape(`hooks\.slack\.com/services/([\w/]+)`, "hooks.slack"),
}

// A private key is the one secret that spans lines.
var privateKey = shape(`-----BEGIN [A-Z ]*PRIVATE KEY-----\s*((?:[A-Za-z0-9+/=]{4,}(?:\r?\n|\\n)?)+)`)

// RedactText masks what looks like a literal secret: a bearer token, the value
// in PASSWORD=…, a URL's password, a private key, or a key with a well-known
// prefix. It never masks anything that a shell would expand or run.
func RedactText(text string) string {
	if strings.Contains(text, "PRIVATE KEY-----") {
		text = privateKey.mask(text, false)
	}
	lower := strings.ToLower(text)
	if !mayHaveHint(lower) {
		return text
	}
	for _, shape := range secretShapes {
		if !shape.hinted(lower) {
			continue
		}
		// Patterns are slow, so each sees only the lines that could match.
		var out strings.Builder
		quoted := false
		for line := range strings.Lines(text) {
			if shape.hinted(strings.ToLower(line)) {
				line = shape.mask(line, quoted)
			}
			quoted = quoted || strings.ContainsAny(line, quotes)
			out.WriteString(line)
		}
		text = out.String()
	}
	return text
}

// hintStarts marks how each hint begins. A hint has at least three bytes.
var hintStarts = sync.OnceValue(func() *[1 << 15]bool {
	var starts [1 << 15]bool
	for _, shape := range secretShapes {
		for _, hint := range shape.hints {
			starts[trigram(hint)] = true
		}
	}
	return &starts
})

func trigram(text string) int { return int(text[0]&31)<<10 | int(text[1]&31)<<5 | int(text[2]&31) }

// mayHaveHint spares most short texts a search for each hint in turn.
func mayHaveHint(lower string) bool {
	starts := hintStarts()
	for ; len(lower) >= 3; lower = lower[1:] {
		if starts[trigram(lower)] {
			return true
		}
	}
	return false
}

func (s secretShape) hinted(lower string) bool {
	return slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

// mask hides each match in text. quotedBefore says that a quote came before text.
func (s secretShape) mask(text string, quotedBefore bool) string {
	var out strings.Builder
	done, firstQuote := 0, strings.IndexAny(text, quotes)
	for _, match := range s.pattern().FindAllStringSubmatchIndex(text, -1) {
		for match[len(match)-1] < 0 {
			match = match[:len(match)-2]
		}
		start, end := match[len(match)-2], match[len(match)-1]
		if start > 0 && strings.IndexByte(quotes, text[start-1]) >= 0 {
			end = start + literalLength(text[start:end], !quotedBefore && firstQuote == start-1)
		}
		if end > start {
			out.WriteString(text[done:start])
			out.WriteString(Mask)
			done = end
		}
	}
	return out.String() + text[done:]
}

// literalLength is how much of the text after a quote is surely no shell code.
// Only the first quote surely opens: in `echo 'token='; rm x; echo ”` the text
// between the second and third runs.
func literalLength(text string, surelyQuoted bool) int {
	if surelyQuoted && !strings.Contains(text, "$(") && !strings.Contains(text, "`") {
		return len(text)
	}
	if i := strings.IndexAny(text, " \t;&|<>()`$"); i >= 0 {
		return i
	}
	return len(text)
}
