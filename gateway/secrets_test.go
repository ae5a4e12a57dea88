package gateway

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The hints only save time: a line comes out as it would from all the patterns.
func TestHintsLoseNoSecret(t *testing.T) {
	names := []string{
		"password", "PASSWD", "passphrase", "Secret", "token", "credential", "credentials", "apiKey", "access_key", "private-key",
		"_key", "-pwd", "_pass", "Bearer", "Authorization", "Cookie", "mysql -p", "sshpass -p", "curl -u a", "x://a", "ghp_", "AKIA", "keys",
	}
	rapid.Check(t, func(t *rapid.T) {
		one := func(of ...string) string { return rapid.SampledFrom(of).Draw(t, "part") }
		var line strings.Builder
		for range 20 {
			line.WriteString(one("", "-", "--", "--db-", "DB_", `"`) + one(names...) + one("", "=", ":", ": ", `": `, "':", " = ", "\t", " ") +
				one("ABCDEFGHIJKLMNOP", "'a b'", `"hunter22"`, "a=b@", "$X") + one(" ", "; ", "\t", ",", "\n"))
		}
		for line := range strings.Lines(line.String()) {
			want := line
			for _, shape := range secretShapes {
				want = shape.mask(want, false)
			}
			if got := RedactText(line); got != want {
				t.Fatalf("%q became %q, want %q", line, got, want)
			}
		}
	})
}
