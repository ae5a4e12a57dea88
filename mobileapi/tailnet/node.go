// Package tailnet makes the gate a node of a Tailscale network, and serves
// approvers, and if asked agents, there and nowhere else.
package tailnet

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tailscale.com/client/local"
	"tailscale.com/envknob"
	"tailscale.com/ipn"
	"tailscale.com/logtail"
	"tailscale.com/tsnet"
	"tailscale.com/types/logger"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/mobileapi"
)

const (
	agentPort  = "4111"
	signInFile = "sign-in-url"

	// Tailscale announces most changes, but not all.
	pollInterval  = 2 * time.Second
	retryInterval = 30 * time.Second
)

// Config is what a [Node] is made from.
type Config struct {
	Settings Settings
	// Dir keeps the node's keys and certificate.
	Dir string
	// Approvers gets only requests from allowed identities, marked by [mobileapi.WithPeer].
	Approvers http.Handler
	// Agents gets those of any node, if the settings ask for it.
	Agents    http.Handler
	NewServer func(http.Handler) *http.Server
	// OnChange is called when [Node.State] has changed.
	OnChange func()
	Logger   *slog.Logger
}

// A Node is the gate on a tailnet. Whatever goes wrong shows in its state, and
// never stops the rest of the gate.
type Node struct {
	config Config
	state  atomic.Pointer[mobileapi.Tailnet]
	stop   context.CancelFunc
	done   chan struct{}
}

// keepToItself turns off Tailscale's log upload, and its asking the router for an open port.
var keepToItself = sync.OnceFunc(func() {
	envknob.SetNoLogsNoSupport()
	logtail.Disable()
	envknob.Setenv("TS_DISABLE_PORTMAPPER", "true")
})

// Start joins the tailnet in the background.
func Start(config Config) *Node {
	keepToItself()
	ctx, stop := context.WithCancel(context.Background())
	n := &Node{config: config, stop: stop, done: make(chan struct{})}
	n.state.Store(new(starting("Joining the tailnet.")))
	go func() {
		defer close(n.done)
		defer n.noteSignIn("")
		for ctx.Err() == nil {
			if err := n.run(ctx); ctx.Err() == nil {
				n.report(down("the node stopped: " + err.Error()))
			}
			select {
			case <-ctx.Done():
			case <-time.After(retryInterval):
			}
		}
	}()
	return n
}

// State says whether the node serves, and if not what to do. Its lists are read-only.
func (n *Node) State() mobileapi.Tailnet { return *n.state.Load() }

// Close ends the node's connections. It stays signed in, for its next start.
func (n *Node) Close() {
	n.stop()
	<-n.done
}

func (n *Node) run(ctx context.Context) error {
	settings := &n.config.Settings
	control, err := url.Parse(cmp.Or(settings.ControlURL, ipn.DefaultControlURL))
	if err != nil {
		return err
	}
	ts := &tsnet.Server{
		Dir:           filepath.Join(n.config.Dir, url.QueryEscape(control.Hostname())), // a sign-in is one server's
		Hostname:      cmp.Or(settings.Hostname, "airlock"),
		AuthKey:       settings.AuthKey,
		ControlURL:    control.String(),
		AdvertiseTags: settings.Tags,
		UserLogf:      logger.Discard,
	}
	client, err := ts.LocalClient()
	if err != nil {
		return err
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	defer ts.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	changed := make(chan struct{}, 1)
	nudge := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	cert := &certificate{settings: settings, client: client, workers: &workers, changed: nudge}
	sites := map[string]http.Handler{approverPort(settings): n.admit(client)}
	if settings.Agents {
		sites[agentPort] = n.config.Agents
	}
	for port, handler := range sites {
		listener, err := ts.Listen("tcp", ":"+port)
		if err != nil {
			return err
		}
		server := n.config.NewServer(handler)
		defer server.Close()
		server.TLSConfig = &tls.Config{GetCertificate: cert.get}
		// A machine that drops off the tailnet closes nothing, and its held calls must not outlive it.
		server.HTTP2 = &http.HTTP2Config{SendPingTimeout: retryInterval}
		// Serving ends only with the deferred Close.
		workers.Go(func() {
			if settings.https() {
				_ = server.ServeTLS(mobileapi.DropStalled(listener), "", "")
			} else {
				_ = server.Serve(mobileapi.DropStalled(listener))
			}
		})
	}
	workers.Go(func() { watch(ctx, client, nudge) })
	return n.follow(ctx, client, cert, changed)
}

func approverPort(settings *Settings) string {
	if settings.https() {
		return "443"
	}
	return "80"
}

func watch(ctx context.Context, client *local.Client, nudge func()) {
	bus, err := client.WatchIPNBus(ctx, ipn.NotifyInitialState|ipn.NotifyNoNetMap)
	if err != nil {
		return // polling goes on
	}
	defer bus.Close()
	for ; err == nil; _, err = bus.Next() {
		nudge()
	}
}

// follow keeps the state true until ctx ends.
func (n *Node) follow(ctx context.Context, client *local.Client, cert *certificate, changed <-chan struct{}) error {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	// tsnet asks for a sign-in when it starts, but not when a key expires later.
	for askedToSignIn, joined := time.Now(), time.Now(); ; {
		status, err := client.StatusWithoutPeers(ctx)
		if err != nil {
			return err
		}
		switch {
		case status.BackendState == ipn.Running.String():
			askedToSignIn, joined = time.Time{}, time.Now()
		case status.BackendState == ipn.NeedsLogin.String() && status.AuthURL == "" && time.Since(askedToSignIn) > retryInterval:
			askedToSignIn = time.Now()
			if err := client.StartLoginInteractive(ctx); err != nil {
				return err
			}
		}
		state := stateOf(status, &n.config.Settings, func(name string) error { return cert.problem(ctx, name) })
		if state.State == "starting" && time.Since(joined) > retryInterval {
			state = down("The node cannot join. Is this machine online?")
		}
		n.report(state)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-poll.C:
		}
	}
}

func (n *Node) report(state mobileapi.Tailnet) {
	state.Detail = channel.Printable(strings.TrimSpace(state.Detail), n.config.Settings.AuthKey)
	before := n.State()
	if reflect.DeepEqual(before, state) {
		return
	}
	n.noteSignIn(state.SignInURL)
	n.state.Store(&state)
	switch log := n.config.Logger; {
	case state.SignInURL != "":
		log.Warn("open this link to add the gate to your tailnet", "link", state.SignInURL)
	case state.State == "down":
		log.Warn("the tailnet is down; the local gate goes on", "why", state.Detail)
	case state.State == "ok" && before.State != "ok":
		log.Info("serving on the tailnet", "url", state.URL, "allowed", state.AllowedUsers)
	}
	n.config.OnChange()
}

// noteSignIn leaves the sign-in link where only the home's owner can read it.
func (n *Node) noteSignIn(link string) {
	path := filepath.Join(n.config.Dir, signInFile)
	err := os.Remove(path)
	if link != "" {
		err = os.WriteFile(path, []byte(link), 0o600)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		n.config.Logger.Warn("could not note the tailnet's sign-in link", "error", err)
	}
}

// SignInURL returns the link that the running node with this folder waits on, if any.
func SignInURL(dir string) string {
	link, _ := os.ReadFile(filepath.Join(dir, signInFile))
	return string(link)
}
