package gateway

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// decoderOf reads data in place. Hand the decoder back with release.
func decoderOf(data []byte) *jsontext.Decoder {
	dec := decoders.Get().(*jsontext.Decoder)
	dec.Reset(bytes.NewBuffer(data))
	return dec
}

var noInput = strings.NewReader("")

func release(dec *jsontext.Decoder) {
	dec.Reset(noInput)
	decoders.Put(dec)
}

// CheckObject reports whether data is one JSON object, within [MaxCallBytes] and
// [MaxDepth], that every parser reads the same way: valid UTF-8, no duplicate
// key, and no two top-level keys that differ only in case. Its errors wrap
// [ErrInvalid].
func CheckObject(data []byte) error {
	if len(data) > MaxCallBytes {
		return fmt.Errorf("%w: %d bytes is over the limit of %d MiB", ErrInvalid, len(data), MaxCallBytes>>20)
	}
	dec := decoderOf(data)
	defer release(dec)
	if err := walkObject(dec); err != nil {
		// The library's own message quotes a path through the input, of any length.
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			err = fmt.Errorf("bad JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
		}
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}

func walkObject(dec *jsontext.Decoder) error {
	if first, err := dec.ReadToken(); err != nil {
		return err
	} else if first.Kind() != '{' {
		return errors.New("expected a JSON object")
	}
	keys := map[string]struct{}{}
	for dec.StackDepth() > 0 {
		_, read := dec.StackIndex(1)
		atKey := dec.StackDepth() == 1 && read%2 == 0
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		if dec.StackDepth() > MaxDepth {
			return fmt.Errorf("JSON nested more than %d deep", MaxDepth)
		}
		if atKey && token.Kind() == '"' {
			key := FoldKey(token.String())
			if _, twice := keys[key]; twice {
				return fmt.Errorf("key %.64q differs from another only in case", token.String())
			}
			keys[key] = struct{}{}
		}
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("text after the JSON object")
	}
	return nil
}

// FoldKey gives the same result for any two keys that a case-blind parser, such
// as Go's encoding/json, could take for one.
func FoldKey(key string) string {
	if !strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(key) // the same, and several times as fast
	}
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, key)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Fingerprint is equal for identical calls: the same agent, session, directory,
// project, tool and arguments. Key order, spacing and string escapes do not
// count; the spelling of a number does.
func (c Call) Fingerprint() string {
	if len(c.Args) == 0 {
		c.Args = []byte("{}")
	}
	args, err := jsontext.AppendFormat(nil, c.Args, jsontext.ReorderRawObjects(true))
	if err != nil {
		args = bytes.Clone(c.Args)
	}
	return digest(fmt.Appendf(args, "%q%q%q%q%q", c.Agent, c.Session, c.Dir, c.Project, c.Tool))
}
