package server

import (
	"context"
	"fmt"
	"net/http"
	"os/user"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

// A request to reloadTokensPath carries no authority: tokens are issued by
// writing to the database, and this only has the gate look there again.
const reloadTokensPath = "/tokens/reload"

func (s *Server) reloadTokens(w http.ResponseWriter, r *http.Request) {
	if err := s.tokens.Reload(r.Context()); err != nil {
		mobileapi.WriteError(w, err)
	}
}

// Owner is the user of this process, as the audit log names whoever works on the home directly.
func Owner() gateway.Approver {
	owner := gateway.Approver{Name: "owner", Via: "the gate's machine"}
	if current, err := user.Current(); err == nil {
		owner.Name = current.Username
	}
	return owner
}

// WithTokens lets change work on the tokens in the store that [OpenStore] opens,
// and then tells the home's running gate, if there is one.
func WithTokens(ctx context.Context, h home.Home, configPath string, change func(*token.Keyring) error) error {
	store, err := OpenStore(ctx, h, configPath)
	if err != nil {
		return err
	}
	defer store.Close()
	tokens, err := token.Open(ctx, store)
	if err != nil {
		return err
	}
	if err := change(tokens); err != nil {
		return err
	}
	if _, running := h.Running(); !running {
		return nil
	}
	agentSide := &mobileapi.Client{URL: localURL, HTTP: &http.Client{Transport: h.AgentTransport()}}
	defer agentSide.HTTP.CloseIdleConnections()
	answer, err := agentSide.Open(ctx, http.MethodPost, reloadTokensPath, nil)
	if err != nil {
		return fmt.Errorf("the change is stored, but the running gate has not taken it up; restart the gate: %w", err)
	}
	return answer.Close()
}
