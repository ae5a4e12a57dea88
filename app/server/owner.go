package server

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/mobileapi"
	"github.com/airlock/airlock/mobileapi/tailnet"
)

const (
	checkupPath  = "/owner/checkup"
	testPushPath = "/owner/test-push"
)

// A Checkup is what commands on the gate's machine can learn without signing in.
type Checkup struct {
	// Channels include the tailnet.
	Channels []mobileapi.Part `json:"channels"`
	// PhoneURL is where phones reach the gate. Without one, PhoneProblem says why.
	PhoneURL     string `json:"phoneUrl"`
	PhoneProblem string `json:"phoneProblem"`
	// SignInURL is the tailnet's. It comes from a file, and never over the socket.
	SignInURL string `json:"-"`
}

// ownerRoutes adds to the API, on the home's socket, what needs no token because
// it shows no call and decides nothing.
func (s *Server) ownerRoutes() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("/", s.api)
	routes.HandleFunc("GET "+checkupPath, func(w http.ResponseWriter, _ *http.Request) {
		phone := s.phone()
		_ = json.MarshalWrite(w, Checkup{Channels: s.channelHealth(), PhoneURL: phone.URL, PhoneProblem: phone.Problem}) // fails only when the client has gone
	})
	routes.HandleFunc("POST "+testPushPath, func(w http.ResponseWriter, r *http.Request) {
		_ = json.MarshalWrite(w, s.testPush(r.Context(), ""))
	})
	return routes
}

// CheckUp asks the home's running gate how it reaches approvers.
func CheckUp(ctx context.Context, h home.Home) (Checkup, error) {
	checkup, err := askAsOwner[Checkup](ctx, h, http.MethodGet, checkupPath)
	checkup.SignInURL = tailnet.SignInURL(h.Tailnet())
	return checkup, err
}

// TestPush has the home's running gate push to every device, and says how each fared.
func TestPush(ctx context.Context, h home.Home) ([]mobileapi.Part, error) {
	return askAsOwner[[]mobileapi.Part](ctx, h, http.MethodPost, testPushPath)
}

func askAsOwner[T any](ctx context.Context, h home.Home, method, path string) (answer T, err error) {
	client := LocalClient(h, "")
	defer client.HTTP.CloseIdleConnections()
	body, err := client.Open(ctx, method, path, nil)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	err = json.UnmarshalRead(body, &answer)
	return answer, err
}
