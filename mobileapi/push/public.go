package push

import (
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"github.com/airlock/airlock/gateway/internet"
)

// publicTransport reaches only the public internet, since a client chooses a
// subscription's endpoint. It uses no proxy, which would hide the address from the check.
func publicTransport() *http.Transport {
	dialer := &net.Dialer{Timeout: defaultPatience, Control: onlyPublic}
	return &http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true, TLSHandshakeTimeout: defaultPatience, IdleConnTimeout: time.Minute}
}

// onlyPublic judges the address about to be dialled, whatever name led to it.
func onlyPublic(_, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err != nil || !internet.IsPublic(target.Addr()) {
		return &refusal{why: "its endpoint is not on the public internet"}
	}
	return nil
}
