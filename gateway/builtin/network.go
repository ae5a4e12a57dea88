package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/airlock/airlock/gateway/internet"
)

// attemptTimeout is how long an address gets to answer when there is another to try.
const attemptTimeout = 3 * time.Second

// A Network says where the HTTP tools may connect. Addresses that are not public
// are out of reach, unless they are in AllowedLocal.
type Network struct {
	Blocked, AllowedLocal []Host
	// OwnPorts are the gate's listeners, which nothing puts within reach.
	OwnPorts []uint16

	// Resolve and Dial are the system's if they are nil.
	Resolve func(ctx context.Context, name string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, to netip.AddrPort) (net.Conn, error)
}

func checkDomain(domains []string, name string) error {
	if len(domains) > 0 && !slices.ContainsFunc(domains, func(domain string) bool { return fitsName(domain, name) }) {
		return fmt.Errorf("%.255s is not in http.domain_allowlist", name)
	}
	return nil
}

// connect looks a name up once, and dials only the very addresses that it checked.
func (n Network) connect(ctx context.Context, hostPort string, domains []string) (net.Conn, error) {
	name, portText, _ := net.SplitHostPort(hostPort)
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("%.20q is not a port", portText)
	}
	if err := checkDomain(domains, name); err != nil {
		return nil, err
	}
	addresses, err := n.lookUp(ctx, name)
	if err != nil {
		return nil, err
	}
	var failure, refusal error
	for i, address := range addresses {
		to := netip.AddrPortFrom(address.Unmap(), uint16(port))
		if err := n.check(name, to); err != nil {
			refusal = err
			continue
		}
		conn, err := n.dial(ctx, to, i == len(addresses)-1)
		if err == nil {
			return conn, nil
		}
		failure = err
	}
	return nil, cmp.Or(failure, refusal, errors.New(name+" has no address"))
}

func (n Network) lookUp(ctx context.Context, name string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{address}, nil
	}
	if n.Resolve != nil {
		return n.Resolve(ctx, name)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
}

func (n Network) dial(ctx context.Context, to netip.AddrPort, last bool) (net.Conn, error) {
	if !last {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
	}
	if n.Dial != nil {
		return n.Dial(ctx, to)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", to.String())
}

func (n Network) check(name string, to netip.AddrPort) error {
	address, port := internet.Plain(to.Addr()), to.Port()
	switch {
	case slices.Contains(n.OwnPorts, port) && isThisMachine(address):
		return fmt.Errorf("%s:%d is the gate itself", name, port)
	case anyMatches(n.AllowedLocal, name, address, port):
		return nil
	case anyMatches(n.Blocked, name, address, port):
		return fmt.Errorf("%s is in security.blocked_hosts", name)
	case isLocalName(name) || !internet.IsPublic(address) || isThisMachine(address):
		return fmt.Errorf("%s is a local or private host, and is not in security.allowed_local", name)
	}
	return nil
}

func isThisMachine(address netip.Addr) bool {
	own, _ := net.InterfaceAddrs() // without them, a private address is still out of reach
	return address.IsLoopback() || address.IsUnspecified() || slices.ContainsFunc(own, func(a net.Addr) bool {
		prefix, err := netip.ParsePrefix(a.String())
		return err == nil && prefix.Addr() == address
	})
}
