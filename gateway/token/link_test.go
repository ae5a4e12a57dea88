package token

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/gateway"
)

func TestLinkIsGoodOnlyNearTheTimeOfItsIssue(t *testing.T) {
	for clockMoves, want := range map[time.Duration]error{time.Minute: nil, -time.Minute: nil, time.Hour: ErrBadLink, -time.Hour: ErrBadLink} {
		keyring, err := Open(t.Context(), gateway.NewMemoryStore())
		if err != nil {
			t.Fatal(err)
		}
		// Each bubble's clock starts at the same instant.
		var code string
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(24 * time.Hour)
			if _, code, err = keyring.Issue(t.Context(), Token{Role: Link}, gateway.Approver{Name: "ada"}); err != nil {
				t.Fatal(err)
			}
		})
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(24*time.Hour + clockMoves)
			if _, _, err := keyring.Redeem(t.Context(), code, Token{Name: "phone"}); !errors.Is(err, want) {
				t.Errorf("after %s: %v, want %v", clockMoves, err, want)
			}
		})
	}
}
