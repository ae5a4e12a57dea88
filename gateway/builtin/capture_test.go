package builtin

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestACaptureDoesNotDependOnHowOutputIsSplit(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	sizes := rand.New(random)
	for range 40 {
		output := make([]byte, sizes.IntN(6)*keptBytes+sizes.IntN(2))
		_, _ = random.Read(output)
		var c capture
		for rest := output; len(rest) > 0; {
			n, _ := c.Write(rest[:min(len(rest), 1+sizes.IntN(keptBytes))])
			rest = rest[n:]
		}
		want := string(output)
		if cut := len(output) - 2*keptBytes; cut > 0 {
			want = fmt.Sprintf("%s\n[%d bytes left out]\n%s", output[:keptBytes], cut, output[keptBytes+cut:])
		}
		if c.String() != want {
			t.Fatalf("%d bytes were kept wrongly", len(output))
		}
	}
}
