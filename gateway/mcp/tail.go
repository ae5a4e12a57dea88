package mcp

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/gateway"
)

const (
	// More is kept than shown, so that a secret across the cut is still recognised.
	keptTailBytes  = 16 << 10
	shownTailBytes = 2 << 10
	// A configured value shorter than this is taken for a setting, such as "true".
	minSecretLength = 8
)

// A tail is the end of what an upstream printed besides its messages.
type tail struct {
	secrets *strings.Replacer

	mu   sync.Mutex
	kept []byte
}

func newTail(secrets []string) *tail {
	var pairs []string
	for _, value := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(value) >= minSecretLength {
			pairs = append(pairs, value, gateway.Mask)
		}
	}
	return &tail{secrets: strings.NewReplacer(pairs...)}
}

func (t *tail) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, last(text, keptTailBytes)...)
	t.kept = last(t.kept, keptTailBytes)
	return len(text), nil
}

func last[T string | []byte](text T, n int) T { return text[max(len(text)-n, 0):] }

func (t *tail) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = nil
}

func (t *tail) String() string {
	t.mu.Lock()
	text := string(bytes.ReplaceAll(t.kept, []byte("\r\n"), []byte("\n")))
	t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(last(t.redact(text), shownTailBytes), ""))
}

func (t *tail) redact(text string) string {
	return gateway.Visible(gateway.RedactText(t.secrets.Replace(text)))
}
