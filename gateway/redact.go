package gateway

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// Mask stands in for a secret.
	Mask = "[REDACTED]"

	maxExcerptBytes = 16 << 10
	// Text is searched this far past a cut, so that the cut cannot leave half a secret.
	lookAhead = 1 << 10
	cutMark   = "…"
	// Reasons are searched for this many masked values, of at least this length.
	maxQuoted, minQuoted = 64, 6
)

var defaultSecretKeys = []string{"password", "token", "secret", "key", "authorization"}

// A Redactor masks the secrets in a call's arguments: the value of any key that
// names one, and whatever [RedactText] finds in the other strings.
type Redactor struct {
	// Keys are lower-case words. A key that contains one, in any case, names a
	// secret. Nil means password, token, secret, key and authorization.
	Keys []string
}

func (r Redactor) namesSecret(key string) bool {
	words := r.Keys
	if words == nil {
		words = defaultSecretKeys
	}
	key = strings.ToLower(key)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(key, word) })
}

// Excerpt returns a redacted JSON object of at most 16 KiB, and whether that
// leaves part of args out. The args must have passed [CheckObject].
func (r Redactor) Excerpt(args []byte) (excerpt json.RawMessage, cut bool) {
	dec := decoderOf(args)
	defer release(dec)
	w := excerptWriter{Redactor: r, dec: dec, limit: maxExcerptBytes, roomy: len(args) <= maxExcerptBytes}
	w.out = make([]byte, 0, min(len(args), maxExcerptBytes))
	w.value()
	return w.out, w.cut
}

// Whole returns all of args, redacted, and whether anything was masked. The args
// must have passed [CheckObject].
func (r Redactor) Whole(args []byte) (whole json.RawMessage, masked bool) {
	dec := decoderOf(args)
	defer release(dec)
	w := excerptWriter{Redactor: r, dec: dec, limit: math.MaxInt - lookAhead, roomy: true}
	w.value()
	return w.out, w.masked
}

type excerptWriter struct {
	Redactor
	dec    *jsontext.Decoder
	out    []byte
	limit  int
	masked bool
	roomy  bool // the whole input should fit
	cut    bool
	full   bool // nothing more fits but closing brackets
}

// room is the space left, less what closing every bracket may need.
func (w *excerptWriter) room() int {
	return w.limit - len(w.out) - w.dec.StackDepth()
}

func (w *excerptWriter) write(text []byte) {
	if len(text) > w.room() {
		w.cut, w.full = true, true
		return
	}
	w.out = append(w.out, text...)
}

// value copies one value, or sets full and copies nothing or a closed part of it.
func (w *excerptWriter) value() {
	switch kind := w.dec.PeekKind(); kind {
	case '{', '[':
		w.container(kind)
	case '"':
		raw, _ := w.dec.ReadValue()
		limit := w.room()
		if !w.roomy {
			limit /= 2 // one long string must leave room for the path after it
		}
		w.write(w.text(raw, limit))
	default:
		raw, err := w.dec.ReadValue()
		w.full = err != nil
		w.write(raw)
	}
}

func (w *excerptWriter) container(open jsontext.Kind) {
	closing := open + 2 // as '}' is to '{', ']' is to '['
	_, _ = w.dec.ReadToken()
	if w.write([]byte{byte(open)}); w.full {
		return
	}
	for first := true; !w.full && w.dec.PeekKind() != closing; first = false {
		start := len(w.out)
		if !first {
			w.write([]byte{','})
		}
		secret := open == '{' && w.key()
		valueStart := len(w.out)
		switch {
		case w.full:
		case secret:
			_ = w.dec.SkipValue()
			w.masked = true
			w.write([]byte(`"` + Mask + `"`))
		default:
			w.value()
		}
		if len(w.out) == valueStart {
			w.out = w.out[:start]
		}
	}
	if !w.full {
		_, _ = w.dec.ReadToken()
	}
	w.out = append(w.out, byte(closing))
}

// key copies a key and its colon, and reports whether it names a secret.
func (w *excerptWriter) key() bool {
	raw, _ := w.dec.ReadValue()
	if w.write(raw); w.full {
		return false
	}
	w.write([]byte{':'})
	name, _ := jsontext.AppendUnquote(make([]byte, 0, 64), raw)
	return w.namesSecret(string(name))
}

// text returns the JSON string raw, redacted, in about limit bytes at most.
func (w *excerptWriter) text(raw []byte, limit int) []byte {
	body := raw[1 : len(raw)-1]
	if len(raw) <= limit && bytes.IndexByte(body, '\\') < 0 {
		if text := string(body); RedactText(text) == text {
			return raw
		}
	}
	short := len(body) > limit+lookAhead
	if short {
		raw = append(bytes.Clone(raw[:limit+lookAhead]), '"')
	}
	// Where the cut split an escape or a character, this returns the text before it.
	unquoted, _ := jsontext.AppendUnquote(nil, raw)
	text := RedactText(string(unquoted))
	w.masked = w.masked || text != string(unquoted)
	quoted, _ := jsontext.AppendQuote(nil, text)
	if !short && len(quoted) <= limit {
		return quoted
	}
	w.cut = true
	for keep := len(text); keep > 0; {
		keep = min(keep-1, keep*max(limit-len(cutMark), 0)/len(quoted))
		quoted, _ = jsontext.AppendQuote(quoted[:0], Truncate(text, keep)+cutMark)
		if len(quoted) <= limit {
			break
		}
	}
	return quoted
}

// keptText is free text as the log and the history keep it.
func keptText(text string) string {
	kept := RedactText(Truncate(text, maxTextBytes+lookAhead))
	if len(text) > maxTextBytes {
		kept = Truncate(kept, maxTextBytes) + cutMark
	}
	return strings.ToValidUTF8(kept, "\uFFFD")
}

// keptBeside is [keptText] for a reason, which may quote a string that only its key
// in args gives away as a secret. The excerpt is that of args.
func (r Redactor) keptBeside(args, excerpt []byte) func(string) string {
	if !bytes.Contains(excerpt, []byte(Mask)) {
		return keptText
	}
	dec := decoderOf(args)
	defer release(dec)
	var secrets []string
	var key string
	for token, err := dec.ReadToken(); err == nil && len(secrets) < maxQuoted; token, err = dec.ReadToken() {
		if token.Kind() != '"' {
			continue
		}
		if kind, read := dec.StackIndex(dec.StackDepth()); kind == '{' && read%2 == 1 {
			key = token.String()
		} else if r.namesSecret(key) && len(token.String()) >= minQuoted {
			secrets = append(secrets, token.String())
		}
	}
	return func(text string) string {
		for _, secret := range secrets {
			text = strings.ReplaceAll(text, secret, Mask)
		}
		return keptText(text)
	}
}

// Scrub replaces all that could be secret in a request, as the gate does when
// the request stops being open.
func (r Redactor) Scrub(req *Request) {
	var editCut bool
	args := req.Call.Args
	req.Call.Args, req.Cut = r.Excerpt(args)
	kept := r.keptBeside(args, req.Call.Args)
	if req.Decision.Args != nil {
		req.Decision.Args, editCut = r.Excerpt(req.Decision.Args)
	}
	req.Cut = req.Cut || editCut
	req.Call.Machine = nil
	req.Call.Reason = kept(req.Call.Reason)
	req.Decision.Reason = kept(req.Decision.Reason)
	req.Decision.Answer = keptText(req.Decision.Answer)
	req.Verdict.Reason = kept(req.Verdict.Reason)
	req.Verdict.Causes = slices.Clone(req.Verdict.Causes)
	for i := range req.Verdict.Causes {
		cause := &req.Verdict.Causes[i]
		cause.Reason, cause.Part = kept(cause.Reason), keptText(cause.Part)
		// A part comes without the name, at any depth, that gave it away as a secret.
		quoted, _ := jsontext.AppendQuote(nil, cause.Part)
		if r.namesSecret(cause.Arg) || !bytes.Contains(req.Call.Args, quoted[1:len(quoted)-1]) {
			cause.Part = ""
		}
	}
}
