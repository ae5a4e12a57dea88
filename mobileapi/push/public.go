package push

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
	"time"
)

// publicTransport reaches only the public internet, since a client chooses a
// subscription's endpoint. It uses no proxy, which would hide the address from the check.
func publicTransport() *http.Transport {
	dialer := &net.Dialer{Timeout: defaultPatience, Control: onlyPublic}
	return &http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true, TLSHandshakeTimeout: defaultPatience, IdleConnTimeout: time.Minute}
}

// onlyPublic judges the address about to be dialled, whatever name led to it.
func onlyPublic(_, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err != nil || !public(target.Addr()) {
		return &refusal{why: "its endpoint is not on the public internet"}
	}
	return nil
}

func public(ip netip.Addr) bool {
	within := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) })
	}
	if ip = ip.Unmap(); within("64:ff9b::/96") { // NAT64 leads to the IPv4 address at its end
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	if ip.Is6() {
		return within("2000::/3") && !within("2001::/23", "2002::/16")
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !within("0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4")
}
