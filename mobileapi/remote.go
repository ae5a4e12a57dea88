package mobileapi

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
)

const (
	linkFragment = "#link="
	// The web app does not spend a pairing code at once, since it may be meant for the installed app.
	pairingFragment = "#pair="
)

// PairingURL is the link in a pairing QR code.
func PairingURL(gate, code string) string {
	return strings.TrimSuffix(gate, "/") + "/" + pairingFragment + code
}

// LinkURL is the sign-in link for a code. A browser sends a fragment to no server.
func LinkURL(dashboard, code string) string {
	return strings.TrimSuffix(dashboard, "/") + "/" + linkFragment + code
}

// ParseLink undoes [LinkURL].
func ParseLink(link string) (dashboard, code string, ok bool) {
	dashboard, code, ok = strings.Cut(link, linkFragment)
	return strings.TrimSuffix(dashboard, "/"), code, ok
}

// Remote returns a client of the gate at address. It will not send a token in
// the clear: plain http reaches only this machine and tailnet addresses.
func Remote(address, token string) (*Client, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a gate's address; write it as https://host or http://127.0.0.1:4113", address)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if u.Scheme == "http" {
		transport.Proxy = nil
		transport.DialContext = dialPrivate
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{URL: strings.TrimSuffix(address, "/"), Token: token, HTTP: &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

func dialPrivate(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 10 * time.Second, ControlContext: onlyPrivate}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	ipOf := func(end net.Addr) netip.Addr { return end.(*net.TCPAddr).AddrPort().Addr().Unmap() }
	// With Tailscale off, its addresses are routed to the internet provider.
	if onTailnet(ipOf(conn.RemoteAddr())) && !onTailnet(ipOf(conn.LocalAddr())) {
		conn.Close()
		return nil, fmt.Errorf("the way to %s is not through the tailnet; is Tailscale running?", address)
	}
	return conn, nil
}

func onTailnet(ip netip.Addr) bool {
	return netip.MustParsePrefix("100.64.0.0/10").Contains(ip) || netip.MustParsePrefix("fd7a:115c:a1e0::/48").Contains(ip)
}

// onlyPrivate judges the address about to be dialled, whatever name led to it.
func onlyPrivate(_ context.Context, _, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	ip := target.Addr().Unmap()
	if ip.IsLoopback() || onTailnet(ip) {
		return nil
	}
	return fmt.Errorf("http would send the token to %s unencrypted; use https, a tailnet address or an SSH tunnel", ip)
}
