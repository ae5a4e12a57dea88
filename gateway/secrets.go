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
	hints []string
	// fits, if set, rules out most lines whose hint is only a common word.
	fits    func(lower string) bool
	pattern func() *regexp.Regexp
}

// shape compiles on first use, since a hook starts a process for every call.
func shape(pattern string, hints ...string) secretShape {
	return secretShape{hints: hints, pattern: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

func (s secretShape) where(fits func(lower string) bool) secretShape {
	s.fits = fits
	return s
}

const (
	quotes = `'"`
	// A literal has nothing that a shell would act on, so masking one hides no behaviour.
	literal       = `[^\s'"` + "`" + `$;&|<>(){}\[\]\\*?]`
	quotedLiteral = `(?:'([^'\n]+)'|"([^"\n$` + "`" + `\\]+)"|(` + literal + `+))`
	secretName    = `(?:password|passwd|passphrase|secret|token|credentials?|api[-_]?key|access[-_]?key|private[-_]?key|[-_]key|[-_]pwd|[-_]pass)`
)

var secretShapes = [...]secretShape{
	shape(`(?i)\bbearer[ \t]+(`+literal+`{6,})`, "bearer"),
	shape(`(?i)authorization["']?[ \t]*[:=][ \t]*["']?(?:(?:basic|bearer|token|digest|bot)[ \t]+)?(`+literal+`{7,})`, "authorization"),
	shape(`(?i)`+secretName+`(?:=|["']?:[ \t]*|[ \t]+=[ \t]+)`+quotedLiteral, "pass", "secret", "token", "credential", "key", "pwd").where(assignsSecret),
	shape(`(?i)(?:^|\s)--?[\w-]*`+secretName+`[ \t]+(?:'([^'\n]+)'|"([^"\n$`+"`"+`\\]+)"|([\w+/.]`+literal+`*))`, "pass", "secret", "token", "credential", "key", "pwd").where(hasSecretFlag),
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
	var out strings.Builder
	done, at, quoted := 0, 0, false
	for line := range strings.Lines(text) {
		if masked := maskLine(line, quoted); masked != line {
			out.WriteString(text[done:at])
			out.WriteString(masked)
			done = at + len(line)
		}
		at += len(line)
		quoted = quoted || strings.ContainsAny(line, quotes)
	}
	return out.String() + text[done:]
}

// maskLine tries only the patterns that could match, since they are slow.
func maskLine(line string, quotedBefore bool) string {
	starts, hinted := hintStarts(), shapeSet(0)
	for rest := line; len(rest) >= 3; rest = rest[1:] {
		hinted |= starts[trigram(rest)]
	}
	if hinted == 0 {
		return line
	}
	lower := strings.ToLower(line)
	for i, shape := range secretShapes {
		if hinted&(1<<i) != 0 && shape.mayBeIn(lower) {
			line = shape.mask(line, quotedBefore)
		}
	}
	return line
}

// A shapeSet has a bit for each of secretShapes.
type shapeSet uint16

const _ shapeSet = 1 << (len(secretShapes) - 1) // they must all fit

// hintStarts has, by trigram, the shapes with a hint that begins so. A hint has at least three bytes.
var hintStarts = sync.OnceValue(func() *[1 << 15]shapeSet {
	var starts [1 << 15]shapeSet
	for i, shape := range secretShapes {
		for _, hint := range shape.hints {
			starts[trigram(hint)] |= 1 << i
		}
	}
	return &starts
})

// trigram is the same for either case of a letter.
func trigram(text string) int { return int(text[0]&31)<<10 | int(text[1]&31)<<5 | int(text[2]&31) }

func (s secretShape) mayBeIn(lower string) bool {
	return slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(lower, hint) }) && (s.fits == nil || s.fits(lower))
}

// secretEndings are how secretName can end.
var secretEndings = []string{"password", "passwd", "passphrase", "secret", "token", "credential", "credentials", "key", "pwd", "pass"}

func endsLikeSecret(lower string) bool {
	return slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(lower, ending) })
}

func assignsSecret(lower string) bool {
	for {
		sign := strings.IndexAny(lower, ":=")
		if sign < 0 {
			return false
		} else if endsLikeSecret(strings.TrimRight(lower[:sign], " \t"+quotes)) {
			return true
		}
		lower = lower[sign+1:]
	}
}

func hasSecretFlag(lower string) bool {
	for word := range strings.FieldsSeq(lower) {
		if word[0] == '-' && endsLikeSecret(word) {
			return true
		}
	}
	return false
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
