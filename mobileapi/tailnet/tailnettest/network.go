package tailnettest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"time"

	"tailscale.com/derp/derpserver"
	"tailscale.com/envknob"
	"tailscale.com/ipn/store/mem"
	"tailscale.com/logtail"
	"tailscale.com/net/netns"
	"tailscale.com/net/stunserver"
	"tailscale.com/tailcfg"
	"tailscale.com/tsnet"
	"tailscale.com/tstest/integration/testcontrol"
	"tailscale.com/types/key"
	"tailscale.com/types/logger"
)

// The gate's name, with the default hostname.
const (
	domain   = "example.ts.net"
	GateName = "airlock." + domain
)

// A Network is a tailnet. Each node that joins is another user's: user-1, user-2 and so on.
type Network struct {
	// Control may be changed until the first node joins.
	Control *testcontrol.Server
	dir     string
	undo    []func()
}

// Login is the name of the user who joined nth.
func Login(n int) string { return fmt.Sprintf("user-%d@fake-control.example.net", n) }

// Start starts a tailnet that keeps its files in dir.
func Start(dir string) (*Network, error) {
	if err := onlyLoopback(); err != nil {
		return nil, err
	}
	envknob.SetNoLogsNoSupport()
	logtail.Disable()
	netns.SetEnabled(false)
	envknob.Setenv("TS_DISABLE_PORTMAPPER", "true")

	ctx, stop := context.WithCancel(context.Background())
	stun := stunserver.New(ctx)
	if err := stun.Listen("127.0.0.1:0"); err != nil {
		stop()
		return nil, err
	}
	go func() { _ = stun.Serve() }() // until ctx ends
	derp := derpserver.New(key.NewNode(), logger.Discard)
	relay := httptest.NewUnstartedServer(derpserver.Handler(derp))
	relay.Config.ErrorLog = logger.StdLogger(logger.Discard)
	relay.StartTLS()

	n := &Network{dir: dir, Control: &testcontrol.Server{
		Logf: logger.Discard, MagicDNSDomain: domain, DNSConfig: &tailcfg.DNSConfig{Proxied: true},
		DERPMap: &tailcfg.DERPMap{Regions: map[int]*tailcfg.DERPRegion{1: {RegionID: 1, RegionCode: "test", Nodes: []*tailcfg.DERPNode{{
			Name: "relay", RegionID: 1, HostName: "127.0.0.1", IPv4: "127.0.0.1", IPv6: "none", STUNTestIP: "127.0.0.1", InsecureForTests: true,
			STUNPort: stun.LocalAddr().(*net.UDPAddr).Port, DERPPort: relay.Listener.Addr().(*net.TCPAddr).Port,
		}}}}},
	}}
	control := httptest.NewUnstartedServer(n.Control)
	n.Control.HTTPTestServer = control
	control.Start()
	authority := httptest.NewServer(http.NotFoundHandler())
	envknob.Setenv("TS_DEBUG_ACME_DIRECTORY_URL", authority.URL)
	n.undo = []func(){stop, func() { derp.Close() }, relay.Close, control.Close, authority.Close}
	return n, nil
}

// Close stops the tailnet and the nodes that [Network.Join] made.
func (n *Network) Close() {
	for _, undo := range slices.Backward(n.undo) {
		undo()
	}
}

// Join adds a node, and returns a client by which it reaches the gate's node, whatever a URL's host.
func (n *Network) Join(ctx context.Context, hostname string, tags ...string) (*http.Client, error) {
	node := &tsnet.Server{
		Hostname: hostname, ControlURL: n.Control.BaseURL(), Dir: filepath.Join(n.dir, hostname), AdvertiseTags: tags,
		Store: new(mem.Store), Ephemeral: true, UserLogf: logger.Discard,
	}
	local, err := node.LocalClient()
	if err != nil {
		return nil, err
	}
	n.undo = append(n.undo, func() { node.Close() })
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(Certificate().Cert)
	for ; ; time.Sleep(20 * time.Millisecond) {
		status, err := local.Status(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s did not find the gate: %w", hostname, err)
		}
		for _, peer := range status.Peer {
			if peer.DNSName != GateName+"." || peer.Relay == "" || status.Self.Relay == "" {
				continue
			}
			dial := func(ctx context.Context, network, address string) (net.Conn, error) {
				_, port, _ := net.SplitHostPort(address)
				return node.Dial(ctx, network, net.JoinHostPort(peer.TailscaleIPs[0].String(), port))
			}
			return &http.Client{Transport: &http.Transport{DialContext: dial, TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}, nil
		}
	}
}
