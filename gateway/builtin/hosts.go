package builtin

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/gateway/internet"
	"github.com/airlock/airlock/gateway/policy"
)

// A Host is an entry of security.blocked_hosts or allowed_local: a name, "*.name",
// an address, a range such as "10.0.0.0/8", "10.*" or "fd00:*", or one of these with a port.
type Host struct {
	name      string
	addresses netip.Prefix
	port      uint16 // zero for any
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (h *Host) UnmarshalText(written []byte) error {
	text := string(written)
	*h = Host{}
	if start, wild := strings.CutSuffix(text, ":*"); wild && !strings.Contains(start, "::") {
		text = start + "::/" + strconv.Itoa(16*(strings.Count(start, ":")+1))
	}
	if at := strings.LastIndex(text, ":"); at > 0 && (strings.Count(text, ":") == 1 || text[at-1] == ']') {
		port, err := strconv.ParseUint(text[at+1:], 10, 16)
		if err != nil || port == 0 {
			return fmt.Errorf("%q is not a host: leave out the scheme and the path, as in localhost:8080", written)
		}
		text, h.port = text[:at], uint16(port)
	}
	text = strings.Trim(text, "[]")
	if start, wild := strings.CutSuffix(text, ".*"); wild {
		octets := min(strings.Count(start, ".")+1, 4)
		text = start + strings.Repeat(".0", 4-octets) + "/" + strconv.Itoa(8*octets)
	}
	if address, err := netip.ParseAddr(text); err == nil {
		address = internet.Plain(address)
		h.addresses = netip.PrefixFrom(address, address.BitLen())
	} else if addresses, err := netip.ParsePrefix(text); err == nil {
		h.addresses = addresses.Masked()
	} else if policy.CheckHost(text) == nil {
		h.name = text
	} else {
		return fmt.Errorf("%q is not a host: write example.com, *.example.com, 192.0.2.7 or 10.0.0.0/8", written)
	}
	return nil
}

// matches takes a zero address for one that is not known yet.
func (h Host) matches(name string, address netip.Addr, port uint16) bool {
	return (h.port == 0 || h.port == port) && (h.addresses.Contains(address) || h.name != "" && fitsName(h.name, name))
}

func anyMatches(hosts []Host, name string, address netip.Addr, port uint16) bool {
	return slices.ContainsFunc(hosts, func(h Host) bool { return h.matches(name, address, port) })
}

// fitsName reports whether name is pattern or, for "*.domain", lies under the domain.
func fitsName(pattern, name string) bool {
	pattern, name = strings.ToLower(strings.TrimSuffix(pattern, ".")), strings.ToLower(strings.TrimSuffix(name, "."))
	if suffix, wild := strings.CutPrefix(pattern, "*"); wild {
		return strings.HasSuffix(name, suffix)
	}
	return name == pattern
}

func isLocalName(name string) bool {
	return slices.ContainsFunc([]string{"localhost", "*.localhost", "*.local"}, func(pattern string) bool { return fitsName(pattern, name) })
}
