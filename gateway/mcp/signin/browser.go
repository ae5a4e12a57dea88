package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// A Challenge is a server's 401, which says where to sign in.
type Challenge struct{ Header http.Header }

func (*Challenge) Error() string { return "it did not accept the gate's token" }

// Interactive reports whether a [Challenge] calls for [Tokens.SignIn].
func (t *Tokens) Interactive() bool { return t.account.TokenURL == "" }

// SignIn gives show the link for a person to open, and waits until they have signed in there.
func (t *Tokens) SignIn(ctx context.Context, challenge *Challenge, show func(link string)) error {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(t.account.CallbackPort)))
	if err != nil {
		return fmt.Errorf("its oauth_callback_port cannot be used: %w", err)
	}
	defer listener.Close()
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:         cmp.Or(t.account.CallbackURL, "http://"+listener.Addr().String()+"/oauth/callback"),
		RequestRefreshToken: true, AcceptUnadvertisedIss: true, Client: t.client,
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			return awaitBrowser(ctx, listener, args.URL, show)
		},
		NewTokenSource: func(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.grant = grant{*config, new(*token)}
			t.save()
			return oauth2.StaticTokenSource(token), nil
		},
	}
	t.identify(config)
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	refused, err := http.NewRequestWithContext(ctx, http.MethodPost, t.server, nil)
	if err != nil {
		return err
	}
	return handler.Authorize(ctx, refused, &http.Response{StatusCode: http.StatusUnauthorized, Header: challenge.Header, Body: http.NoBody})
}

func (t *Tokens) identify(config *auth.AuthorizationCodeHandlerConfig) {
	if t.account.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Airlock", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: t.account.ClientID}
	if t.account.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: t.account.ClientSecret}
	}
}

// awaitBrowser ignores a visit that does not come from this sign-in.
func awaitBrowser(ctx context.Context, listener net.Listener, link string, show func(string)) (*auth.AuthorizationResult, error) {
	parsed, err := url.Parse(link)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, errors.New("its sign-in page is not a web address")
	}
	state, visits := parsed.Query().Get("state"), make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if query.Get("state") != state {
			http.Error(w, "This is not the sign-in that Airlock is waiting for. Use its latest link.", http.StatusBadRequest)
			return
		}
		select {
		case visits <- query:
		default:
		}
		fmt.Fprintln(w, "Airlock has the answer. You can close this page.")
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
		server.Close()
	}()
	show(link)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case query := <-visits:
		if query.Get("code") == "" {
			return nil, fmt.Errorf("the sign-in was refused: %.64q", query.Get("error"))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
	}
}
